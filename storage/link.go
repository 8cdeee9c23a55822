package storage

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

// Before reports whether p comes first in a list read oldest first.
func (p Position) Before(q Position) bool {
	return p.At < q.At || p.At == q.At && p.Item < q.Item
}

// Named is one link as its item holds it.
type Named struct {
	Name string
	At   int64 // Unix milliseconds
}
