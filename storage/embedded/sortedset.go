package embedded

import (
	"slices"
	"sort"

	"github.com/tidwall/btree"
)

// flatMembers is the size up to which a sorted set is one slice. It is above
// the size of a shard, so nearly every set stays flat.
const flatMembers = 256

type entry struct {
	score  float64
	member string
}

func (e entry) before(other entry) bool {
	return e.score < other.score || e.score == other.score && e.member < other.member
}

// sortedSet keeps its entries in order. A nil *sortedSet reads as empty.
type sortedSet struct {
	flat []entry
	big  *bigSet // takes over from flat
}

type bigSet struct {
	order  *btree.BTreeG[entry]
	scores map[string]float64
}

func (s *sortedSet) len() int {
	switch {
	case s == nil:
		return 0
	case s.big != nil:
		return len(s.big.scores)
	}
	return len(s.flat)
}

func (s *sortedSet) at(rank int) entry {
	if s.big != nil {
		e, _ := s.big.order.GetAt(rank)
		return e
	}
	return s.flat[rank]
}

// search returns the first rank whose entry is past, or len if there is none.
func (s *sortedSet) search(past func(entry) bool) int {
	return sort.Search(s.len(), func(rank int) bool { return past(s.at(rank)) })
}

func (s *sortedSet) rank(e entry) int {
	return s.search(func(other entry) bool { return !other.before(e) })
}

// slice returns a copy of the entries from one rank up to another.
func (s *sortedSet) slice(from, to int) []entry {
	if from >= to {
		return nil
	}
	if s.big == nil {
		return slices.Clone(s.flat[from:to])
	}
	entries := make([]entry, 0, to-from)
	s.big.order.Ascend(s.at(from), func(e entry) bool {
		entries = append(entries, e)
		return len(entries) < to-from
	})
	return entries
}

func (s *sortedSet) score(member string) (float64, bool) {
	if s == nil {
		return 0, false
	}
	if s.big != nil {
		score, ok := s.big.scores[member]
		return score, ok
	}
	for _, e := range s.flat {
		if e.member == member {
			return e.score, true
		}
	}
	return 0, false
}

// insert takes an entry whose member is not in the set.
func (s *sortedSet) insert(e entry) {
	if s.big == nil && len(s.flat) < flatMembers {
		s.flat = slices.Insert(s.flat, s.rank(e), e)
		return
	}
	if s.big == nil {
		s.big = &bigSet{btree.NewBTreeGOptions(entry.before, btree.Options{NoLocks: true}), map[string]float64{}}
		for _, old := range s.flat {
			s.insert(old)
		}
		s.flat = nil
	}
	s.big.order.Set(e)
	s.big.scores[e.member] = e.score
}

// remove takes an entry that is in the set.
func (s *sortedSet) remove(e entry) {
	if s.big != nil {
		s.big.order.Delete(e)
		delete(s.big.scores, e.member)
		return
	}
	rank := s.rank(e)
	s.flat = slices.Delete(s.flat, rank, rank+1)
}
