package records

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"tagwell/transfer/wire"
)

var exportHeader = []string{"item", "tag", "user", "tagged_at"}

// isExportHeader holds however a spreadsheet has reordered or added columns.
func isExportHeader(headers []string) bool {
	return !slices.ContainsFunc(exportHeader, func(ours string) bool {
		return !slices.ContainsFunc(headers, func(header string) bool { return normalize(header) == normalize(ours) })
	})
}

// needsGuard reports whether text must follow an apostrophe: a spreadsheet
// would run it as a formula, or import would not read it back as it is.
func needsGuard(text string) bool {
	text = strings.TrimLeft(text, "'")
	first, _ := utf8.DecodeRuneInString(text)
	return strings.ContainsRune("=+-@＝＋－＠", first) || text != strings.TrimSpace(text) || isNull(text, Item) || isRounded(text)
}

func isGuarded(cell string) bool { return strings.HasPrefix(cell, "'") && needsGuard(cell) }

func guard(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

// LinkWriter writes links as CSV that is safe to open in a spreadsheet, and that
// Open reads back to the same ids and names.
type LinkWriter struct {
	csv  *csv.Writer
	time []byte
}

// NewLinkWriter buffers the header. It starts with a byte order mark, without
// which Excel misreads UTF-8.
func NewLinkWriter(output io.Writer) *LinkWriter {
	w := &LinkWriter{csv: csv.NewWriter(output)}
	header := slices.Clone(exportHeader)
	header[0] = string(byteOrderMark) + header[0]
	_ = w.csv.Write(header) // Flush reports a failure
	return w
}

// Write adds a record of kind Tag or User.
func (w *LinkWriter) Write(link *wire.Record) error {
	tag, user := guard(link.Name), ""
	if link.Kind == wire.User {
		tag, user = user, tag
	}
	w.time = wire.AppendTime(w.time[:0], link.At)
	return w.csv.Write([]string{guard(link.Item), tag, user, string(w.time)})
}

// Flush writes what is buffered.
func (w *LinkWriter) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}
