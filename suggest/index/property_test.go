package index

import (
	"encoding/csv"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/names"
)

// A small alphabet makes long shared prefixes and many near misses. Its
// characters take one to four bytes, and some share their first.
var alphabet = []rune("aaaabbbbcé ß-жз猫犬😀😁")

func randomName(r *rand.Rand) string {
	for {
		runes := make([]rune, 1+r.IntN(9))
		for i := range runes {
			runes[i] = alphabet[r.IntN(len(alphabet))]
		}
		stem := []string{"", "", "", "abc жз猫 ", "犬"}[r.IntN(5)]
		ending := []string{"", "", "", " cab"}[r.IntN(4)]
		if name, err := names.Tag(stem + string(runes) + ending); err == nil {
			return name
		}
	}
}

func withTypo(r *rand.Rand, text string, letters []rune) string {
	runes := []rune(text)
	if len(runes) < 2 {
		return text
	}
	i, letter := r.IntN(len(runes)-1), letters[r.IntN(len(letters))]
	switch r.IntN(4) {
	case 0:
		runes = slices.Insert(runes, i, letter)
	case 1:
		runes = slices.Delete(runes, i, i+1)
	case 2:
		runes[i] = letter
	default:
		runes[i], runes[i+1] = runes[i+1], runes[i]
	}
	return string(runes)
}

func randomPrefix(r *rand.Rand, text string) string {
	runes := []rune(text)
	return string(runes[:1+r.IntN(len(runes))])
}

func requireSame(t *testing.T, want, got []Match, prefix string) {
	t.Helper()
	if !slices.Equal(want, got) {
		require.Equal(t, want, got, "prefix %q", prefix)
	}
}

// requireEveryPrefix checks the real matches of every prefix of every key.
func requireEveryPrefix(t *testing.T, x *Index, s *scanner) {
	t.Helper()
	eachPrefix(s.keys, nil, func(prefix string, keys []scanKey) {
		p := newPicks(10)
		x.collect(&p, x.root, 0, prefix)
		requireSame(t, s.take(nil, keys, 10, func(*scanKey) bool { return true }), x.appendMatches(nil, &p), prefix)
	})
}

func TestGeneratedNamesAgreeWithAScan(t *testing.T) {
	for seed, size := range []int{1, 30, 200, 1500, 3000} {
		r := rand.New(rand.NewPCG(uint64(seed), 4))
		var terms []Term
		var labels []string
		for taken := map[string]bool{}; len(terms) < size; {
			name := randomName(r)
			if taken[name] {
				continue
			}
			taken[name], labels = true, append(labels, name)
			if len(terms) > 0 && r.IntN(4) == 0 {
				owner := &terms[r.IntN(min(len(terms), 1+r.IntN(40)))]
				owner.Synonyms = append(owner.Synonyms, name)
			} else {
				terms = append(terms, term(name, 1+r.Int64N(int64(1+size/(1+len(terms))))))
			}
		}
		terms = ranked(terms...)
		for _, every := range []int{0, 3} {
			var hidden []string
			for i := 0; every > 0 && i < min(len(labels), 300); i += every {
				hidden = append(hidden, labels[i])
			}
			x, s := Build(terms).Without(hidden), newScanner(terms, hidden...)
			requireEveryPrefix(t, x, s)
			for range 300 {
				prefix, limit := randomPrefix(r, labels[r.IntN(len(labels))]), 1+r.IntN(MaxMatches)
				if r.IntN(2) == 0 {
					prefix = withTypo(r, prefix, alphabet)
				}
				requireSame(t, s.search(prefix, limit), x.Search(nil, prefix, limit), prefix)
			}
		}
	}
}

// sharedTerms reads real tag names; without a count column, counts are made up.
func sharedTerms(t *testing.T, file string, countColumn int) []Term {
	t.Helper()
	f, err := os.Open("../../../shared/data/" + file)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the shared data folder is absent")
	}
	require.NoError(t, err)
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	require.NoError(t, err)

	counts := map[string]int64{}
	for i, row := range rows[1:] {
		count := int64(1 + i*7919%100)
		if countColumn > 0 {
			count, err = strconv.ParseInt(row[countColumn], 10, 64)
			require.NoError(t, err)
		}
		if name, err := names.Tag(row[1]); err == nil {
			counts[name] += count
		}
	}
	var r Ranking
	for name, count := range counts {
		r.Add(term(name, count))
	}
	require.Greater(t, len(counts), 28_000)
	return r.Terms()
}

func TestRealNamesAgreeWithAScan(t *testing.T) {
	for file, countColumn := range map[string]int{"so-tags.csv": 2, "goodbooks-tags.csv": 0} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			terms := sharedTerms(t, file, countColumn)
			x, s := Build(terms), newScanner(terms)
			requireEveryPrefix(t, x, s)

			r := rand.New(rand.NewPCG(5, 5))
			for range 100 {
				prefix := withTypo(r, randomPrefix(r, terms[r.IntN(len(terms))].Text), []rune("aeinst-"))
				requireSame(t, s.search(prefix, 10), x.Search(nil, prefix, 10), prefix)
			}
		})
	}
}

func TestStackOverflowTagsRankAsKnown(t *testing.T) {
	x := Build(sharedTerms(t, "so-tags.csv", 2))
	require.Equal(t, strings.Fields("javascript java javafx java-8 jar"), texts(x.Search(nil, "ja", 5)))
}
