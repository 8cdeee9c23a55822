package index

import (
	"cmp"
	"slices"
	"strings"
)

// An index keeps the most used terms that fit under both caps.
const (
	MaxTerms     = 6_000_000
	MaxTextBytes = 256 << 20
)

// Term is one thing to suggest. Its texts are clean and not empty.
type Term struct {
	Text     string
	Count    int64
	Synonyms []string
}

// textBytes counts a terminator after each text.
func (t Term) textBytes() int {
	size := len(t.Text) + 1
	for _, synonym := range t.Synonyms {
		size += len(synonym) + 1
	}
	return size
}

func byRank(a, b Term) int {
	if a.Count != b.Count {
		return cmp.Compare(b.Count, a.Count)
	}
	return strings.Compare(a.Text, b.Text)
}

// Ranking gathers distinct terms in any order, in bounded memory.
// The zero value is empty, and keeps as many as an index can hold.
type Ranking struct {
	terms []Term
	bytes int
}

// Add offers a term, and takes over its Synonyms.
func (r *Ranking) Add(t Term) {
	slices.Sort(t.Synonyms)
	r.terms = append(r.terms, t)
	r.bytes += t.textBytes()
	if len(r.terms) > MaxTerms*3/2 || r.bytes > MaxTextBytes*3/2 {
		r.keep(MaxTerms, MaxTextBytes)
	}
}

// Terms returns the terms that were kept: most used first, ties by text.
func (r *Ranking) Terms() []Term {
	r.keep(MaxTerms, MaxTextBytes)
	return r.terms
}

func (r *Ranking) keep(terms, bytes int) {
	slices.SortFunc(r.terms, byRank)
	for len(r.terms) > terms || r.bytes > bytes {
		last := len(r.terms) - 1
		r.bytes -= r.terms[last].textBytes()
		r.terms[last] = Term{}
		r.terms = r.terms[:last]
	}
}
