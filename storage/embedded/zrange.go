package embedded

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

type rangeKind int

const (
	byRank rangeKind = iota
	byScore
	byText
)

// rangeQuery is what all the commands over a range of a sorted set have in common.
type rangeQuery struct {
	kind          rangeKind
	reverse       bool
	withScores    bool
	offset, limit int // a negative limit is none
}

// rangeQueryOf reads what a command's name says about its range.
func rangeQueryOf(name string) rangeQuery {
	q := rangeQuery{reverse: strings.HasPrefix(name, "ZREV"), limit: -1}
	switch {
	case strings.Contains(name, "LEX"):
		q.kind = byText
	case strings.HasSuffix(name, "BYSCORE"), name == "ZCOUNT":
		q.kind = byScore
	}
	return q
}

// readRange takes the two bounds, and then any options.
func (d *database) readRange(name, key string, args []string) (listing, error) {
	q := rangeQueryOf(name)
	if err := q.readOptions(args[2:]); err != nil {
		return listing{}, err
	}
	set := d.sortedSet(key)
	from, to, err := q.ranks(set, args[0], args[1])
	if err != nil {
		return listing{}, err
	}
	return listing{q.cut(set, from, to), q.withScores}, nil
}

func (q *rangeQuery) readOptions(options []string) error {
	limited := false
	for ; len(options) > 0; options = options[1:] {
		switch strings.ToUpper(options[0]) {
		case "BYSCORE":
			q.kind = byScore
		case "BYLEX":
			q.kind = byText
		case "REV":
			q.reverse = true
		case "WITHSCORES":
			q.withScores = true
		case "LIMIT":
			if len(options) < 3 {
				return errSyntax
			}
			var err error
			if q.offset, q.limit, err = parseIntegers(options[1], options[2]); err != nil {
				return err
			}
			limited, options = true, options[2:]
		default:
			return errSyntax
		}
	}
	if limited && q.kind == byRank || q.withScores && q.kind == byText {
		return errSyntax
	}
	return nil
}

func parseIntegers(first, second string) (int, int, error) {
	a, errA := strconv.Atoi(first)
	b, errB := strconv.Atoi(second)
	if errA != nil || errB != nil {
		return 0, 0, errNotInteger
	}
	return a, b, nil
}

// ranks turns bounds into the ascending ranks from one up to another, which may cross.
func (q rangeQuery) ranks(set *sortedSet, start, stop string) (from, to int, err error) {
	if q.kind == byRank {
		return q.clampRanks(set.len(), start, stop)
	}
	if q.reverse {
		start, stop = stop, start
	}
	edge := scoreEdge
	if q.kind == byText {
		edge = textEdge
	}
	if from, err = edge(set, start, false); err != nil {
		return 0, 0, err
	}
	to, err = edge(set, stop, true)
	return from, to, err
}

func (q rangeQuery) clampRanks(length int, start, stop string) (from, to int, err error) {
	if from, to, err = parseIntegers(start, stop); err != nil {
		return 0, 0, err
	}
	if from < 0 {
		from += length
	}
	if to < 0 {
		to += length
	}
	from, to = min(max(from, 0), length), max(min(to, length-1)+1, 0)
	if q.reverse {
		return length - to, length - from, nil
	}
	return from, to, nil
}

func scoreEdge(set *sortedSet, bound string, upper bool) (int, error) {
	number, exclusive := strings.CutPrefix(bound, "(")
	score, ok := parseScore(number)
	if !ok {
		return 0, errors.New("ERR min or max is not a float")
	}
	return set.search(func(e entry) bool { return e.score > score || e.score == score && exclusive == upper }), nil
}

func textEdge(set *sortedSet, bound string, upper bool) (int, error) {
	switch {
	case bound == "-":
		return 0, nil
	case bound == "+":
		return set.len(), nil
	case bound == "" || bound[0] != '(' && bound[0] != '[':
		return 0, errors.New("ERR min or max not valid string range item")
	}
	text, exclusive := bound[1:], bound[0] == '('
	return set.search(func(e entry) bool { return e.member > text || e.member == text && exclusive == upper }), nil
}

// cut applies the direction, offset and limit to a run of ranks.
func (q rangeQuery) cut(set *sortedSet, from, to int) []entry {
	if q.offset < 0 || q.offset >= to-from {
		return nil
	}
	count := to - from - q.offset
	if q.limit >= 0 {
		count = min(count, q.limit)
	}
	if !q.reverse {
		return set.slice(from+q.offset, from+q.offset+count)
	}
	entries := set.slice(to-q.offset-count, to-q.offset)
	slices.Reverse(entries)
	return entries
}
