package records

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"tagwell/names"
)

// noDelimiter reads a file of one column, whose commas are text.
const noDelimiter = '\x1f'

var (
	// decoration is what database shells and code fences put around rows.
	decoration = regexp.MustCompile("^(\\(\\d+ rows?( affected)?\\)|[-+]{3,}|```\\w*|\\\\\\.|\x1a)$")
	// rounded is a long number after a spreadsheet has saved it.
	rounded = regexp.MustCompile(`^\d[.,]\d+E\+\d\d$`)
)

// table reads CSV and its relatives.
type table struct {
	cells   *cells
	columns *columns
	// guarded is set for the columns of a CSV export, whose cells may be too.
	guarded bool
}

func openTable(lines *lines, head []line, content Content, options Options) (*table, error) {
	delimiters := []rune{',', '\t', ';', '|'}
	switch given := options.Delimiter; {
	case given == "tab" || given == `\t`:
		delimiters = []rune{'\t'}
	case utf8.RuneCountInString(given) == 1 && !strings.ContainsAny(given, "\"\r\n\ufffd"):
		delimiters = []rune(given)
	case given != "":
		return nil, fmt.Errorf(`--delimiter %s must be one character, or "tab"`, names.Quote(given))
	}
	find := findHeader
	if options.NoHeader {
		find = numberColumns
	}
	found := find(head, delimiters, content, options.Columns)
	if found.err != nil {
		return nil, fmt.Errorf("line %d: %w", head[found.index].number, found.err)
	}
	if !options.NoHeader {
		lines.pending = lines.pending[found.index+1:]
	}
	if len(found.columns.headers) == 1 && options.Delimiter == "" {
		found.delimiter = noDelimiter
	}
	return &table{cells: newCells(lines, found.delimiter), columns: found.columns, guarded: isExportHeader(found.columns.headers)}, nil
}

// header is one way to read one of the first lines as the header.
type header struct {
	index     int
	delimiter rune
	columns   *columns
	err       error
}

// findHeader takes the line and delimiter that name the most columns, so that
// a title such as "Tags" is passed over.
func findHeader(head []line, delimiters []rune, content Content, chosen map[Role]string) header {
	var best header
	bestScore := -1
	for i, candidate := range head {
		for _, delimiter := range delimiters {
			headers := splitLoosely(candidate.text, delimiter)
			if len(headers) > 16384 { // wider than any spreadsheet, and slow to search
				continue
			}
			c, err := findColumns(headers, content, chosen)
			score := 0
			for _, role := range c.used {
				// A column chosen by its position says nothing about the line.
				if chosen[role] != strconv.Itoa(c.position[role]) {
					score += 4
				}
			}
			if err == nil {
				score += 2
			}
			if len(headers) > 1 {
				score++
			}
			if score > bestScore {
				best, bestScore = header{i, delimiter, c, err}, score
			}
		}
	}
	switch {
	case best.columns == nil:
		best.err = errors.New("the line has too many columns to be a header")
	case best.err != nil && len(best.columns.used) == 0:
		best.err = fmt.Errorf("%w; if the file has no header, add --no-header", best.err)
	}
	return best
}

// numberColumns names the columns "1", "2" and so on. Unless a flag places one,
// they are in the content's usual order.
func numberColumns(head []line, delimiters []rune, content Content, chosen map[Role]string) header {
	var best header
	width := 0
	for _, delimiter := range delimiters {
		if n := len(splitLoosely(head[0].text, delimiter)); n > width {
			best.delimiter, width = delimiter, n
		}
	}
	headers := make([]string, width)
	for i := range headers {
		headers[i] = strconv.Itoa(i + 1)
	}
	if !slices.ContainsFunc(content.roles, func(role Role) bool { return chosen[role] != "" }) {
		chosen = map[Role]string{}
		for i, role := range content.order[:min(width, len(content.order))] {
			chosen[role] = headers[i]
		}
	}
	best.columns, best.err = findColumns(headers, content, chosen)
	return best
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

func (t *table) format() string {
	switch t.cells.delimiter {
	case '\t':
		return "TSV"
	case ',', noDelimiter:
		return "CSV"
	}
	return fmt.Sprintf("CSV with %q", t.cells.delimiter)
}

func (t *table) next(r *row) error {
	for {
		cells, err := t.cells.next(&r.line)
		if err != nil {
			return err
		}
		for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
			cells = cells[:len(cells)-1]
		}
		switch {
		case len(cells) == 0, t.repeatsHeader(cells):
		case len(cells) == 1 && len(t.columns.headers) > 1 && decoration.MatchString(cells[0]):
		case len(cells) > len(t.columns.headers):
			return faultf("the row has %d cells and the header has %d; put double quotes around a cell that contains %q", len(cells), len(t.columns.headers), t.cells.delimiter)
		default:
			return t.fill(r, cells)
		}
	}
}

// repeatsHeader finds the header of a file that was appended to another.
func (t *table) repeatsHeader(cells []string) bool {
	return len(cells) > 1 && t.columns.headers[0] != "1" &&
		slices.EqualFunc(cells, t.columns.headers, func(cell, header string) bool { return strings.TrimSpace(cell) == header })
}

func (t *table) fill(r *row, cells []string) error {
	for _, role := range t.columns.used {
		if t.columns.position[role] > len(cells) {
			continue
		}
		raw := cells[t.columns.position[role]-1]
		cell := strings.TrimSpace(raw)
		switch {
		case !utf8.ValidString(cell):
			return errNotUTF8
		case t.cells.spansLines() && strings.Contains(cell, "\n") && strings.ContainsRune(cell, t.cells.delimiter):
			return t.cells.unclosedQuote()
		case t.guarded && isGuarded(raw):
			cell = raw[1:]
		case isNull(cell, role):
			cell = ""
		case len(cell) > 3 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`):
			cell = cell[2 : len(cell)-1] // how a spreadsheet is told to keep 007
		case (role == Item || role == User) && isRounded(cell):
			return faultf("the %s id %s was rounded by a spreadsheet; format that column as text, and fill it from its source again", role, names.Quote(cell))
		}
		r.cells[role] = cell
	}
	return nil
}

// isNull knows that NULL can be a tag or a search.
func isNull(cell string, role Role) bool {
	return cell == `\N` || cell == "NULL" && role != Tag && role != From && role != To && role != Query
}

func isRounded(cell string) bool { return strings.Contains(cell, "E+") && rounded.MatchString(cell) }
