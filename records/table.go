package records

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"tagwell/names"
)

// noDelimiter reads a file of one column, whose commas are text.
const noDelimiter = '\x1f'

var (
	// decoration is what database shells and code fences put around rows.
	decoration = regexp.MustCompile("^(\\(\\d+ rows?( affected)?\\)|\\d+ rows? in set.*|[-+]{3,}|```\\w*|\\\\\\.|\x1a)$")
	// rule is a cell of the line that Markdown and sqlcmd draw under a header.
	rule = regexp.MustCompile(`^\s*(:?-+:?)?\s*$`)
	// rounded is a long number after a spreadsheet has saved it.
	rounded = regexp.MustCompile(`^\d[.,]\d+E\+\d\d$`)
)

// table reads CSV and its relatives.
type table struct {
	cells   *cells
	columns *columns
	// guarded is set for the columns of a CSV export, whose cells may be too.
	guarded bool
	// headerLine is 0 without a header. Lines above it are titles.
	headerLine int
	titled     bool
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
	if len(found.columns.headers) == 1 && options.Delimiter == "" {
		found.delimiter = noDelimiter
	}
	t := &table{cells: newCells(lines, found.delimiter), columns: found.columns, guarded: isExportHeader(found.columns.headers)}
	if !options.NoHeader {
		lines.pending = lines.pending[found.index+1:]
		t.headerLine, t.titled = head[found.index].number, found.index > 0
	}
	return t, nil
}

// format tells of lines that were passed over, as they may have been rows.
func (t *table) format() string {
	format := fmt.Sprintf("CSV with %q", t.cells.delimiter)
	switch t.cells.delimiter {
	case '\t':
		format = "TSV"
	case ',', noDelimiter:
		format = "CSV"
	}
	if t.titled {
		format += fmt.Sprintf(", leaving out what is above the header on line %d", t.headerLine)
	}
	return format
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
		case len(cells) == 0, t.repeatsHeader(cells), t.underlinesHeader(r.line, cells):
		case len(cells) == 1 && len(t.columns.headers) > 1 && decoration.MatchString(cells[0]):
		case len(cells) > len(t.columns.headers):
			return faultf("the row has %d cells and the header has %d; put double quotes around a cell that contains %q", len(cells), len(t.columns.headers), t.cells.delimiter)
		default:
			return t.fill(r, cells)
		}
	}
}

func (t *table) underlinesHeader(line int, cells []string) bool {
	return t.headerLine > 0 && line == t.headerLine+1 && len(cells) > 1 &&
		!slices.ContainsFunc(cells, func(cell string) bool { return !rule.MatchString(cell) })
}

// repeatsHeader finds the header of a file that was appended to another.
func (t *table) repeatsHeader(cells []string) bool {
	return len(cells) > 1 && t.headerLine > 0 &&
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
