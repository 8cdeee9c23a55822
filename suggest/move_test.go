package suggest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/problem"
	"tagwell/storage"
	"tagwell/storage/storetest"
)

func TestImportRunAgainDoublesNothing(t *testing.T) {
	eachLayout(t, func(t *testing.T, p product) {
		file := []CountRow{
			{Row: 2, Text: "Flu", Count: 4}, {Row: 3, Text: "rare", Count: 3}, {Row: 4, Text: "flu", Count: 6},
			{Row: 5, Text: "mine", Count: 50, UserID: new("u1")}, {Row: 6, Text: "flu", Count: 10},
		}
		p.search("flu")
		require.Equal(t, 3, p.importCounts("interrupted", file[:3]...))

		require.Equal(t, 0, p.importCounts("again", file[:3]...))
		for range 2 {
			require.Equal(t, 1, p.importCounts("again", file[3:]...))
		}
		p.importCounts("again", file[:3]...)
		require.Equal(t, map[string]int64{"flu": 21, "rare": 3, "mine": 50}, p.totals())
		p.requireNow(p.Queries, "", "flu 21")

		p.importCounts("corrected", CountRow{Text: "flu", Count: 7}, CountRow{Text: "rare"})
		require.Equal(t, map[string]int64{"flu": 8, "mine": 50}, p.totals())
	})
}

func TestImportAndAggregatorLoseNothingToEachOther(t *testing.T) {
	eachLayout(t, func(t *testing.T, p product) {
		searched := make(chan struct{})
		go func() {
			defer close(searched)
			for range 30 {
				p.search(times(5, "contested")...)
			}
		}()
		for row := range int64(30) {
			p.importCounts("run", CountRow{Row: row, Text: "contested", Count: 1000})
		}
		<-searched
		require.Equal(t, map[string]int64{"contested": 30_150}, p.totals())
	})
}

func TestBadRowsAreRefusedAndTheRestLoaded(t *testing.T) {
	p := startGateway(t, storetest.Embedded(t), "").newProduct(t, "shop", 1)
	now := time.Now()
	counted, err := p.ImportCounts(p.ctx, p.id, "run", []CountRow{
		{Text: "", Count: 1}, {Text: "a", Count: -1}, {Text: "a", Count: storage.MostSearchCount + 1},
		{Text: "a", Count: 1, UserID: new("")}, {Text: "a", Count: 1, At: new(now.AddDate(0, 0, -32))},
		{Text: "a", Count: 1, At: new(now.AddDate(0, 0, 2))}, {Text: "most", Count: storage.MostSearchCount},
	})
	require.NoError(t, err)
	hours := []HourCount{{At: now, Count: 1}}
	restored, err := p.RestoreSearches(p.ctx, p.id, []Search{
		{Text: ".", Hours: hours}, {Text: "a"}, {Text: "a", Hours: []HourCount{{Count: 1}}},
		{Text: "a", Hours: hours, Users: []string{"ana"}}, {Text: "a", Imported: []HourCount{{At: now, Count: -1}}},
		{Text: "most", Hours: hours},
	})
	require.NoError(t, err)
	for i, outcome := range slices.Concat(counted[:len(counted)-1], restored[:len(restored)-1]) {
		require.Equal(t, problem.BadInput, problem.CodeOf(outcome.Err), "case %d", i)
	}
	require.Len(t, p.exported(), 1)
	p.requireNow(p.Queries, "", fmt.Sprint("most ", storage.MostSearchCount))
}

func TestMoveChangesNothing(t *testing.T) {
	eachLayout(t, func(t *testing.T, to product) {
		// This gateway counts nothing by itself, so the export has to.
		from := newGateway(storetest.Embedded(t), "").newProduct(t, "before", 2)
		var file []CountRow
		for i := range 600 {
			file = append(file, CountRow{Row: int64(i), Text: fmt.Sprint("old ", i/2), Count: 1, At: new(time.Now().AddDate(0, 0, -i%29))})
		}
		from.importCounts("run", file...)
		from.search(times(5, "public")...)
		from.searchAs("nearly", "u1", "u2", "u3", "u4")

		before := from.exported()
		require.Len(t, before, 302)
		line, err := json.Marshal(slices.Collect(maps.Values(before)))
		require.NoError(t, err)
		var searches []Search
		require.NoError(t, json.Unmarshal(line, &searches))
		require.Equal(t, len(before), to.accepted(to.RestoreSearches(to.ctx, to.id, searches)))
		require.Zero(t, to.accepted(to.RestoreSearches(to.ctx, to.id, searches)))
		require.Equal(t, before, to.exported())

		to.importCounts("after the move", file...)
		to.searchAs("nearly", "u4")
		require.EqualValues(t, 2, to.totals()["old 7"])
		to.requireNow(to.Queries, "", "public 5")
		to.searchAs("nearly", "u5")
		to.requireSoon(to.Queries, "", "nearly 6", "public 5")
	})
}
