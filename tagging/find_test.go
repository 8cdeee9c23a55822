package tagging

import (
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/problem"
)

func TestFindKeepsItsDriverWhenAnotherListBecomesRarer(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.fill("rare", 10, func(i int) (string, int64) { return numbered(i), int64(100 + i) })
		r.fill("common", 20, func(i int) (string, int64) { return numbered(i), int64(100 - i) })
		lookup := &FindLookup{Filter: Filter{AllOf: []string{"common", "rare"}}, First: 4}
		r.Load(r.ctx, r.product, lookup)
		require.Equal(r.t, []string{"p00009", "p00008", "p00007", "p00006"}, items(lookup.Page.Edges))

		r.fill("rare", 50, func(i int) (string, int64) { return numbered(100 + i), 1 })
		lookup = &FindLookup{Filter: Filter{AllOf: []string{"Rare", "common"}}, First: 10, After: lookup.Page.EndCursor()}
		r.Load(r.ctx, r.product, lookup)
		require.Equal(r.t, []string{"p00005", "p00004", "p00003", "p00002", "p00001", "p00000"}, items(lookup.Page.Edges))

		lookup.Filter.NoneOf = []string{"x"}
		r.Load(r.ctx, r.product, lookup)
		requireCode(r.t, problem.BadInput, "another list, order or filter", lookup.Err)
	})
}

func TestFindStopsEarlyWithACursorRatherThanReadEverything(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		const n = mostExamined + 200
		r.fill("all", n, func(i int) (string, int64) { return numbered(i), june + int64(i) })
		r.fill("most", n-1, func(i int) (string, int64) { return numbered(i + 1), june + int64(i) })
		filter := Filter{AllOf: []string{"all"}, NoneOf: []string{"most"}}
		lookup := &FindLookup{Filter: filter, First: 20}
		r.Load(r.ctx, r.product, lookup)
		require.NoError(r.t, lookup.Err)
		require.Empty(r.t, lookup.Page.Edges)
		require.True(r.t, lookup.Page.HasNext)
		require.Equal(r.t, []string{numbered(0)}, items(r.find(filter, 20)))
	})
}

func TestFindRefusesFiltersWithNoStartOrTooManyTags(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		for mention, filter := range map[string]Filter{
			"noneOf alone":  {NoneOf: []string{"a"}, AnyOf: []string{}},
			"at most 20":    {AllOf: make([]string, 21)},
			"user id":       {User: new("")},
			"to start from": {},
		} {
			lookup := &FindLookup{Filter: filter, First: 20}
			r.Load(r.ctx, r.product, lookup)
			requireCode(r.t, problem.BadInput, mention, lookup.Err)
		}
	})
}

func TestRelatedRanksTheTagsOfTheNewestItems(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.fill("beach", relatedSample+30, func(i int) (string, int64) { return numbered(i), june - int64(i) })
		r.fill("long ago", 30, func(i int) (string, int64) { return numbered(relatedSample + i), 1 })
		r.fill("sun", 9, func(i int) (string, int64) { return numbered(i), 1 })
		r.add(numbered(0), 1, "sea", "crab", "gull")
		lookup := &RelatedLookup{Name: "Beach", First: 3}
		r.Load(r.ctx, r.product, lookup)
		require.NoError(r.t, lookup.Err)
		require.Equal(r.t, []string{"sun", "crab", "gull"}, lookup.Names)
	})
}
