package records

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"tagwell/names"
)

// Array is the tag separator for cells such as ["a","b"], {a,b} and <a><b>.
const Array = "array"

var (
	looksLikeArray = regexp.MustCompile(`^(\[\s*(["'].*)?\]|\{.*\}|<.*>)$`)
	// arrayElement is a quoted or a bare element of a PostgreSQL or Python array.
	arrayElement = regexp.MustCompile(`^\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'\s*|([^,"]+))\s*(?:,|$)`)
	escaped      = regexp.MustCompile(`\\(["'\\])`)
)

// lists splits the cells that hold several names.
type lists struct {
	separator string
	one       [roles][1]string
}

// split returns the names in a row's cell, which last until the next row.
func (l *lists) split(r *row, role Role, c *columns) ([]string, error) {
	cell := r.cells[role]
	switch {
	case r.lists[role] != nil || cell == "":
		return r.lists[role], nil
	case l.separator == None, role == User && !c.plural[role]:
	case l.separator == Array:
		return splitArray(cell)
	case c.plural[role] && looksLikeArray.MatchString(cell):
		return nil, faultf("%s looks like an array; add --tag-separator array, or --tag-separator none if it is one name", names.Quote(cell))
	case l.separator != "":
		return splitText(cell, l.separator), nil
	case c.plural[role]:
		if i := strings.IndexAny(cell, ",;|"); i >= 0 {
			return nil, faultf("%s may be several names; add --tag-separator '%c', or --tag-separator none if it is one", names.Quote(cell), cell[i])
		}
	}
	l.one[role][0] = cell
	return l.one[role][:], nil
}

// splitText keeps a quoted name whole, as in: travel, "Paris, Texas".
func splitText(cell, separator string) []string {
	var parts []string
	if c, size := utf8.DecodeRuneInString(separator); size == len(separator) && c != '"' && strings.Count(cell, `"`) > 1 && !strings.Contains(cell, "\n") {
		parts = splitLoosely([]byte(cell), c)
	} else {
		parts = strings.Split(cell, separator)
		for i := range parts {
			parts[i] = strings.TrimSpace(parts[i])
		}
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

func splitArray(cell string) ([]string, error) {
	if list, ok := jsonList([]byte(cell)); ok && cell[0] == '[' {
		return list, nil
	}
	bad := func() error {
		return faultf(`%s is not an array such as ["a","b"], {a,b} or <a><b>`, names.Quote(cell))
	}
	if !looksLikeArray.MatchString(cell) {
		return nil, bad()
	}
	rest := cell[1 : len(cell)-1]
	if cell[0] == '<' {
		return strings.Split(rest, "><"), nil
	}
	var list []string
	for strings.TrimSpace(rest) != "" {
		element := arrayElement.FindStringSubmatch(rest)
		if element == nil {
			return nil, bad()
		}
		rest = rest[len(element[0]):]
		if bare := strings.TrimSpace(element[3]); bare != "NULL" {
			list = append(list, escaped.ReplaceAllString(element[1]+element[2], "$1")+bare)
		}
	}
	return list, nil
}
