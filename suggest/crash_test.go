package suggest

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tagwell/storage"
	"tagwell/storage/embedded"
	"tagwell/storage/storetest"
	"tagwell/suggest/index"
)

func openEmbedded(t *testing.T, dir string) (*embedded.Server, storage.Options) {
	server, err := embedded.Open(dir, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return server, storage.Options{Dial: server.Dial}
}

func TestKilledAggregatorsAndBuildersNeitherDropNorDouble(t *testing.T) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		_, options := openEmbedded(t, t.TempDir())
		killAtRandom(t, options, 1)
	})
	t.Run("cluster", func(t *testing.T) { killAtRandom(t, storage.Options{URL: storetest.ClusterURL(t)}, 4) })
}

func killAtRandom(t *testing.T, options storage.Options, partitions int) {
	// This gateway only takes searches. The snapshot needs two pieces.
	p := newGateway(storetest.Open(t, options), "").newProduct(t, storetest.ProductID(t), partitions)
	want := map[string]int64{"zz last": publicFrom}
	for i := range 1500 {
		want[fmt.Sprint(i, strings.Repeat("x", 190))] = publicFrom + 1
	}
	var file []CountRow
	for text, count := range want {
		file = append(file, CountRow{Text: text, Count: count})
	}
	p.importCounts("run", file...)

	eager := func(t *tuning) { t.lease, t.patience, t.countEvery = 50*time.Millisecond, 0, time.Microsecond }
	r := rand.New(rand.NewPCG(7, 7))
	for range 8 {
		var searches []string
		for range 300 {
			text := file[r.IntN(len(file))].Text
			searches = append(searches, text)
			want[text]++
		}
		p.search(searches...)

		var victims []product
		for range 2 {
			victim := p.on(startGateway(t, storetest.Open(t, options), "", eager))
			for _, shard := range p.space.SearchShards() {
				victim.backlogs.mark(shard)
			}
			victims = append(victims, victim)
		}
		for _, victim := range victims {
			// Dying after so many round trips lands between any two steps, at any speed.
			for last, until := victim.store.RoundTrips()+r.Uint64N(30), time.Now().Add(time.Second); victim.store.RoundTrips() < last && time.Now().Before(until); {
				brief, cancel := context.WithTimeout(victim.ctx, 200*time.Microsecond)
				if found, err := victim.Queries(brief, p.id, "zz", 1); err == nil {
					require.Len(t, found, 1, "the last of the terms is missing")
				}
				<-brief.Done()
				cancel()
			}
			victim.store.Close() // first, so that it cannot tidy up
			victim.stop()
		}
		if live := p.snapshot(storage.QuerySnapshot); live.Version != 0 {
			p.eventually(func(c *assert.CollectT) {
				snapshot, err := p.store.ReadSnapshot(p.ctx, p.space, p.snapshot(storage.QuerySnapshot))
				require.NoError(c, err)
				terms, err := index.Decode(snapshot)
				require.NoError(c, err)
				require.Len(c, terms, len(want))
			})
		}
	}
	require.Equal(t, want, p.totals())
	p.requireSoon(p.onAnother().Queries, "zz", fmt.Sprint("zz last ", want["zz last"]))
}

func TestStretchOfTheLogCountsOnce(t *testing.T) {
	undisturbed(t, func(t *testing.T, p product) {
		p.stop()
		p.search(times(6, "once")...)
		shard := p.space.SearchShardOf("once")
		entries, err := p.store.UncountedSearches(p.ctx, shard, 10)
		require.NoError(t, err)
		require.ErrorIs(t, p.count(p.ctx, shard, entries[4:]), storage.ErrOvertaken, "it would skip the first four")
		require.NoError(t, p.count(p.ctx, shard, entries[:4]))
		require.ErrorIs(t, p.count(p.ctx, shard, entries), storage.ErrOvertaken)

		// As if read from a primary that then died with its last entry.
		lost := entries[5]
		lost.At--
		require.ErrorIs(t, p.count(p.ctx, shard, []storage.LoggedSearch{entries[4], lost}), storage.ErrOvertaken)
		require.Equal(t, map[string]int64{"once": 6}, p.totals())
	})
}

func TestLongLogIsCountedInFewRoundTrips(t *testing.T) {
	p := newGateway(storetest.Embedded(t), "").newProduct(t, "shop", 1)
	var searches []string
	for i := range entriesPerRead {
		searches = append(searches, fmt.Sprint("search ", i%(entriesPerRead/3)))
	}
	p.search(searches...)
	before := p.store.RoundTrips()
	require.False(t, p.aggregate(p.ctx))
	// The state, the log and the records are read once; the saves may go out as they are queued.
	require.LessOrEqual(t, p.store.RoundTrips()-before, uint64(3+entriesPerRead/storage.SearchesPerSave+1))

	totals := p.totals()
	require.Len(t, totals, entriesPerRead/3)
	for text, total := range totals {
		require.EqualValues(t, 3, total, text)
	}
}

func TestOnlyTheHolderOfTheLeasePublishes(t *testing.T) {
	eachLayout(t, func(t *testing.T, p product) {
		none := p.snapshot(storage.TagSnapshot)
		lapsed, err := p.store.ClaimDraft(p.ctx, p.space, none, 0)
		require.NoError(t, err)
		holder, err := p.store.ClaimDraft(p.ctx, p.space, none, time.Hour)
		require.NoError(t, err)
		_, err = p.store.ClaimDraft(p.ctx, p.space, none, time.Hour)
		require.ErrorIs(t, err, storage.ErrOvertaken)
		require.ErrorIs(t, lapsed.Publish(p.ctx, []byte("late"), storage.Snapshot{}), storage.ErrOvertaken)

		require.NoError(t, holder.Publish(p.ctx, []byte("first"), storage.Snapshot{}))
		_, err = p.store.ClaimDraft(p.ctx, p.space, none, time.Hour)
		require.ErrorIs(t, err, storage.ErrOvertaken)

		first := p.snapshot(storage.TagSnapshot)
		p.publish(first, []byte("second"))
		for snapshot, want := range map[storage.Snapshot]string{first: "", p.snapshot(storage.TagSnapshot): "second"} {
			content, err := p.store.ReadSnapshot(p.ctx, p.space, snapshot)
			require.NoError(t, err)
			require.Equal(t, want, string(content))
		}
	})
}

// publish replaces live's bytes, and keeps its description.
func (p product) publish(live storage.Snapshot, content []byte) {
	draft, err := p.store.ClaimDraft(p.ctx, p.space, live, time.Hour)
	require.NoError(p.t, err)
	require.NoError(p.t, draft.Publish(p.ctx, content, live))
}

func TestDamagedSnapshotIsRebuiltAndNeverServed(t *testing.T) {
	eachLayout(t, func(t *testing.T, p product) {
		p.tag(map[string]int{"sunset": 2})
		p.requireNow(p.Tags, "", "sunset 2")
		p.stop()
		file := filepath.Join(p.disk.folder(lifeOf(p.space)), snapshotFile(storage.TagSnapshot))
		whole, err := os.ReadFile(file)
		require.NoError(t, err)

		for _, damaged := range [][]byte{[]byte(strings.Replace(string(whole), "sunset", "subset", 1)), whole[:len(whole)/2], nil} {
			p.publish(p.snapshot(storage.TagSnapshot), damaged)
			require.NoError(t, os.WriteFile(file, damaged, 0o600))
			p = p.on(startGateway(t, p.store, p.dataDir))
			p.requireNow(p.Tags, "", "sunset 2")
			p.stop()

			stored, err := p.store.ReadSnapshot(p.ctx, p.space, p.snapshot(storage.TagSnapshot))
			require.NoError(t, err)
			require.Equal(t, whole, stored)
			require.FileExists(t, file)
		}
	})
}

func TestBuilderRestsInProportionToItsCost(t *testing.T) {
	f := newFeed(&shelf{Service: &Service{tuning: defaultTuning}}, nil)
	rests := func(cost, age time.Duration) bool {
		return f.rests(storage.Snapshot{Cost: cost, BuiltAt: time.Now().Add(-age)})
	}
	require.False(t, rests(time.Second/2, 0), "a first keystroke is waiting")
	close(f.settled)
	require.True(t, rests(time.Second/2, 0))
	require.False(t, rests(time.Millisecond, time.Second))
	require.True(t, rests(20*time.Second, 2*time.Minute))
	require.False(t, rests(time.Hour, 5*time.Minute))
}
