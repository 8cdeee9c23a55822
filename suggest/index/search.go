package index

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"tagwell/names"
)

// MaxMatches is the most that one search returns.
const MaxMatches = 20

// Match is one suggestion.
type Match struct {
	Text           string
	Count          int64
	MatchedSynonym string // set when the prefix matched this, and not Text as well
}

// Search appends the best matches for a clean prefix to dst, each term once,
// up to limit (1 to MaxMatches). Terms or synonyms that start with the prefix
// come first, then those with a later word that does, then the same two kinds
// with one typo. Within each kind the most used come first, ties by text.
func (x *Index) Search(dst []Match, prefix string, limit int) []Match {
	key := names.Fold(prefix)
	p := newPicks(limit)
	x.collect(&p, x.root, 0, key)
	if !p.full() && allowsTypo(prefix) && allowsTypo(key) {
		x.fillWithTypos(&p, key)
	}
	return x.appendMatches(dst, &p)
}

func (x *Index) appendMatches(dst []Match, p *picks) []Match {
	from := len(dst)
	dst = slices.Grow(dst, p.n)[:from+p.n]
	for i, term := range p.terms[:p.n] {
		m := &dst[from+i]
		m.Text, m.Count, m.MatchedSynonym = x.labelText(term), x.count(term), ""
		if r := p.ranks[i]; r&isSynonym != 0 {
			m.MatchedSynonym = x.labelText(r.label())
		}
	}
	return dst
}

// step follows rest, which is not empty, through one node from a place that
// lies depth bytes into the trie. It returns where it got, which may be nowhere,
// and how many bytes of rest it used.
func (x *Index) step(at ref, depth int, rest string) (ref, int) {
	n := x.node(at)
	stem := n.stem(depth)
	for i, c := range stem {
		if rest[i] != c {
			return nowhere, 0
		}
		if i+1 == len(rest) {
			return at, len(rest)
		}
	}
	edge := bytes.IndexByte(n.edges(), rest[len(stem)])
	if edge < 0 {
		return nowhere, 0
	}
	return n.child(edge), len(stem) + 1
}

// descend steps to the node where rest ends, to a leaf, or to nowhere.
func (x *Index) descend(at ref, depth int, rest string) (_ ref, used int) {
	for !at.isLeaf() && used < len(rest) {
		var taken int
		at, taken = x.step(at, depth+used, rest[used:])
		used += taken
	}
	return at, used
}

// collect offers the entries that go on with rest from the given place.
func (x *Index) collect(p *picks, at ref, depth int, rest string) {
	at, used := x.descend(at, depth, rest)
	switch {
	case at == nowhere:
	case at.isLeaf():
		x.collectLeaf(p, at, depth+used, rest[used:])
	default:
		x.collectNode(p, at)
	}
}

func (x *Index) collectLeaf(p *picks, at ref, depth int, rest string) {
	want, mask := firstFour(rest)
	for _, e := range x.leaf(at) {
		if e.next&mask == want {
			if e.rank >= p.bar {
				return
			}
			if len(rest) <= 4 || strings.HasPrefix(x.text[int(e.key)+depth:], rest) {
				p.offer(x, e.rank)
			}
		}
		if e.rank&endsLeaf != 0 {
			return
		}
	}
}

// collectNode looks below the node only when its own best are not enough:
// more are wanted, or some are hidden.
func (x *Index) collectNode(p *picks, at ref) {
	top := x.nodes[at-4*topSize : at]
	whole := true
	var r rank
	for i := range topSize {
		if r = rank(binary.LittleEndian.Uint32(top[4*i:])); r >= p.bar {
			break
		}
		if !p.offer(x, r) {
			whole = false
		}
	}
	if whole && r >= p.bar {
		return
	}
	n := x.node(at)
	for edge := range n.edges() {
		x.collect(p, n.child(edge), 0, "")
	}
}

// firstFour packs up to four bytes of s, and returns the mask that covers them.
func firstFour(s string) (packed, mask uint32) {
	if len(s) >= 4 {
		return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24, math.MaxUint32
	}
	for i := range len(s) {
		packed |= uint32(s[i]) << (8 * i)
	}
	return packed, 1<<(8*len(s)) - 1
}
