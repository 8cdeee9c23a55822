package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// console sends results to standard output, and all else to standard error.
type console struct {
	ctx     context.Context
	in      io.Reader
	results *bufio.Writer
	asJSON  bool

	mu       sync.Mutex
	notes    io.Writer
	bar      *progressbar.ProgressBar
	lastLine time.Time
}

// logProgressEvery is how often progress is written where no bar can be drawn.
const logProgressEvery = 5 * time.Second

// english groups the digits of numbers.
var english = message.NewPrinter(language.English)

func newConsole(cmd *cobra.Command) *console {
	asJSON, _ := cmd.Flags().GetBool("json") // false for a command without the flag
	return &console{
		ctx: cmd.Context(), in: cmd.InOrStdin(), results: bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10),
		asJSON: asJSON, notes: cmd.ErrOrStderr(), lastLine: time.Now(),
	}
}

func addJSONFlag(commands ...*cobra.Command) {
	for _, cmd := range commands {
		cmd.Flags().Bool("json", false, "print the result as JSON")
	}
}

func isTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// printable spells out whatever a terminal would obey and not show.
func printable(text string) string {
	var shown strings.Builder
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		if unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || c == utf8.RuneError && size == 1 {
			shown.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		} else {
			shown.WriteString(text[:size])
		}
		text = text[size:]
	}
	return shown.String()
}

// result prints value under --json, and else calls plain.
func (c *console) result(value any, plain func()) error {
	c.clearProgress()
	if !c.asJSON {
		plain()
		return nil
	}
	if err := json.MarshalWrite(c.results, value, json.Deterministic(true), jsontext.WithIndent("  ")); err != nil {
		return err
	}
	return c.results.WriteByte('\n')
}

// printf writes one line of the result. A failure to write shows in flush.
func (c *console) printf(format string, args ...any) {
	c.clearProgress()
	fmt.Fprintln(c.results, printable(english.Sprintf(format, args...)))
	_ = c.flush()
}

func (c *console) table(header []string, rows [][]string) {
	table := tabwriter.NewWriter(c.results, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(header, "\t"))
	for _, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
}

func (c *console) flush() error { return c.results.Flush() }

func (c *console) notef(format string, args ...any) {
	c.clearProgress()
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintln(c.notes, printable(english.Sprintf(format, args...)))
}

// progress shows how far some work has come. A total of 0 is unknown.
func (c *console) progress(label string, done, total int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !isTerminal(c.notes) {
		if time.Since(c.lastLine) >= logProgressEvery {
			if c.lastLine = time.Now(); total > 0 {
				label += fmt.Sprintf(" (%d%%)", min(100*done/total, 99))
			}
			fmt.Fprintln(c.notes, label)
		}
		return
	}
	// Totals are estimates, and a bar that is full stops drawing.
	limit := int64(-1)
	if total > 0 {
		limit = max(total, done+1)
	}
	if c.bar == nil {
		c.bar = progressbar.NewOptions64(limit, progressbar.OptionSetWriter(c.notes), progressbar.OptionSetWidth(24),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionSetPredictTime(total > 0), progressbar.OptionSetDescription(label))
	} else if limit > 0 && limit != c.bar.GetMax64() {
		c.bar.ChangeMax64(limit)
	}
	c.bar.Describe(label)
	_ = c.bar.Set64(done) // a bar that cannot be drawn is no reason to stop
}

// clearProgress makes room for a line; the next progress draws the bar again.
func (c *console) clearProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar != nil {
		_ = c.bar.Clear()
	}
}

// plural gives "1 link" and "2,000 links".
func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return english.Sprintf("%d %s", n, noun)
}
