package tagging

import (
	"time"

	"tagwell/problem"
	"tagwell/storage"
)

// MaxPageSize is the most rows that one page can have.
const MaxPageSize = 100

// lastMillisecond is the latest time that a list can hold, in the year 2286.
const lastMillisecond = 9_999_999_999_999

// CheckPageSize returns an error unless first is from 1 to most.
func CheckPageSize(first, most int) error {
	if first < 1 || first > most {
		return problem.New(problem.BadInput, "the page size is %d; it must be from 1 to %d", first, most)
	}
	return nil
}

// Page is a stretch of a list, with each row's cursor.
type Page[T any] struct {
	Nodes                []T
	Cursors              []string
	HasNext, HasPrevious bool
}

// newPage takes up to first+1 rows, the extra one showing that there are more.
func newPage[T any](rows []T, first int, after *cursor, cursorOf func(T) cursor) Page[T] {
	page := Page[T]{Nodes: rows[:min(first, len(rows))], HasNext: len(rows) > first, HasPrevious: after != nil}
	for _, row := range page.Nodes {
		page.Cursors = append(page.Cursors, cursorOf(row).String())
	}
	return page
}

// ItemEdge is an item in a list, with the time of its link.
type ItemEdge = storage.Position

// ItemPage is a stretch of a list of items. Its cursors are made on demand.
type ItemPage struct {
	Edges                []ItemEdge
	HasNext, HasPrevious bool
	Examined             int // the work of a search, in items; 0 for a plain list

	kind    cursorKind
	pin     uint64
	stopped *ItemEdge // where the search ran out of work, if it did
}

// Cursor returns the cursor that goes on after the i-th edge.
func (p ItemPage) Cursor(i int) string { return p.cursorAt(p.Edges[i]) }

// EndCursor returns the cursor of the next page, or "" for an empty last page. It
// lies past the last edge if the search stopped among items that do not match.
func (p ItemPage) EndCursor() string {
	if end := p.end(); end != nil {
		return p.cursorAt(*end)
	}
	return ""
}

func (p ItemPage) end() *ItemEdge {
	if p.stopped != nil || len(p.Edges) == 0 {
		return p.stopped
	}
	return &p.Edges[len(p.Edges)-1]
}

func (p ItemPage) cursorAt(edge ItemEdge) string {
	return cursor{p.kind, p.pin, edge.At, edge.Item}.String()
}

// fill takes up to first+1 edges, the extra one showing that there are more.
func (p *ItemPage) fill(edges []ItemEdge, first int, stopped *ItemEdge) {
	p.Edges, p.HasNext, p.stopped = edges[:min(first, len(edges))], len(edges) > first || stopped != nil, stopped
}

func (c *cursor) position() *storage.Position {
	if c == nil {
		return nil
	}
	return &storage.Position{At: c.number, Item: c.text}
}

// timeBound returns the first stored time that is not before t.
func timeBound(t time.Time) int64 {
	if t.Unix() > lastMillisecond/1000 {
		return lastMillisecond
	}
	return min(max(0, t.Add(time.Millisecond-1).UnixMilli()), lastMillisecond)
}
