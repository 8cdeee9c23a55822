package index

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/names"
)

func ranked(terms ...Term) []Term {
	var r Ranking
	for _, t := range terms {
		r.Add(t)
	}
	return r.Terms()
}

func term(text string, count int64, synonyms ...string) Term {
	return Term{Text: text, Count: count, Synonyms: synonyms}
}

func texts(matches []Match) []string {
	var out []string
	for _, m := range matches {
		out = append(out, m.Text)
	}
	return out
}

func TestMatchesAsPeopleExpect(t *testing.T) {
	x := Build(ranked(
		term("javascript", 100_000, "js", "ecmascript"), term("java", 60_000), term("japan", 12_000),
		term("jasmine", 4000), term("jazz", 3000), term("jakarta", 900), term("javscript", 2),
		term("color", 50, "colour"), term("cart", 2), term("card", 900),
		term("new york", 800), term("yorkshire", 3), term("ruby-on-rails", 7), term("women's", 7),
		term("fußball", 5), term("café", 5), term("κοσμος", 5), term("москва", 5),
	))
	for typed, want := range map[string][]string{
		"":        {"javascript", "java", "japan", "jasmine", "jazz"},
		"ja":      {"javascript", "java", "japan", "jasmine", "jazz"},
		"col":     {"color"},
		"cart":    {"cart", "card"},
		"york":    {"yorkshire", "new york"},
		"rails":   {"ruby-on-rails"},
		"s":       nil,
		"FUSS":    {"fußball"},
		"cafe":    {"café"},
		"ΚΟΣ":     {"κοσμος"},
		"javs":    {"javscript", "javascript", "java", "jasmine"},
		"jassmin": {"jasmine"},
		"jsmin":   {"jasmine"},
		"hasmin":  {"jasmine"},
		"ajsmin":  {"jasmine"},
		"мсоква":  {"москва"},
		"hasmen":  nil,
		"jzz":     nil,
	} {
		prefix, err := names.Prefix(typed)
		require.NoError(t, err)
		require.Equal(t, want, texts(x.Search(nil, prefix, 5)), "typed %q", typed)
	}
}

func TestSynonymIsNamedOnlyWhenItIsTheReason(t *testing.T) {
	x := Build(ranked(term("javascript", 9, "js")))
	require.Equal(t, []Match{{Text: "javascript", Count: 9, MatchedSynonym: "js"}}, x.Search(nil, "js", 5))
	require.Equal(t, []Match{{Text: "javascript", Count: 9}}, x.Search(nil, "j", 5))
}

func TestManySynonymsTakeOneRow(t *testing.T) {
	terms := []Term{term("movie", 100)}
	for i := range 12 {
		terms[0].Synonyms = append(terms[0].Synonyms, fmt.Sprint("m", i))
	}
	for i := range 9 {
		terms = append(terms, term(fmt.Sprint("ma", i), 50))
	}
	x := Build(ranked(terms...))
	ten := texts(x.Search(nil, "m", 10))
	require.Equal(t, []string{"movie", "ma0", "ma1", "ma2", "ma3", "ma4", "ma5", "ma6", "ma7", "ma8"}, ten)
	require.Equal(t, ten[:5], texts(x.Search(nil, "m", 5)))
}

func TestHidingIsExactAndLeavesTheIndexAlone(t *testing.T) {
	x := Build(ranked(term("año", 9), term("ano", 8), term("javascript", 7, "js")))
	hiding := x.Without([]string{"ano", "js", "unknown"})
	require.Equal(t, []string{"año", "javascript"}, texts(hiding.Search(nil, "", 5)))
	require.Empty(t, hiding.Search(nil, "js", 5))
	require.Empty(t, x.Without([]string{"javascript"}).Search(nil, "js", 5))
	require.Len(t, hiding.Without(nil).Search(nil, "", 5), 3)
}

func TestCountsPast32BitsComeBackWhole(t *testing.T) {
	x := Build(ranked(term("a", math.MaxInt64, "x", "y"), term("b", 1<<32), term("c", 1<<32-1)))
	require.Equal(t, []Match{{Text: "a", Count: math.MaxInt64}, {Text: "b", Count: 1 << 32}, {Text: "c", Count: 1<<32 - 1}},
		x.Search(nil, "", 5))
}

func TestEmptyIndexFindsNothing(t *testing.T) {
	require.Empty(t, Build(nil).Without([]string{"a"}).Search(nil, "anything", 5))
}

func TestCapsDropTheRarest(t *testing.T) {
	var r Ranking
	for _, added := range []Term{term("rare", 1), term("top", 9), term("tie-b", 5), term("tie-a", 5)} {
		r.Add(added)
	}
	r.keep(3, MaxTextBytes)
	require.Equal(t, []Term{term("top", 9), term("tie-a", 5), term("tie-b", 5)}, r.Terms())
	r.keep(3, len("top tie-a tie"))
	require.Equal(t, []Term{term("top", 9), term("tie-a", 5)}, r.Terms())
}

func TestSearchAllocatesNothing(t *testing.T) {
	x := Build(pastSearches(5000)).Without([]string{pastSearches(5000)[0].Text})
	dst := make([]Match, 0, MaxMatches)
	require.Zero(t, testing.AllocsPerRun(10, func() {
		for _, prefix := range []string{"", "t", "tare", "taxqe mo"} {
			x.Search(dst, prefix, MaxMatches)
		}
	}))
}
