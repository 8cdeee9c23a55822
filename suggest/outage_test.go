package suggest

import (
	"encoding/json"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tagwell/problem"
	"tagwell/storage"
	"tagwell/storage/storetest"
)

func TestSuggestionsGoOnWithEveryNodeStopped(t *testing.T) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		server, options := openEmbedded(t, t.TempDir())
		// No gateway starts without its embedded store, so it restarts on a dead Redis.
		suggestThroughOutage(t, options, func() { require.NoError(t, server.Close()) }, deadRedis(t))
	})
	t.Run("cluster", func(t *testing.T) {
		own := ownRedis(t, 3)
		suggestThroughOutage(t, storage.Options{URL: own.URL()}, own.Stop, own.URL())
	})
}

// deadRedis returns the URL of a server that hangs up at once.
func deadRedis(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return "redis://" + listener.Addr().String()
}

func suggestThroughOutage(t *testing.T, options storage.Options, stopStore func(), restartOn string) {
	p := startGateway(t, storetest.Open(t, options), t.TempDir()).newProduct(t, "shop", 4)
	unused := p.newProduct(t, "unused", 1)
	p.tag(map[string]int{"sunset": 2, "sunburn": 3})
	p.importCounts("run", CountRow{Text: "sun cream", Count: 9})
	p.accepted(p.BlockAll(p.ctx, p.id, []string{"sunburn"}))
	p.requireNow(p.Tags, "sun", "sunset 2")
	p.requireNow(p.Queries, "sun", "sun cream 9")

	stopStore()
	p.requireNow(p.Tags, "sun", "sunset 2")
	p.stop()

	away, err := storage.Open(t.Context(), storage.Options{URL: restartOn, Logger: slog.New(slog.DiscardHandler), Timeout: 3 * time.Second})
	require.NoError(t, err)
	t.Cleanup(away.Close)
	p = p.on(startGateway(t, away, p.dataDir))
	p.requireNow(p.Tags, "sun", "sunset 2")
	p.requireNow(p.Queries, "sun", "sun cream 9")
	require.Equal(t, problem.Unavailable, problem.CodeOf(p.Record(p.ctx, p.id, "sun hat", Searcher{})))
	unused = unused.on(p.gateway)
	_, err = unused.Tags(unused.ctx, unused.id, "sun", 5)
	require.Equal(t, problem.Unavailable, problem.CodeOf(err))
	p.stop()

	file := filepath.Join(p.disk.folder(lifeOf(p.space)), blocklistFile)
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), info.Mode())
	list := blocklist{Texts: []string{"sunburn"}}
	for name, saved := range map[string]savedBlocklist{
		"too old": {list, time.Now().Add(-25 * time.Hour), list.checksum()},
		"damaged": {blocklist{Texts: []string{"sunborn"}}, time.Now(), list.checksum()},
	} {
		content, err := json.Marshal(saved)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file, content, 0o600))
		p = p.on(startGateway(t, away, p.dataDir))
		_, err = p.Tags(p.ctx, p.id, "sun", 5)
		require.Equal(t, problem.Unavailable, problem.CodeOf(err), "with a block list that is %s", name)
	}
}

func TestProductMadeAgainSeesNothingOfTheOldOne(t *testing.T) {
	eachLayout(t, func(t *testing.T, old product) {
		old.tag(map[string]int{"secret": 1, "hidden": 1})
		old.search(times(5, "secret plan")...)
		old.accepted(old.BlockAll(old.ctx, old.id, []string{"hidden"}))
		old.requireSoon(old.Queries, "", "secret plan 5")
		// This gateway will not notice the deletion by itself.
		asleep := old.onAnother(func(t *tuning) { t.watchEvery, t.feedEvery = time.Hour, time.Hour })
		asleep.requireSoon(asleep.Tags, "", "secret 1")

		old.finish(old.tags.DeleteProduct(old.ctx, old.id))
		p := old.newProduct(t, old.id, old.space.Partitions())
		p.tag(map[string]int{"hidden": 2})
		for _, p := range []product{p, p.on(asleep.gateway), p.on(startGateway(t, p.store, p.dataDir))} {
			p.requireNow(p.Tags, "", "hidden 2")
			p.requireNow(p.Queries, "")
		}
		require.Empty(t, p.exported())

		_, err := old.Tags(old.ctx, old.id, "", 5)
		require.Equal(t, problem.Unauthenticated, problem.CodeOf(err))
		require.Error(t, p.store.LogSearch(p.ctx, old.space.SearchShardOf("late"), "late", 1, 10))
		p.sweep(p.ctx)
		require.Equal(t, []life{lifeOf(p.space)}, p.disk.lives())
	})
}

func TestIdleProductIsUnloadedAndKeepsItsBlockListCurrent(t *testing.T) {
	t.Parallel()
	p := startGateway(t, storetest.Embedded(t), t.TempDir(), func(t *tuning) {
		t.firstSweep, t.sweepEvery = 0, 10*time.Millisecond
		t.idleAfter = time.Second
	}).newProduct(t, "shop", 1)
	p.tag(map[string]int{"sunset": 2, "sunburn": 1})
	require.Zero(t, p.Stats())
	p.requireSoon(p.Tags, "sun", "sunset 2", "sunburn 1")
	require.Positive(t, p.Stats().IndexBytes)
	p.eventually(func(c *assert.CollectT) { require.Zero(c, p.Stats()) })

	p.accepted(p.BlockAll(p.ctx, p.id, []string{"sunburn"}))
	p.eventually(func(c *assert.CollectT) {
		saved, err := p.disk.loadBlocklist(lifeOf(p.space))
		require.NoError(c, err)
		require.Equal(c, []string{"sunburn"}, saved.Texts)
	})
	p.requireSoon(p.Tags, "sun", "sunset 2")
}

func TestIdleGatewayWritesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, options := openEmbedded(t, dir)
	p := startGateway(t, storetest.Open(t, options), dir, func(t *tuning) { t.firstSweep, t.sweepEvery = 0, t.feedEvery }).newProduct(t, "shop", 2)
	p.tag(map[string]int{"sunset": 2})
	p.search(times(5, "sun cream")...)
	require.Len(t, p.exported(), 1)
	p.requireNow(p.Tags, "sun", "sunset 2")
	p.requireNow(p.Queries, "sun", "sun cream 5")

	journal := func() []byte {
		content, err := os.ReadFile(filepath.Join(dir, "store", "journal"))
		require.NoError(t, err)
		return content
	}
	before, trips := journal(), p.store.RoundTrips()
	p.eventually(func(c *assert.CollectT) { require.Greater(c, p.store.RoundTrips(), trips+200) })
	require.Equal(t, before, journal())
}
