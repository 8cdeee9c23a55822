package records

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"
)

// cells cuts lines into rows of cells. It hands the CSV parser one line at a
// time and keeps them, so that a stray quote costs its own row and not the rows
// that it would swallow.
type cells struct {
	lines     *lines
	delimiter rune
	parser    *csv.Reader
	plain     []string

	taken   []byte // the lines of this row, each with its LF
	first   int    // the number of the first of them
	count   int    // how many they are
	given   int    // bytes of taken that the parser has
	failure error
}

func newCells(lines *lines, delimiter rune) *cells {
	c := &cells{lines: lines, delimiter: delimiter}
	c.parser = newParser(c, delimiter)
	return c
}

// next returns a row that lasts until the next call, and sets its line number.
func (c *cells) next(number *int) ([]string, error) {
	start, err := c.lines.nextFilled()
	if err != nil {
		return nil, err
	}
	*number, c.first, c.count = start.number, start.number, 1
	if bytes.IndexByte(start.text, '"') < 0 {
		return c.split(start.text), nil
	}
	c.taken, c.given = append(append(c.taken[:0], start.text...), '\n'), 0
	row, err := c.parser.Read()
	switch {
	case c.failure != nil:
		return nil, c.failure
	case err == nil:
		return row, nil
	case errors.Is(err, csv.ErrBareQuote): // 12" vinyl
		return splitLoosely(c.taken, c.delimiter), nil
	}
	err = c.unclosedQuote()
	if c.delimiter == '\t' || c.delimiter == noDelimiter { // these are often written with no quoting at all
		return c.split(c.taken[:bytes.IndexByte(c.taken, '\n')]), nil
	}
	return nil, err
}

func (c *cells) split(text []byte) []string {
	c.plain = c.plain[:0]
	delimiter := string(c.delimiter)
	for rest, more := string(text), true; more; {
		var cell string
		cell, rest, more = strings.Cut(rest, delimiter)
		c.plain = append(c.plain, cell)
	}
	return c.plain
}

// Read feeds the parser, which asks for a further line only inside quotes.
func (c *cells) Read(p []byte) (int, error) {
	if c.given == len(c.taken) {
		if len(c.taken) > maxRowBytes {
			return 0, io.EOF
		}
		more, err := c.lines.next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				c.failure = err
			}
			return 0, io.EOF
		}
		c.taken = append(append(c.taken, more.text...), '\n')
		c.count++
	}
	n := copy(p, c.taken[c.given:])
	c.given += n
	return n, nil
}

func (c *cells) spansLines() bool { return c.count > 1 }

// unclosedQuote gives up the row's first line, and puts back the others.
func (c *cells) unclosedQuote() error {
	var swallowed []line
	for text := range bytes.Lines(bytes.Clone(c.taken)) {
		swallowed = append(swallowed, line{c.first + len(swallowed), text[:len(text)-1]})
	}
	if c.spansLines() {
		c.lines.putBack(swallowed[1:])
	}
	c.count = 1
	return faultf(`a quoted cell does not end where its cell does; write a quote inside quotes twice, as in "12"" vinyl"`)
}

// splitLoosely reads one row whose quotes may be unbalanced.
func splitLoosely(text []byte, delimiter rune) []string {
	parser := newParser(bytes.NewReader(text), delimiter)
	parser.LazyQuotes = true
	cells, _ := parser.Read() // with LazyQuotes, only a blank line fails
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells
}

func newParser(input io.Reader, delimiter rune) *csv.Reader {
	parser := csv.NewReader(input)
	parser.Comma = delimiter
	parser.FieldsPerRecord = -1
	parser.ReuseRecord = true
	parser.TrimLeadingSpace = delimiter != '\t' && delimiter != ' ' // else it would eat empty cells
	return parser
}
