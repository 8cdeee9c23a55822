package index

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode"

	"tagwell/names"
)

// Build indexes terms, which come from Ranking.Terms or Decode.
func Build(terms []Term) *Index {
	x := &Index{root: nowhere}
	x.layOut(terms)
	if len(x.entries) > 0 {
		b := trieBuilder{Index: x, spare: make([]entry, len(x.entries))}
		x.root = b.grow(0, len(x.entries), 0)
		x.nodes = bytes.Clone(x.nodes)
	}
	return x
}

// layOut fills text and labels, and entries in rank order.
func (x *Index) layOut(terms []Term) {
	var labels, size int
	for _, t := range terms {
		labels += 1 + len(t.Synonyms)
		size += t.textBytes()
	}
	x.labels = make([]label, 0, labels+1)
	text := make([]byte, 0, size)
	starts := make([]entry, 0, labels)
	var folded []byte
	var words []entry

	add := func(s string, value uint32, flags rank) {
		e := entry{rank: rank(len(x.labels))<<2 | flags, key: uint32(len(text))}
		x.labels = append(x.labels, label{start: e.key, value: value})
		text = append(append(text, s...), 0)
		key := names.Fold(s)
		if key != s {
			e.key = uint32(size + len(folded))
			folded = append(append(folded, key...), 0)
		}
		starts = append(starts, e)
		previous := rune(0)
		for i, r := range key {
			if i > 0 && startsWord(previous, r) {
				words = append(words, entry{rank: e.rank | laterWord, key: e.key + uint32(i)})
			}
			previous = r
		}
	}
	for _, t := range terms {
		term := uint32(len(x.labels))
		add(t.Text, uint32(t.Count), 0)
		for _, synonym := range t.Synonyms {
			add(synonym, term, isSynonym)
		}
		for t.Count > math.MaxUint32 && len(x.huge) < len(x.labels) {
			x.huge = append(x.huge, t.Count)
		}
	}
	x.labels = append(x.labels, label{start: uint32(size)})
	x.text = string(text) + string(folded) + "\x00\x00\x00\x00" // so four bytes follow any key
	x.entries = slices.Concat(starts, words)
}

// startsWord finds "york" in "new york" and "rails" in "ruby-on-rails", but
// not "s" in "women's".
func startsWord(previous, r rune) bool {
	return previous == ' ' || inWord(r) && !inWord(previous) && previous != '\''
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r > unicode.MaxASCII && unicode.IsMark(r)
}

// trieBuilder is a stable radix sort that stops at small groups, so every
// group is in rank order when it becomes a node or a leaf.
type trieBuilder struct {
	*Index
	spare []entry
}

// grow arranges entries[lo:hi], whose keys share their first depth bytes.
func (b *trieBuilder) grow(lo, hi, depth int) ref {
	if hi-lo <= leafSize {
		return b.addLeaf(lo, hi, depth)
	}
	group := b.entries[lo:hi]
	var sizes [256]int
	from := depth
	for ; ; depth++ {
		for i := range group {
			c := b.text[int(group[i].key)+depth]
			group[i].next = uint32(c)
			sizes[c]++
		}
		first := group[0].next
		if first == 0 || sizes[first] < len(group) {
			break
		}
		sizes[first] = 0
	}
	slot, at := b.addNode(group, from, depth, &sizes)

	var ends [256]int
	for c := 1; c < len(ends); c++ {
		ends[c] = ends[c-1] + sizes[c-1]
	}
	for _, e := range group {
		b.spare[ends[e.next]] = e
		ends[e.next]++
	}
	copy(group, b.spare)

	for c, size := range &sizes {
		if size == 0 {
			continue
		}
		var child ref
		if c == 0 {
			child = b.addLeaf(lo, lo+size, depth+1)
		} else {
			child = b.grow(lo, lo+size, depth+1)
		}
		binary.LittleEndian.PutUint32(b.nodes[slot:], uint32(child))
		lo, slot = lo+size, slot+4
	}
	return at
}

// addNode leaves the refs of the node's edges, from slot on, to its caller.
func (b *trieBuilder) addNode(group []entry, from, depth int, sizes *[256]int) (slot int, at ref) {
	best := newPicks(topSize)
	for i := 0; i < len(group) && !best.full(); i++ {
		best.offer(b.Index, group[i].rank)
	}
	for i := range topSize {
		r := noRank
		if i < best.n {
			r = best.ranks[i]
		}
		b.nodes = binary.LittleEndian.AppendUint32(b.nodes, uint32(r))
	}

	at = ref(len(b.nodes))
	b.nodes = binary.LittleEndian.AppendUint16(b.nodes, uint16(depth))
	b.nodes = binary.LittleEndian.AppendUint16(b.nodes, uint16(depth-from))
	b.nodes = append(b.nodes, 0)
	b.nodes = append(b.nodes, b.text[group[0].key:][from:depth]...)
	for c, size := range sizes {
		if size > 0 {
			b.nodes = append(b.nodes, byte(c))
			b.nodes[at+nodeHeader-1]++
		}
	}
	slot = len(b.nodes)
	b.nodes = append(b.nodes, make([]byte, 4*len(b.node(at).edges()))...)
	return slot, at
}

func (b *trieBuilder) addLeaf(lo, hi, depth int) ref {
	for i := lo; i < hi; i++ {
		e := &b.entries[i]
		e.next, _ = firstFour(b.text[int(e.key)+depth:])
	}
	b.entries[hi-1].rank |= endsLeaf
	return ref(lo) | leafBit
}
