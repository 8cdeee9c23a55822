package index

import (
	"math/bits"
	"strings"
	"unicode/utf8"
)

// Shorter text is one edit away from too much to be of use.
const minTypoLength = 4

func allowsTypo(typed string) bool {
	return utf8.RuneCountInString(strings.TrimSuffix(typed, " ")) >= minTypoLength
}

// collectTypos offers the entries that start with anything one edit away from
// key. It walks down key, and tries every edit at each character it reaches.
func (x *Index) collectTypos(p *picks, key string) {
	at := x.root
	for depth := 0; at != nowhere; {
		rest := key[depth:]
		if at.isLeaf() {
			x.collectNear(p, at, depth, rest)
			return
		}
		first, after := cutRune(rest)
		x.collect(p, at, depth, after) // first was added
		if after == "" {
			return // whatever else could stand here has just been offered
		}
		x.collectSwapped(p, at, depth, rest)
		x.collectAfterAny(p, at, depth, 0, 0, rest, after)
		var used int
		if at, used = x.descend(at, depth, first); used == len(first) {
			depth += used // else a leaf began in the middle of first
		}
	}
}

func (x *Index) collectSwapped(p *picks, at ref, depth int, rest string) {
	first, after := cutRune(rest)
	second, tail := cutRune(after)
	at, used := x.descend(at, depth, second+first)
	switch {
	case at == nowhere:
	case used == len(second)+len(first):
		x.collect(p, at, depth+used, tail)
	default:
		x.collectNear(p, at, depth, rest)
	}
}

// collectAfterAny steps over any one character, which either was dropped
// before rest or was changed into the one that after leaves out. Of its width
// bytes, taken lie behind; width is unknown until one is.
func (x *Index) collectAfterAny(p *picks, at ref, depth, taken, width int, rest, after string) {
	n := x.node(at)
	here := depth + taken
	branches := here == n.depth()
	edges := n.edges()
	if !branches {
		edges = []byte{x.text[n.key()+here]}
	}
	for edge, c := range edges {
		child := at
		if branches {
			child = n.child(edge)
		}
		if taken == 0 {
			width = max(1, bits.LeadingZeros8(^c))
		}
		switch {
		case c == 0:
		case taken+1 == width:
			x.collect(p, child, here+1, rest)
			x.collect(p, child, here+1, after)
		case child.isLeaf():
			x.collectNear(p, child, depth, rest)
		default:
			x.collectAfterAny(p, child, depth, taken+1, width, rest, after)
		}
	}
}

// collectNear compares each key of a leaf, from depth on, with rest.
func (x *Index) collectNear(p *picks, at ref, depth int, rest string) {
	for _, e := range x.leaf(at) {
		if e.rank >= p.bar {
			return
		}
		if startsNearly(x.text[int(e.key)+depth:], rest) {
			p.offer(x, e.rank)
		}
		if e.rank&endsLeaf != 0 {
			return
		}
	}
}

// startsNearly reports whether key, which ends at a NUL, starts with typed
// after at most one edit.
func startsNearly(key, typed string) bool {
	same := 0
	for same < len(typed) && key[same] == typed[same] {
		same++
	}
	if same == len(typed) {
		return true
	}
	for !utf8.RuneStart(typed[same]) {
		same--
	}
	key, typed = key[same:], typed[same:]
	meant, keyAfter := cutRune(key)
	first, after := cutRune(typed)
	switch {
	case strings.HasPrefix(key, after): // added
		return true
	case key[0] == 0:
		return false
	case strings.HasPrefix(keyAfter, after), strings.HasPrefix(keyAfter, typed): // changed, dropped
		return true
	}
	tail, swapped := strings.CutPrefix(after, meant)
	return swapped && strings.HasPrefix(keyAfter, first) && strings.HasPrefix(keyAfter[len(first):], tail)
}

func cutRune(s string) (first, after string) {
	_, width := utf8.DecodeRuneInString(s)
	return s[:width], s[width:]
}
