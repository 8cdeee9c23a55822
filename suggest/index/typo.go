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

// typoSearch tries some hundreds of spellings, and nearly all its time would go
// to waiting for memory. So it gathers them, and takes a step of each in turn,
// which lets the processor fetch for many at once.
type typoSearch struct {
	*Index
	picks   picks
	pending [128]spelling
	n       int
	fetched uint32 // keeps the compiler from dropping reads that only fill the cache
}

// spelling is a place in the trie, and where in key the rest of the spelling starts.
type spelling struct {
	at          ref
	depth, from uint16
}

// fillWithTypos adds the entries that start with anything one edit away from key.
func (x *Index) fillWithTypos(p *picks, key string) {
	s := typoSearch{Index: x, picks: *p}
	s.picks.fixed = p.n
	s.tryEdits(key)
	s.followPending(key)
	*p = s.picks
}

// tryEdits walks down key, and tries every edit at each character that it reaches.
func (s *typoSearch) tryEdits(key string) {
	for at, depth := s.root, 0; at != nowhere; {
		if at.isLeaf() {
			s.scanLeaf(key, at, depth)
			return
		}
		first, after := cutRune(key[depth:])
		next := depth + len(first)
		s.try(key, at, depth, next) // first was added
		if after == "" {
			return // that covers whatever else could stand here
		}
		second, _ := cutRune(after)
		if to, used := s.descend(at, depth, second+first); used == len(second)+len(first) && to != nowhere {
			s.try(key, to, depth+used, depth+used) // they were swapped
		} else if to != nowhere {
			s.scanLeaf(key, to, depth)
		}
		s.tryAnyCharacter(key, at, depth, next, 0, 0)

		var used int
		if at, used = s.descend(at, depth, first); used == len(first) {
			depth = next // else a leaf began in the middle of first
		}
	}
}

// tryAnyCharacter steps over any one character, which was either dropped before
// key[depth:] or changed into key[depth:next]. Of its width bytes, taken lie
// behind; width is unknown until one does.
func (s *typoSearch) tryAnyCharacter(key string, at ref, depth, next, taken, width int) {
	n := s.node(at)
	stem, edges := n.stem(depth+taken), n.edges()
	if len(stem) > 0 {
		edges = stem[:1]
	}
	for edge, c := range edges {
		child := at
		if len(stem) == 0 {
			child = n.child(edge)
		}
		if taken == 0 {
			width = max(1, bits.LeadingZeros8(^c))
		}
		switch {
		case c == 0:
		case taken+1 == width:
			s.try(key, child, depth+width, depth)
			s.try(key, child, depth+width, next)
		case child.isLeaf():
			s.scanLeaf(key, child, depth)
		default:
			s.tryAnyCharacter(key, child, depth, next, taken+1, width)
		}
	}
}

func (s *typoSearch) try(key string, at ref, depth, from int) {
	if s.n == len(s.pending) {
		s.followPending(key)
	}
	s.pending[s.n] = spelling{at, uint16(depth), uint16(from)}
	s.n++
}

func (s *typoSearch) followPending(key string) {
	for s.n > 0 {
		pending := s.pending[:s.n]
		s.n = 0
		s.fetch(pending)
		for _, sp := range pending {
			switch rest := key[sp.from:]; {
			case sp.at.isLeaf():
				s.collectLeaf(&s.picks, sp.at, int(sp.depth), rest)
			case rest == "":
				s.collectNode(&s.picks, sp.at)
			default:
				if at, used := s.step(sp.at, int(sp.depth), rest); at != nowhere {
					s.pending[s.n] = spelling{at, sp.depth + uint16(used), sp.from + uint16(used)}
					s.n++
				}
			}
		}
	}
}

// fetch reads the first two cache lines of each place.
func (s *typoSearch) fetch(pending []spelling) {
	var sum uint32
	for _, sp := range pending {
		if sp.at.isLeaf() {
			leaf := s.leaf(sp.at)
			sum += leaf[0].next + leaf[min(6, len(leaf)-1)].next
		} else {
			n := s.node(sp.at)
			sum += uint32(n[0] + n[min(64, len(n)-1)])
		}
	}
	s.fetched += sum
}

// scanLeaf compares each entry of a leaf, whose first depth bytes are key's, with key.
func (s *typoSearch) scanLeaf(key string, at ref, depth int) {
	leaf := s.leaf(at)
	for i, e := range leaf {
		if s.fetched += uint32(s.text[int(e.key)+depth]); e.rank&endsLeaf != 0 {
			leaf = leaf[:i+1]
			break
		}
	}
	for _, e := range leaf {
		if e.rank < s.picks.bar && startsNearly(s.text[int(e.key)+depth:], key[depth:]) {
			s.picks.offer(s.Index, e.rank)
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
