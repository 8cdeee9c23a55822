package main

import (
	"fmt"
	"html"
	"os"
	"strings"
)

// writePlot draws CPU per request as bars, with a scale for each kind of request.
func writePlot(path string, done []*comparison) error {
	const width, left, longest, line = 720, 140, 420, 24
	var body strings.Builder
	y := 28
	text := func(x float64, attributes, content string) {
		fmt.Fprintf(&body, "<text x=\"%.1f\" y=\"%d\" %s>%s</text>\n", x, y, attributes, html.EscapeString(content))
	}
	text(16, `font-size="16" font-weight="bold"`, "CPU per request, server and database together (shorter is better)")
	for _, c := range done {
		y += line + 12
		text(16, `font-weight="bold"`, c.name)
		most := max(c.tagwell.cpu(), c.textbook.cpu(), c.postgraphile.cpu())
		for _, t := range []*trial{c.tagwell, c.textbook, c.postgraphile} {
			y += line
			colour, label := "#0969da", whole(t.cpu())+" µs"
			if t != c.tagwell {
				colour, label = "#afb8c1", fmt.Sprintf("%s (%.1fx)", label, t.cpu()/c.tagwell.cpu())
			}
			length := longest * t.cpu() / most
			text(left-8, `text-anchor="end"`, t.name)
			fmt.Fprintf(&body, "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"18\" fill=\"%s\"/>\n", left, y-14, length, colour)
			text(left+length+8, `fill="#57606a"`, label)
		}
	}
	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%%" height="100%%" fill="#fff"/>
%[3]s</svg>
`, width, y+line, &body)
	return os.WriteFile(path, []byte(svg), 0o644)
}
