package main

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"tagwell/loadtest/rig"
	"tagwell/transfer/wire"
)

// oneOff is work that is done once and timed whole: a command, or a job.
type oneOff struct {
	name string
	run  func(*column, context.Context) error
}

// The jobs take tags of middling use, which grow with the data as all tags do.
var oneOffs = []oneOff{
	{"CLI product list", func(c *column, ctx context.Context) error {
		cmd := c.Operator.Command(ctx, "product", "list")
		cmd.Env = append(cmd.Env, "TAGWELL_KEY=", "TAGWELL_OPERATOR_TOKEN="+c.Operator.Key)
		return expectOutput(cmd, "bench")
	}},
	{"CLI key create, list", func(c *column, ctx context.Context) error {
		if _, err := rig.Output(c.product.Command(ctx, "key", "create", "--scopes", "READ")); err != nil {
			return err
		}
		return expectOutput(c.product.Command(ctx, "key", "list"), "READ")
	}},
	{"CLI synonym list", func(c *column, ctx context.Context) error {
		return expectOutput(c.product.Command(ctx, "synonym", "list"), "alias 99")
	}},
	{"CLI synonym import, 100", func(c *column, ctx context.Context) error { return c.importSynonyms(ctx, "other") }},
	{"CLI synonym add: merge tag 100 into 101", func(c *column, ctx context.Context) error {
		w := c.workload
		from, to := w.used[99], w.used[100]
		if _, err := rig.Output(c.product.Command(ctx, "synonym", "add", w.TagNames[from], w.TagNames[to])); err != nil {
			return err
		}
		want := len(w.ItemsOf(to))
		for _, item := range w.ItemsOf(from) {
			if !w.Has(int(item), to) {
				want++
			}
		}
		return expectCount(ctx, c.product, w.TagNames[to], want)
	}},
	{"CLI synonym remove", func(c *column, ctx context.Context) error {
		_, err := rig.Output(c.product.Command(ctx, "synonym", "remove", "alias 0"))
		return err
	}},
	{"deleteTag, tag 102", func(c *column, ctx context.Context) error {
		name := c.workload.TagNames[c.workload.used[101]]
		if err := runJob(ctx, c.product, `deleteTag(name: %q)`, name); err != nil {
			return err
		}
		return expectCount(ctx, c.product, name, 0)
	}},
	{"deleteUser, 100 items", func(c *column, ctx context.Context) error {
		return runJob(ctx, c.product, `deleteUser(id: %q)`, c.workload.UserID(0))
	}},
	{"blockSuggestion, unblockSuggestion", func(c *column, ctx context.Context) error {
		return c.product.GraphQL(ctx, `mutation { blockSuggestion(text: "x") unblockSuggestion(text: "x") }`, nil, &struct{}{})
	}},
}

func (b *bench) measureCommands(ctx context.Context, columns []*column, patience time.Duration) error {
	measure := func(name string, cell func(*column) (string, error)) error {
		if !b.only.MatchString(name) {
			return nil
		}
		cells := []string{name}
		for _, c := range columns {
			text, err := cell(c)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", name, c.title(), err)
			}
			cells = append(cells, text)
		}
		row(cells...)
		return nil
	}
	table("Whole-product commands: records a second", titles("Command", columns)...)
	for _, s := range streams {
		err := measure(s.name, func(c *column) (string, error) {
			limited, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			start := time.Now()
			records, err := s.run(c, limited)
			if limited.Err() != nil && !errors.Is(err, errDamaged) {
				err = ctx.Err()
			}
			return whole(float64(records) / time.Since(start).Seconds()), err
		})
		if err != nil {
			return err
		}
	}
	table("Commands and jobs: seconds", titles("Command", columns)...)
	for _, o := range oneOffs {
		err := measure(o.name, func(c *column) (string, error) {
			took, err := timed(func() error { return o.run(c, ctx) })
			return seconds(took), err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// streams go through a whole product, and say how far they got before ctx ended.
var streams = []struct {
	name string
	run  func(*column, context.Context) (records int, err error)
}{
	{"CLI export", (*column).export},
	{"REST verify", (*column).verify},
}

func (c *column) export(ctx context.Context) (records int, err error) {
	cmd := c.product.Command(ctx, "export")
	out, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		records++
	}
	if err = cmd.Wait(); err == nil && records < c.workload.Links() {
		err = fmt.Errorf("exported %d records of %d links", records, c.workload.Links())
	}
	return records, err
}

var errDamaged = errors.New("verify found damage")

func (c *column) verify(ctx context.Context) (links int, err error) {
	var problems []wire.Finding
	err = c.product.Verify(ctx, "", false, func(step wire.Verified) {
		links, problems = links+int(step.Links), append(problems, step.Problems...)
	})
	if len(problems) > 0 {
		err = fmt.Errorf("%w: %d problems, such as %v", errDamaged, len(problems), problems[0])
	}
	return links, err
}

func expectOutput(cmd *exec.Cmd, want string) error {
	out, err := rig.Output(cmd)
	if err == nil && !strings.Contains(out, want) {
		err = fmt.Errorf("%s printed %.300q, without %q", cmd, out, want)
	}
	return err
}

// importTable gives rows to the import subcommand of kind, as CSV.
func (c *column) importTable(ctx context.Context, kind string, rows [][]string) error {
	var text strings.Builder
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		return err
	}
	cmd := c.product.Command(ctx, kind, "import", "-")
	cmd.Stdin = strings.NewReader(text.String())
	_, err := rig.Output(cmd)
	return err
}

// importSynonyms gives the 100 rarest tags a further name each.
func (c *column) importSynonyms(ctx context.Context, stem string) error {
	w, rows := c.workload, [][]string{{"from", "to"}}
	for i, tag := range w.used[len(w.used)-100:] {
		rows = append(rows, []string{stem + " " + strconv.Itoa(i), w.TagNames[tag]})
	}
	return c.importTable(ctx, "synonym", rows)
}

// importSearches makes every tag in use a past search, the most used one last.
func (c *column) importSearches(ctx context.Context) error {
	w, rows := c.workload, [][]string{{"query", "count"}}
	for _, tag := range slices.Backward(w.used) {
		rows = append(rows, []string{w.TagNames[tag], strconv.Itoa(10 + len(w.ItemsOf(tag)))})
	}
	return c.importTable(ctx, "query", rows)
}

func (c *column) awaitSearches(ctx context.Context) error {
	return await(ctx, "past searches to be suggested", 100*time.Millisecond, func() (bool, error) {
		var reply struct{ SuggestQueries []struct{ Text string } }
		err := c.product.GraphQL(ctx, `{ suggestQueries(prefix: "", first: 1) { text } }`, nil, &reply)
		return len(reply.SuggestQueries) == 1 && reply.SuggestQueries[0].Text == c.workload.TagNames[c.workload.used[0]], err
	})
}
