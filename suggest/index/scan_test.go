package index

import (
	"cmp"
	"slices"
	"strings"

	"tagwell/names"
)

// scanner is the model that the index is held against: it looks at every key.
type scanner struct {
	terms []Term
	keys  []scanKey // best first
}

type scanKey struct {
	text    string
	runes   []rune
	later   int
	term    int
	synonym string
}

func newScanner(terms []Term, hidden ...string) *scanner {
	s := &scanner{terms: terms}
	for i, t := range terms {
		for j, text := range append([]string{t.Text}, t.Synonyms...) {
			if slices.Contains(hidden, t.Text) || slices.Contains(hidden, text) {
				continue
			}
			runes := []rune(names.Fold(text))
			for at := range max(1, len(runes)) {
				if at > 0 && !startsWord(runes[at-1], runes[at]) {
					continue
				}
				key := scanKey{text: string(runes[at:]), runes: runes[at:], later: min(at, 1), term: i}
				if j > 0 {
					key.synonym = text
				}
				s.keys = append(s.keys, key)
			}
		}
	}
	slices.SortStableFunc(s.keys, func(a, b scanKey) int { return cmp.Compare(a.later, b.later) })
	return s
}

// take adds the terms of the keys that match, up to limit.
func (s *scanner) take(found []Match, keys []scanKey, limit int, matches func(*scanKey) bool) []Match {
	for i := 0; i < len(keys) && len(found) < limit; i++ {
		if key := &keys[i]; matches(key) {
			t := s.terms[key.term]
			if !slices.ContainsFunc(found, func(m Match) bool { return m.Text == t.Text }) {
				found = append(found, Match{Text: t.Text, Count: t.Count, MatchedSynonym: key.synonym})
			}
		}
	}
	return found
}

func (s *scanner) search(prefix string, limit int) []Match {
	folded := names.Fold(prefix)
	found := s.take(nil, s.keys, limit, func(k *scanKey) bool { return strings.HasPrefix(k.text, folded) })
	if !allowsTypo(prefix) || !allowsTypo(folded) {
		return found
	}
	typed := []rune(folded)
	return s.take(found, s.keys, limit, func(k *scanKey) bool { return withinOneEdit(k.runes, typed) })
}

// withinOneEdit tries each kind of edit at each place.
func withinOneEdit(key, typed []rune) bool {
	starts := func(at int, want []rune) bool {
		return at+len(want) <= len(key) && slices.Equal(key[at:at+len(want)], want)
	}
	for i := 0; i < len(typed) && starts(0, typed[:i]); i++ {
		added, changed, dropped := starts(i, typed[i+1:]), starts(i+1, typed[i+1:]), starts(i+1, typed[i:])
		swapped := i+1 < len(typed) && starts(i, []rune{typed[i+1], typed[i]}) && starts(i+2, typed[i+2:])
		if added || changed || dropped || swapped {
			return true
		}
	}
	return false
}

// eachPrefix calls fn with every distinct prefix of the keys and the keys that
// start with it, still best first. Each scan starts from the last one's result.
func eachPrefix(keys []scanKey, prefix []rune, fn func(prefix string, keys []scanKey)) {
	fn(string(prefix), keys)
	longer := map[rune][]scanKey{}
	for _, key := range keys {
		if len(key.runes) > len(prefix) {
			longer[key.runes[len(prefix)]] = append(longer[key.runes[len(prefix)]], key)
		}
	}
	for r, keys := range longer {
		eachPrefix(keys, append(prefix, r), fn)
	}
}
