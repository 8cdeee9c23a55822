package main

import (
	"fmt"
	"strings"
	"time"
)

// table prints a heading and starts a Markdown table. Rows follow as they are
// measured, so an interrupted scenario keeps what it has.
func table(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	row(columns...)
	fmt.Println("|---" + strings.Repeat("|--:", len(columns)-1) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// whole rounds a number, and groups its thousands.
func whole[N int | int64 | float64](n N) string {
	text := fmt.Sprintf("%.0f", float64(n))
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func tenths(n float64) string        { return fmt.Sprintf("%.1f", n) }
func millis(d time.Duration) string  { return fmt.Sprintf("%.2f", d.Seconds()*1e3) }
func seconds(d time.Duration) string { return fmt.Sprintf("%.2f", d.Seconds()) }
func mebibytes(n int64) string       { return tenths(float64(n) / (1 << 20)) }
func times(ratio float64) string     { return fmt.Sprintf("%.2fx", ratio) }

// atMost and atLeast show a ratio, and mark it if it misses its target.
func atMost(ratio, target float64) string  { return judged(times(ratio), ratio <= target) }
func atLeast(ratio, target float64) string { return judged(times(ratio), ratio >= target) }

func judged(figure string, met bool) string {
	if met {
		return figure
	}
	return figure + " **missed**"
}
