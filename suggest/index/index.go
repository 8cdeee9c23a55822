// Package index answers "what are the most used terms that match this prefix?"
// from immutable memory that holds no pointers for the collector to follow.
//
// A label is a term's text or one of its synonyms. Labels are numbered in rank
// order, so the best matches are those with the lowest numbers. A label has one
// entry for the start of its folded text, and one for each later word.
//
// The entries hang in a burst trie. A prefix that many entries share is a node,
// which knows its ten best. The rest lie in small leaves, best first, each
// beside the next four bytes of its key, so a search seldom reads any text.
package index

import (
	"encoding/binary"
	"math"
	"strings"
	"unsafe"

	"tagwell/names"
)

// Index is safe for concurrent use.
type Index struct {
	text    string  // the labels, then the folded forms that differ; each ends in NUL
	labels  []label // and one more, where the last ends
	huge    []int64 // the counts of the first labels, while they exceed 32 bits
	entries []entry // leaf after leaf
	nodes   []byte
	root    ref
	hidden  []uint64 // a bit for each label; nil when none is hidden
}

type label struct {
	start uint32 // in text
	value uint32 // a term's count, or the label of a synonym's term
}

type entry struct {
	next uint32 // the four bytes of the key that follow its leaf's prefix
	rank rank
	key  uint32 // where the key starts in text
}

// rank orders entries, lowest first: from the top, the laterWord bit, the
// label's number, and two flags that never decide the order.
type rank uint32

const (
	laterWord rank = 1 << 31
	isSynonym rank = 1 << 1
	endsLeaf  rank = 1
	noRank    rank = math.MaxUint32
)

func (r rank) label() uint32 { return uint32(r&^laterWord) >> 2 }

// ref points to a node in nodes or, with leafBit, to a leaf's first entry.
type ref uint32

const (
	leafBit ref = 1 << 31
	nowhere ref = math.MaxUint32
)

func (r ref) isLeaf() bool { return r&leafBit != 0 }

// node is the bytes from a node's ref on:
//
//	2 bytes     its depth: how many bytes all its keys share
//	2 bytes     s, the length of its stem
//	1 byte      n, the number of its edges (UTF-8 leaves some bytes unused)
//	s bytes     its stem: the shared bytes after the edge that leads to it
//	n bytes     the byte on each edge
//	4n bytes    the ref behind each edge
//
// Before the ref stand the best ranks of its first topSize terms, 4 bytes each.
type node []byte

const (
	nodeHeader = 5
	topSize    = 10
	leafSize   = 48 // only a leaf of equal keys has more entries
)

func (n node) stemEnd() int { return nodeHeader + int(binary.LittleEndian.Uint16(n[2:])) }

// stem returns what is left of the stem at a depth.
func (n node) stem(depth int) []byte {
	return n[n.stemEnd()-int(binary.LittleEndian.Uint16(n))+depth : n.stemEnd()]
}

func (n node) edges() []byte { return n[n.stemEnd():][:n[4]] }

func (n node) child(edge int) ref {
	return ref(binary.LittleEndian.Uint32(n[n.stemEnd()+int(n[4])+4*edge:]))
}

func (x *Index) node(r ref) node { return x.nodes[r:] }

// leaf returns the entries from r on; endsLeaf marks the last that belongs to it.
func (x *Index) leaf(r ref) []entry { return x.entries[r&^leafBit:] }

func (x *Index) labelText(label uint32) string {
	return x.text[x.labels[label].start : x.labels[label+1].start-1]
}

func (x *Index) termOf(r rank) uint32 {
	if r&isSynonym != 0 {
		return x.labels[r.label()].value
	}
	return r.label()
}

func (x *Index) count(term uint32) int64 {
	if int(term) < len(x.huge) {
		return x.huge[term]
	}
	return int64(x.labels[term].value)
}

// Bytes returns how much memory the index takes.
func (x *Index) Bytes() int {
	return len(x.text) + cap(x.nodes) + 8*(cap(x.huge)+cap(x.hidden)) +
		cap(x.labels)*int(unsafe.Sizeof(label{})) + cap(x.entries)*int(unsafe.Sizeof(entry{}))
}

// Without returns an index that shares x's memory and hides exactly the given
// clean texts. A hidden synonym no longer leads to its term, which stays.
func (x *Index) Without(texts []string) *Index {
	view := *x
	view.hidden = nil
	for _, text := range texts {
		if label, found := x.find(text); found {
			if view.hidden == nil {
				view.hidden = make([]uint64, len(x.labels)/64+1)
			}
			view.hidden[label/64] |= 1 << (label % 64)
		}
	}
	return &view
}

func (x *Index) hides(label uint32) bool { return x.hidden[label/64]&(1<<(label%64)) != 0 }

func (x *Index) find(text string) (label uint32, found bool) {
	key := names.Fold(text) + "\x00"
	at, _ := x.descend(x.root, 0, key)
	if at == nowhere || !at.isLeaf() {
		return 0, false
	}
	for _, e := range x.leaf(at) {
		if e.rank&laterWord != 0 {
			break
		}
		if strings.HasPrefix(x.text[e.key:], key) && x.labelText(e.rank.label()) == text {
			return e.rank.label(), true
		}
		if e.rank&endsLeaf != 0 {
			break
		}
	}
	return 0, false
}
