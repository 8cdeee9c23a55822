package suggest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/problem"
	"tagwell/storage"
	"tagwell/storage/storetest"
	"tagwell/tagging"
)

func TestFirstKeystrokeGetsTheCurrentAnswer(t *testing.T) {
	eachLayout(t, func(t *testing.T, p product) {
		p.tag(map[string]int{"javascript": 7, "java": 6, "japan": 5, "jasmine": 4, "jazz": 3, "jakarta": 2, "javscript": 1})
		found, err := p.Tags(p.ctx, p.id, " JA", 5)
		require.NoError(t, err)
		require.Equal(t, []string{"javascript 7", "java 6", "japan 5", "jasmine 4", "jazz 3"}, rows(found))
		p.requireNow(p.Queries, "ja")

		p.stop()
		p.tag(map[string]int{"kiwi": 1})
		p = p.onAnother(func(t *tuning) { t.leastRest = time.Hour })
		p.requireNow(p.Tags, "ki", "kiwi 1")
	})
}

func TestTagsMatchAsPeopleExpect(t *testing.T) {
	eachLayout(t, func(_ *testing.T, p product) {
		p.tag(map[string]int{
			"color": 2, "colour": 3, "javascript": 4, "cart": 2, "card": 9, "New York": 5, "yorkshire": 1,
			"Fußball": 1, "café": 1, "ΚΟΣΜΟΣ": 1,
		})
		p.requireNow(p.Tags, "col", "colour 3", "color 2")
		p.finish(p.tags.AddSynonym(p.ctx, p.id, "colour", "color"))
		p.finish(p.tags.AddSynonym(p.ctx, p.id, "js", "javascript"))

		p.requireSoon(p.Tags, "js", "javascript 4 via js")
		p.requireSoon(p.Tags, "col", "color 3")
		p.requireNow(p.Tags, "cart", "cart 2", "card 9")
		p.requireNow(p.Tags, "york", "yorkshire 1", "new york 5")
		p.requireNow(p.Tags, "FUSS", "fußball 1")
		p.requireNow(p.Tags, "cafe", "café 1")
		p.requireNow(p.Tags, "ΚΟΣ", "κοσμος 1")
	})
}

func TestTagThatIsGoneIsNoLongerSuggested(t *testing.T) {
	eachLayout(t, func(t *testing.T, p product) {
		other := p.onAnother()
		for _, remove := range []func(){
			func() {
				_, err := p.tags.Remove(p.ctx, p.id, tagging.Tags, "item0", []string{"quokka"})
				require.NoError(t, err)
			},
			func() { p.finish(p.tags.DeleteName(p.ctx, p.id, tagging.Tags, "quokka")) },
			func() { p.accepted(p.BlockAll(p.ctx, p.id, []string{"Quokka"})) },
		} {
			p.tag(map[string]int{"quokka": 1})
			p.requireSoon(other.Tags, "quo", "quokka 1")
			remove()
			p.requireSoon(other.Tags, "quo")
		}
	})
}

func TestBlockingNeedsNoRebuildAndLeavesNoHoles(t *testing.T) {
	eachLayout(t, func(t *testing.T, p product) {
		counts, all := map[string]int{}, []string{}
		for i := range 60 {
			counts[fmt.Sprintf("t%02d", i)], all = 1, append(all, fmt.Sprintf("t%02d 1", i))
		}
		p.tag(counts)
		p.importCounts("run", CountRow{Text: "t00", Count: 9})
		other := p.onAnother()
		p.requireNow(p.Tags, "t", all[:10]...)
		p.requireNow(other.Queries, "t", "t00 9")
		before := p.snapshot(storage.TagSnapshot).Version

		for _, wantChange := range []bool{true, false} {
			changed, err := p.Block(p.ctx, p.id, "T00")
			require.NoError(t, err)
			require.Equal(t, wantChange, changed)
		}
		p.requireNow(p.Tags, "t", all[1:11]...)
		p.requireSoon(other.Tags, "t", all[1:11]...)
		p.requireSoon(other.Queries, "t")

		for _, wantChange := range []bool{true, false} {
			changed, err := other.Unblock(p.ctx, p.id, "t00")
			require.NoError(t, err)
			require.Equal(t, wantChange, changed)
		}
		p.requireSoon(p.Tags, "t", all[:10]...)
		require.Equal(t, before, p.snapshot(storage.TagSnapshot).Version)
	})
}

func TestFullBlockListRefusesOnlyNewTexts(t *testing.T) {
	eachLayout(t, func(t *testing.T, p product) {
		outcomes, err := p.BlockAll(p.ctx, p.id, []string{"b", "", "a", "c", "A"})
		require.NoError(t, err)
		var codes []problem.Code
		for _, outcome := range outcomes {
			codes = append(codes, problem.CodeOf(outcome.Err))
		}
		require.Equal(t, []problem.Code{"", problem.BadInput, "", problem.QuotaExceeded, ""}, codes)
		blocked, err := p.Blocked(p.ctx, p.id)
		require.NoError(t, err)
		require.Equal(t, []string{"a", "b"}, blocked)
	}, func(t *tuning) { t.blocked = 2 })
}

func TestBadInputIsRefusedAndLoadsNothing(t *testing.T) {
	p := startGateway(t, storetest.Embedded(t), "").newProduct(t, "shop", 1)
	suggest := func(product, prefix string, first int) error {
		_, err := p.Tags(p.ctx, product, prefix, first)
		return err
	}
	_, blocking := p.Block(p.ctx, p.id, " ")
	for i, err := range []error{
		suggest(p.id, "a", 0), suggest(p.id, "a", MaxSuggestions+1), suggest(p.id, "a\x00", 5),
		suggest(p.id, strings.Repeat("a", 300), 5), suggest("unknown", "a", 5), blocking,
		p.Record(p.ctx, p.id, "\u200b", Searcher{}), p.Record(p.ctx, p.id, "fine", Searcher{UserID: new("")}),
	} {
		require.Equal(t, problem.BadInput, problem.CodeOf(err), "case %d", i)
	}
	require.Zero(t, p.Stats())
	require.Empty(t, p.exported())
}

func TestKeystrokeAllocatesOnlyItsResult(t *testing.T) {
	store := storetest.Embedded(t)
	p := startGateway(t, store, "").newProduct(t, "shop", 1)
	p.tag(map[string]int{"sunset": 2, "sunrise": 1})
	p.requireNow(p.Tags, "sunse", "sunset 2")
	p.stop()
	var found []Suggestion
	result := testing.AllocsPerRun(1000, func() { found = slices.Grow(found[:0:0], 1) }) // two under the race detector
	require.Equal(t, result, testing.AllocsPerRun(1000, func() { found, _ = p.Tags(p.ctx, p.id, "sunse", 10) }))
}
