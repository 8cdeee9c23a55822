package records

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tagwell/names"
)

const (
	// maxRowBytes leaves room for columns that are not imported, such as a post's body.
	maxRowBytes = 4 << 20
	// headLines is how far down a header is looked for.
	headLines = 50
)

var (
	byteOrderMark = []byte("\ufeff")
	errNotUTF8    = fault{errors.New("the row is not UTF-8; name the file's encoding, such as --encoding windows-1252")}
)

type line struct {
	number int
	text   []byte
}

// lines is decoded text, in numbered lines that can be put back.
type lines struct {
	scanner *bufio.Scanner
	source  *watchedReader
	count   int
	pending []line
}

// watchedReader remembers a failure, so that a line that it cut is not taken
// for the file's last.
type watchedReader struct {
	io.Reader
	failure error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.failure = err
	}
	return n, err
}

func openLines(input io.Reader, encoding string) (*lines, error) {
	var decoder transform.Transformer = transform.Nop // bad UTF-8 must stay bad, to be reported
	if encoding != "" {
		known, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("--encoding %s is unknown; use a name such as windows-1252, utf-16le, shift_jis or gbk", names.Quote(encoding))
		}
		if known != unicode.UTF8 {
			decoder = known.NewDecoder()
		}
	}
	buffered := bufio.NewReaderSize(input, 64<<10)
	input = buffered
	magic, err := buffered.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		if input, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("the gzip file is damaged: %w", err)
		}
	case string(magic) == "PK\x03\x04", string(magic) == "\xd0\xcf\x11\xe0":
		return nil, errors.New("the file is a workbook or a zip archive; save the sheet as CSV UTF-8, or unpack the archive")
	}
	l := &lines{source: &watchedReader{Reader: transform.NewReader(input, unicode.BOMOverride(decoder))}}
	l.scanner = bufio.NewScanner(l.source)
	l.scanner.Buffer(make([]byte, 64<<10), maxRowBytes)
	l.scanner.Split(l.split)
	return l, nil
}

// split ends a line at LF, CRLF or CR.
func (l *lines) split(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0 && l.source.failure == nil:
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end == len(data)-1 && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

// next returns a line whose text lasts until the next call, or io.EOF.
func (l *lines) next() (line, error) {
	if len(l.pending) > 0 {
		first := l.pending[0]
		l.pending = l.pending[1:]
		return first, nil
	}
	if l.scanner.Scan() {
		l.count++
		// Files that were joined end to end each bring their mark.
		return line{l.count, bytes.TrimPrefix(l.scanner.Bytes(), byteOrderMark)}, nil
	}
	switch err := l.scanner.Err(); {
	case err == nil:
		return line{}, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return line{}, fmt.Errorf("line %d is longer than %d MiB; the file must have one record on each line", l.count+1, maxRowBytes>>20)
	default:
		return line{}, fmt.Errorf("the file is damaged or cut short after line %d: %w", l.count, err)
	}
}

// nextFilled skips blank lines.
func (l *lines) nextFilled() (line, error) {
	for {
		next, err := l.next()
		if err != nil || len(bytes.TrimSpace(next.text)) > 0 {
			return next, err
		}
	}
}

func (l *lines) putBack(taken []line) { l.pending = slices.Concat(taken, l.pending) }

// peek returns the first lines, from the first that is not blank, and leaves
// them to be read.
func (l *lines) peek() ([]line, error) {
	var head []line
	next, err := l.nextFilled()
	for size := 0; err == nil; next, err = l.next() {
		head = append(head, line{next.number, bytes.Clone(next.text)})
		if size += len(next.text); len(head) == headLines || size > maxRowBytes {
			break
		}
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(head) == 0:
		return nil, errors.New("the file is empty")
	case bytes.IndexByte(head[0].text, 0) >= 0:
		return nil, fmt.Errorf("line %d is not UTF-8 text; unpack an archive other than gzip, or for UTF-16 add --encoding utf-16le or --encoding utf-16be", head[0].number)
	}
	l.putBack(head)
	return head, nil
}
