// Package records reads links, synonyms and searches from CSV, TSV and JSON
// Lines files as databases and spreadsheets write them, and from exports. It
// streams, and refuses what is ambiguous, naming the flag that settles it.
package records

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"tagwell/names"
	"tagwell/transfer/wire"
)

// Options settles what a file leaves open. The zero value finds everything out.
type Options struct {
	// Columns gives a role's header, its position from 1, or None.
	Columns  map[Role]string
	NoHeader bool
	// Delimiter is one character, or "tab".
	Delimiter string
	Encoding  string
	// TagSeparator is the text between the tags of one cell, Array or None.
	TagSeparator string
	// TimeFormat is one of TimeFormats.
	TimeFormat string
}

// None turns off a column or the tag separator.
const None = "none"

// Sink receives a file's content in order. An error from it ends the reading.
type Sink interface {
	// Record must not keep r.
	Record(line int, r *wire.Record) error
	Refuse(line int, kind wire.Kind, cause error) error
}

// Reader is a file whose format and columns are known.
type Reader struct {
	content Content
	lines   *lines
	rows    rows // nil for an export
	columns *columns
	lists   lists
	times   *times
	record  wire.Record
	format  string
	// Skipped counts the rows left out on purpose: synonyms that are not approved.
	Skipped int64
	// Warnings are about rows that were read as they are, but look like mistakes.
	Warnings []string

	warned           [roles]bool
	searchTotal      int64
	itemType         string // of the first row that had one
	lastItem, lastBy string // the latest user link
}

// row holds a cell for each Role.
type row struct {
	line  int
	cells [roles]string
	// lists has the cells that came as JSON arrays.
	lists [roles][]string
}

type rows interface {
	// next fills r. It returns io.EOF at the end, and a fault if only r is bad.
	next(r *row) error
}

// fault is what is wrong with one row.
type fault struct{ error }

func faultf(format string, args ...any) error { return fault{fmt.Errorf(format, args...)} }

// Open reads enough of input to learn its format and columns.
func Open(input io.Reader, content Content, options Options) (*Reader, error) {
	times, err := newTimes(options.TimeFormat)
	if err != nil {
		return nil, err
	}
	lines, err := openLines(input, options.Encoding)
	if err != nil {
		return nil, err
	}
	head, err := lines.peek()
	if err != nil {
		return nil, err
	}
	r := &Reader{content: content, lines: lines, times: times, lists: lists{separator: options.TagSeparator}}
	first, objectLines := strings.TrimSpace(string(head[0].text)), fromFirstObject(head)
	switch {
	case isExport(head[0].text):
		r.format = "a Tagwell export"
		err = checkExport(head[0].text, content)
	case objectLines != nil && !options.NoHeader:
		r.format = "JSON Lines"
		r.rows, r.columns, err = openObjects(lines, objectLines, content, options)
	case first == "[" || strings.HasPrefix(first, "[{") || strings.HasPrefix(first, "[ {"):
		err = errors.New("the file is one JSON array; turn it into JSON Lines with: jq -c '.[]'")
	default:
		var t *table
		if t, err = openTable(lines, head, content, options); err == nil {
			r.rows, r.columns, r.format = t, t.columns, t.format()
		}
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// warn speaks of each role once.
func (r *Reader) warn(row *row, role Role, format string) {
	if !r.warned[role] {
		r.warned[role] = true
		r.Warnings = append(r.Warnings, fmt.Sprintf("line %d: "+format, row.line, names.Quote(row.cells[role])))
	}
}

// Describe says how the file is being read.
func (r *Reader) Describe() string {
	if r.rows == nil {
		return r.format
	}
	return r.format + ": " + r.columns.describe()
}

// Read sends the whole file to sink. An error means that the file could not be
// read to its end; sink has had everything before that place.
func (r *Reader) Read(sink Sink) error {
	if r.rows == nil {
		return readExport(r.lines, sink)
	}
	var current row
	for {
		current = row{}
		err := r.rows.next(&current)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = r.content.convert(r, &current, sink)
		}
		if _, ok := errors.AsType[fault](err); ok {
			err = sink.Refuse(current.line, r.content.kind, err)
		}
		if err != nil {
			return err
		}
	}
}
