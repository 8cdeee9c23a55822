package suggest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/storage/storetest"
)

func times(n int, text string) []string { return slices.Repeat([]string{text}, n) }

func TestSearchIsSuggestedFromItsFifthUser(t *testing.T) {
	eachLayout(t, func(t *testing.T, p product) {
		browse := func(text string, addresses ...string) {
			for _, address := range addresses {
				require.NoError(t, p.Record(p.ctx, p.id, text, Searcher{Browser: true, Address: address}))
			}
		}
		p.searchAs("Apple Pie", "u1", "u2", "u3", "u4", "u4", "u1", "u2")
		browse("apple tart", "192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2", "192.0.2.3", "2001:db8::1", "2001:db8::2")
		p.search(times(5, "apple cake")...)
		all := p.exported()
		require.Len(t, all["apple pie"].Users, 4)
		require.Len(t, all["apple tart"].Users, 4)
		p.requireNow(p.Queries, "app", "apple cake 5")

		p.searchAs("apple  pie", "u5")
		browse("apple tart", "2001:db8:0:1::1")
		p.requireSoon(p.Queries, "app", "apple pie 8", "apple tart 7", "apple cake 5")
		require.Empty(t, p.exported()["apple pie"].Users)
		p.requireNow(p.Tags, "app")
	})
}

func TestSearchesBelowTheThresholdCauseNoBuild(t *testing.T) {
	eachLayout(t, func(t *testing.T, p product) {
		p.requireNow(p.Queries, "")
		before := p.snapshot(storage.QuerySnapshot).Version
		p.search("rare")
		require.Len(t, p.exported(), 1)
		p.requireNow(p.onAnother().Queries, "")
		require.Equal(t, before, p.snapshot(storage.QuerySnapshot).Version)
	})
}

func TestRealSearchesRankAsAPlainCountDoes(t *testing.T) {
	file, err := os.ReadFile("../../shared/data/bing-queries.tsv")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the shared data folder is absent")
	}
	require.NoError(t, err)
	var searches []string
	counts := map[string]int64{}
	for _, line := range slices.Collect(strings.Lines(string(file)))[1:] {
		raw := strings.Split(line, "\t")[1]
		if utf8.RuneCountInString(raw) > names.MaxNameLength {
			continue // a pasted address, which is refused
		}
		text, err := names.Query(raw)
		require.NoError(t, err)
		searches = append(searches, raw)
		counts[text]++
	}
	require.Len(t, searches, 33_871-5)
	ranked := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), strings.Compare(a, b))
	})

	t.Parallel()
	storetest.Each(t, func(t *testing.T, store *storage.Store) {
		partitions := map[bool]int{true: 1, false: 4}[store.Embedded()]
		p := startGateway(t, store, "").newProduct(t, storetest.ProductID(t), partitions)
		p.search(searches...)
		require.Equal(t, counts, p.totals())
		for _, prefix := range []string{"", "c", "corona", "coronavirus s", "wuhan", "what"} {
			var want []string
			for _, text := range ranked {
				if len(want) < 10 && counts[text] >= publicFrom && strings.HasPrefix(names.Fold(text), prefix) {
					want = append(want, fmt.Sprint(text, " ", counts[text]))
				}
			}
			require.Len(t, want, 10, prefix)
			p.requireNow(p.Queries, prefix, want...)
		}
	})
}

func TestFullBacklogRefusesSearchesUntilCounted(t *testing.T) {
	undisturbed(t, func(t *testing.T, p product) {
		p.stop()
		p.search(times(5, "kept")...)
		err := p.Record(p.ctx, p.id, "kept", Searcher{})
		require.Equal(t, problem.Unavailable, problem.CodeOf(err))

		// The gateway that took them is dead: a sweep has to find them.
		p = p.onAnother()
		require.NoError(t, p.sweepSearches(p.ctx, p.space))
		p.requireSoon(p.Queries, "k", "kept 5")
		p.search("kept")
		p.requireSoon(p.Queries, "k", "kept 6")
	}, func(t *tuning) { t.backlog = 5 })
}

func TestStatsShowABacklogUntilItIsCounted(t *testing.T) {
	p := newGateway(storetest.Embedded(t), "").newProduct(t, "shop", 1)
	p.search(times(entriesPerRead+7, "busy")...)
	require.Positive(t, p.Stats().AggregatorLag, "before any pass")
	require.True(t, p.aggregate(p.ctx))
	require.EqualValues(t, 7, p.Stats().Backlog)
	require.Positive(t, p.Stats().AggregatorLag)
	require.False(t, p.aggregate(p.ctx))
	require.Zero(t, p.Stats())
}

func TestHoursExpireAfterThirtyDays(t *testing.T) {
	eachLayout(t, func(t *testing.T, p product) {
		earlier := time.Now().Add(-20 * 24 * time.Hour)
		p.importCounts("run", CountRow{Row: 1, Text: "fading", Count: 100, At: &earlier}, CountRow{Row: 2, Text: "gone", Count: 50, At: &earlier})
		p.search(times(3, "fading")...)
		p.requireSoon(p.Queries, "", "fading 103", "gone 50")

		sweepAt := func(now time.Time) {
			later := newGateway(p.store, "", func(t *tuning) { t.now = func() time.Time { return now } })
			require.NoError(t, later.sweepSearches(p.ctx, p.space))
		}
		sweepAt(earlier.Add(30 * 24 * time.Hour))
		require.Equal(t, map[string]int64{"fading": 103, "gone": 50}, p.totals())
		sweepAt(earlier.Add(30*24*time.Hour + time.Hour))
		p.requireSoon(p.Queries, "", "fading 3")

		sweepAt(time.Now().Add(31 * 24 * time.Hour))
		p.search("fading")
		require.Equal(t, map[string]int64{"fading": 1}, p.totals())
		p.requireSoon(p.Queries, "")
	})
}

func TestRarestSearchesAreDroppedAtTheCap(t *testing.T) {
	undisturbed(t, func(t *testing.T, p product) {
		var once []string
		for i := range 300 {
			once = append(once, fmt.Sprint("once ", i))
		}
		p.search(slices.Concat(times(6, "often"), times(2, "twice"))...)
		p.search(once...)
		p.eventually(func(c *assert.CollectT) {
			require.LessOrEqual(c, len(p.totals()), 20*p.space.Partitions())
		})
		totals := p.totals()
		require.EqualValues(t, 6, totals["often"])
		require.EqualValues(t, 2, totals["twice"])
	}, func(t *tuning) { t.searches = 20 })
}

func TestOverlappingDropsTakeOnlyTheSurplus(t *testing.T) {
	eachLayout(t, func(t *testing.T, p product) {
		shard := p.space.SearchShards()[0]
		var file []CountRow
		for i := int64(0); len(file) < 300; i++ {
			if text := fmt.Sprint("search ", i); p.space.SearchShardOf(text).Partition == shard.Partition {
				file = append(file, CountRow{Row: i, Text: text, Count: 1 + i})
			}
		}
		p.importCounts("run", file...)

		// Two writers have each seen the shard over its cap.
		for range 2 {
			capped := newGateway(p.store, "", func(t *tuning) { t.searches = 20 })
			require.NoError(t, capped.dropRarest(p.ctx, shard, 300))
		}
		want := map[string]int64{}
		for _, row := range file[300-18:] {
			want[row.Text] = row.Count
		}
		require.Equal(t, want, p.totals())
	})
}
