package records

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"tagwell/transfer/wire"
)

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
				if !c.placed(role, chosen) {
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
	case best.err == nil && best.columns.mayBeData(content, chosen):
		role := best.columns.used[0]
		best.err = fmt.Errorf("this may be a header or the first row; if it is a row, add --no-header, and else name a column by its header, as in --%s %s",
			role.Flag(), best.columns.header(role))
	case best.err != nil && content.kind == wire.Tag && best.columns.otherCommand() != "":
		best.err = fmt.Errorf("%w%s", best.err, best.columns.otherCommand())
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
	if !slices.ContainsFunc(content.roles, func(role Role) bool { return chosen[role] != "" && chosen[role] != None }) {
		given := chosen
		chosen = map[Role]string{}
		maps.Copy(chosen, given)
		for i, role := range content.order[:min(width, len(content.order))] {
			chosen[role] = cmp.Or(given[role], headers[i])
		}
	}
	best.columns, best.err = findColumns(headers, content, chosen)
	return best
}

// hasUsual reports whether a header of the line is usual for the role, at one of
// the first ranks.
func (c *columns) hasUsual(role Role, ranks int) bool {
	groups := usualHeaders[role]
	return slices.ContainsFunc(groups[:min(ranks, len(groups))], func(group string) bool {
		return slices.ContainsFunc(c.headers, func(header string) bool { return inGroup(group, header) })
	})
}

// mayBeData holds for a line that only positions tie to its roles, and that has
// no usual header.
func (c *columns) mayBeData(content Content, chosen map[Role]string) bool {
	return !slices.ContainsFunc(c.used, func(role Role) bool { return !c.placed(role, chosen) }) &&
		!slices.ContainsFunc(content.roles, func(role Role) bool { return c.hasUsual(role, mostRanks) })
}

// placed reports whether the role's column was chosen by its position.
func (c *columns) placed(role Role, chosen map[Role]string) bool {
	return chosen[role] == strconv.Itoa(c.position[role])
}

// otherCommand is advice for a file that plainly holds something other than links.
func (c *columns) otherCommand() string {
	switch {
	case c.hasUsual(From, 1) && c.hasUsual(To, 1):
		return `; for synonyms, use "tagwell synonym import"`
	case c.hasUsual(Query, 1):
		return `; for searches, use "tagwell query import"`
	}
	return ""
}
