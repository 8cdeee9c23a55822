package index

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// Letters about as often as English has them.
const (
	consonants = "ttttttnnnnnsssssrrrrhhhllldddccmmppffgwybvkxjqz"
	vowels     = "eeeeeaaaoooiiiu"
)

// distinctTerms gives n made-up texts counts that fall off as Zipf's law says.
func distinctTerms(n int, text func() string) []Term {
	var ranking Ranking
	for taken := make(map[string]bool, n); len(taken) < n; {
		if next := text(); !taken[next] {
			taken[next] = true
			ranking.Add(term(next, int64(5+n/len(taken))))
		}
	}
	return ranking.Terms()
}

// pastSearches are one to four words, of which a few are very common.
func pastSearches(n int) []Term {
	r := rand.New(rand.NewPCG(1, 1))
	words := make([]string, 10+n/20)
	for i := range words {
		word := make([]byte, 3+r.IntN(7))
		for j := range word {
			from := []string{consonants, vowels, consonants, consonants + vowels, vowels}[j%5]
			word[j] = from[r.IntN(len(from))]
		}
		words[i] = string(word)
	}
	zipf := rand.NewZipf(r, 1.05, 10, uint64(len(words)-1))
	return distinctTerms(n, func() string {
		search := words[zipf.Uint64()]
		for range r.IntN(4) {
			search += " " + words[zipf.Uint64()]
		}
		return search
	})
}

// randomLetters are the hardest case for typos and for bytes per entry: every
// edit near the root leads somewhere, and no later word shares a term's cost.
func randomLetters(n int) []Term {
	r := rand.New(rand.NewPCG(2, 2))
	return distinctTerms(n, func() string {
		word := make([]byte, 5+r.IntN(12))
		for j := range word {
			word[j] = byte('a' + r.IntN(26))
		}
		return string(word)
	})
}

// stopwatch times one kind of lookup, each time on prefixes that it has not just seen.
type stopwatch struct {
	prefixes []string
	lookUp   func(prefix string) int
	rounds   []time.Duration
	sink     int
}

const (
	roundSize   = 5000
	prefixCount = 100 * roundSize
)

func (s *stopwatch) round() {
	from := len(s.rounds) * roundSize % prefixCount
	start := time.Now()
	for _, prefix := range s.prefixes[from : from+roundSize] {
		s.sink += s.lookUp(prefix)
	}
	s.rounds = append(s.rounds, time.Since(start))
}

// nanos is the median cost of one lookup.
func (s *stopwatch) nanos() float64 {
	slices.Sort(s.rounds)
	return float64(s.rounds[len(s.rounds)/2]) / roundSize
}

// BenchmarkIndex takes turns between the lookups that it compares. "top10" is
// the prefix search alone; "keystroke" also fills empty places with typo matches
// and allocates its result; "typo" is a keystroke that does hold a typo.
func BenchmarkIndex(b *testing.B) {
	size := MaxTerms
	if testing.Short() {
		size = 100_000
	}
	b.Run("searches", func(b *testing.B) { benchmarkIndex(b, pastSearches(size)) })
	b.Run("random", func(b *testing.B) { benchmarkIndex(b, randomLetters(size)) })
}

func benchmarkIndex(b *testing.B, terms []Term) {
	start := time.Now()
	x := Build(terms)
	built := time.Since(start)

	sorted, textBytes := make([]string, len(terms)), 0
	for i, t := range terms {
		sorted[i] = t.Text
		textBytes += len(t.Text)
	}
	slices.Sort(sorted)

	r := rand.New(rand.NewPCG(3, 3))
	prefixes := func(cut func(text string) string) []string {
		out := make([]string, prefixCount)
		for i := range out {
			out[i] = strings.Clone(cut(sorted[r.IntN(len(sorted))]))
		}
		return out
	}
	anyLength := func(text string) string { return randomPrefix(r, text) }
	mistyped := func(text string) string {
		for {
			if typed := withTypo(r, randomPrefix(r, text+"s"), []rune(consonants+vowels)); allowsTypo(typed) {
				return typed
			}
		}
	}
	dst := make([]Match, 0, 10)
	topTen := func(prefix string) int {
		p := newPicks(10)
		x.collect(&p, x.root, 0, prefix)
		return len(x.appendMatches(dst, &p))
	}
	search := func(prefix string) int { return len(x.Search(nil, prefix, 10)) }

	binary := &stopwatch{prefixes: prefixes(anyLength), lookUp: func(prefix string) int {
		at, _ := slices.BinarySearch(sorted, prefix)
		return at
	}}
	top := &stopwatch{prefixes: prefixes(anyLength), lookUp: topTen}
	short := &stopwatch{prefixes: prefixes(func(text string) string { return text[:1] }), lookUp: topTen}
	long := &stopwatch{prefixes: prefixes(func(text string) string { return text[:min(len(text), 12)] }), lookUp: topTen}
	keystroke := &stopwatch{prefixes: prefixes(anyLength), lookUp: search}
	typo := &stopwatch{prefixes: prefixes(mistyped), lookUp: search}
	for b.Loop() {
		for _, s := range []*stopwatch{binary, top, short, long, keystroke, typo} {
			s.round()
		}
	}

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(binary.nanos(), "ns/binary-search")
	b.ReportMetric(top.nanos(), "ns/top10")
	b.ReportMetric(keystroke.nanos(), "ns/keystroke")
	b.ReportMetric(top.nanos()/binary.nanos(), "top10/binary-search")
	b.ReportMetric(short.nanos()/long.nanos(), "one-letter/long")
	b.ReportMetric(typo.nanos()/top.nanos(), "typo/top10")
	b.ReportMetric(float64(x.Bytes()-textBytes)/float64(len(x.entries)), "B/entry")
	b.ReportMetric(float64(x.Bytes())/float64(len(terms)), "B/term-with-text")
	b.ReportMetric(built.Seconds(), "s/build")
}
