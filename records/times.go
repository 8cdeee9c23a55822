package records

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tagwell/names"
)

const (
	dayFirst     = "day-first"
	monthFirst   = "month-first"
	seconds      = "seconds"
	milliseconds = "milliseconds"
	spreadsheet  = "spreadsheet"
)

// TimeFormats are the ways to settle an ambiguous time.
var TimeFormats = []string{dayFirst, monthFirst, seconds, milliseconds, spreadsheet}

var (
	// eitherOrder is a date that starts with its day or with its month.
	eitherOrder = regexp.MustCompile(`^\d\d?[/-]\d\d?[/-](\d{4}|\d\d)\b`)
	// Databases and locales put these where a layout has a plain space.
	spaces = strings.NewReplacer("\u00a0", " ", "\u202f", " ")
)

// layouts tries the one that fitted last before the others, as a file mostly
// keeps to one.
type layouts struct {
	all  []string
	last string
}

func newLayouts(dates ...string) layouts {
	var l layouts
	for _, date := range dates {
		l.all = append(l.all, date)
		for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04", ", 15:04:05", ", 15:04", " 3:04:05 PM", " 3:04 PM", ", 3:04:05 PM", ", 3:04 PM"} {
			// Other abbreviations mean different zones in different lands.
			for _, zone := range []string{"", "Z07:00", "Z07", "Z0700", " Z07:00", " Z0700", " Z07", " UTC", " GMT", " -0700 UTC"} {
				l.all = append(l.all, date+clock+zone)
			}
		}
	}
	l.last = l.all[0]
	return l
}

func (l *layouts) again(text string) (int64, bool) {
	t, err := time.Parse(l.last, text)
	return t.UnixMilli(), err == nil
}

func (l *layouts) parse(text string) (int64, bool) {
	if at, ok := l.again(text); ok {
		return at, true
	}
	for _, layout := range l.all {
		if t, err := time.Parse(layout, text); err == nil {
			l.last = layout
			return t.UnixMilli(), true
		}
	}
	return 0, false
}

// times reads cells as Unix milliseconds. A time with no zone is UTC.
type times struct {
	format                string
	plain, byDay, byMonth layouts
	lastCell              string
	lastAt                int64
}

func newTimes(format string) (*times, error) {
	if format != "" && !slices.Contains(TimeFormats, format) {
		return nil, fmt.Errorf("--time-format %s is unknown; use one of %s", names.Quote(format), strings.Join(TimeFormats, ", "))
	}
	dotted := []string{"2.1.2006", "2. 1. 2006", "2.1.06"}
	if format == monthFirst {
		dotted = []string{"1.2.2006", "1.2.06"}
	}
	t := &times{
		format: format,
		plain: newLayouts(append(dotted, "2006-01-02", "2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06",
			"Jan 2, 2006", "January 2, 2006", "Mon, 2 Jan 2006")...),
		byDay:   newLayouts("2/1/2006", "2/1/06", "2-1-2006", "2-1-06"),
		byMonth: newLayouts("1/2/2006", "1/2/06", "1-2-2006", "1-2-06"),
	}
	t.plain.all = slices.Insert(t.plain.all, 0, time.RFC3339, "20060102T150405Z0700", "20060102T150405")
	return t, nil
}

func (t *times) parse(cell string) (int64, error) {
	if cell != t.lastCell {
		at, err := t.parseNew(cell)
		if err != nil {
			return 0, err
		}
		t.lastCell, t.lastAt = cell, at
	}
	return t.lastAt, nil
}

func (t *times) parseNew(cell string) (int64, error) {
	if isDecimal(cell) {
		return t.parseNumber(cell)
	}
	if at, ok := t.plain.again(cell); ok {
		return at, nil
	}
	text := strings.ToUpper(strings.TrimSpace(spaces.Replace(cell)))
	if date := eitherOrder.FindStringSubmatch(text); date != nil {
		return t.parseEitherOrder(text, len(date[1]) == 4)
	}
	if len(text) < 64 {
		if at, ok := t.plain.parse(text); ok {
			return at, nil
		}
	}
	return 0, notATime(cell)
}

func (t *times) parseEitherOrder(text string, fullYear bool) (int64, error) {
	first, _ := strconv.Atoi(text[:strings.IndexAny(text, "/-")])
	rest := text[strings.IndexAny(text, "/-")+1:]
	second, _ := strconv.Atoi(rest[:strings.IndexAny(rest, "/-")])
	order := &t.byDay
	switch {
	case t.format == dayFirst:
	case t.format == monthFirst:
		order = &t.byMonth
	case !fullYear, first != second && first <= 12 && second <= 12:
		return 0, faultf("the date %s is ambiguous; add --time-format day-first or --time-format month-first", names.Quote(text))
	case second > 12:
		order = &t.byMonth
	}
	at, ok := order.parse(text)
	if !ok {
		return 0, notATime(text)
	}
	return at, nil
}

func isDecimal(cell string) bool {
	dots := 0
	for _, c := range []byte(cell) {
		if c == '.' {
			dots++
		} else if c < '0' || c > '9' {
			return false
		}
	}
	return dots < 2
}

// parseNumber tells units apart by size: 10^11 is the year 5138 in seconds and
// 1973 in milliseconds.
func (t *times) parseNumber(cell string) (int64, error) {
	n, err := strconv.ParseFloat(cell, 64)
	switch {
	case err != nil, n >= 1e14:
		return 0, notATime(cell)
	case t.format == spreadsheet && n < 1e7:
		const daysBefore1970 = 25569
		n = (n - daysBefore1970) * 24 * 60 * 60 * 1000
	case t.format == milliseconds, t.format != seconds && n >= 1e11:
	case t.format == seconds, n >= 1e8, n == 0:
		n *= 1000
	default:
		if day, err := time.Parse("20060102", cell); err == nil {
			return day.UnixMilli(), nil
		}
		return 0, faultf("the time %s is ambiguous; add --time-format spreadsheet if it counts days as spreadsheets do, or --time-format seconds", names.Quote(cell))
	}
	return int64(math.Round(n)), nil
}

func notATime(cell string) error {
	return faultf("%s is not a time; write it as 2024-03-04, 2024-03-04 10:30:00, 2024-03-04T10:30:00+01:00, 4.3.2024, or Unix seconds or milliseconds", names.Quote(cell))
}
