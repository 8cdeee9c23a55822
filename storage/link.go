package storage

import (
	"cmp"
	"strings"
)

// Relation is one kind of link from items to names.
type Relation string

// The two relations of the link engine.
const (
	Tags  Relation = "t"
	Users Relation = "u"
)

// Position is a link's place in a name's list: by time, then by item id.
type Position struct {
	At   int64 // Unix milliseconds
	Item string
}

// Compare orders two positions as a reader meets them.
func (p Position) Compare(q Position, oldestFirst bool) int {
	order := cmp.Compare(p.At, q.At)
	if order == 0 {
		order = strings.Compare(p.Item, q.Item)
	}
	if oldestFirst {
		return order
	}
	return -order
}

// Named is one link as its item holds it.
type Named struct {
	Name string
	At   int64 // Unix milliseconds
}
