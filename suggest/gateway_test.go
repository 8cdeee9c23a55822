package suggest

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"tagwell/loadtest/cluster"
	"tagwell/storage"
	"tagwell/storage/storetest"
	"tagwell/tagging"
	"tagwell/tenancy"
)

const longWait = time.Minute

// gateway is the services of one process.
type gateway struct {
	*Service
	dataDir string
	stop    func()
}

// quick looks at everything often, and lets first keystrokes wait on a busy machine.
func quick(t *tuning) {
	t.countEvery, t.watchEvery, t.feedEvery = 5*time.Millisecond, 20*time.Millisecond, 20*time.Millisecond
	t.awaitEvery, t.leastRest, t.patience = 5*time.Millisecond, 0, longWait
}

// newGateway does not sweep unless told to: a sweep reaches the products
// of every test on the shared cluster.
func newGateway(store *storage.Store, dataDir string, tweaks ...func(*tuning)) *gateway {
	log := slog.New(slog.DiscardHandler)
	tenants := tenancy.New(store, tenancy.Options{DataDir: dataDir, CacheTTL: 100 * time.Millisecond, Logger: log})
	s := New(store, tenants, tagging.New(store, tenants, log), Options{DataDir: dataDir, Logger: log})
	quick(&s.tuning)
	s.firstSweep, s.sweepEvery = time.Hour, time.Hour
	for _, tweak := range tweaks {
		tweak(&s.tuning)
	}
	return &gateway{Service: s, dataDir: dataDir}
}

func startGateway(tb testing.TB, store *storage.Store, dataDir string, tweaks ...func(*tuning)) *gateway {
	g := newGateway(store, dataDir, tweaks...)
	g.stop = background(tb, g.Run)
	return g
}

// background runs a worker until the test ends, or stop is called.
func background(tb testing.TB, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(tb, <-ended)
	})
	tb.Cleanup(stop)
	return stop
}

// product is one product as a client of one gateway sees it.
type product struct {
	*gateway
	t      testing.TB
	ctx    context.Context
	id     string
	secret string
	space  storage.Space
}

func (g *gateway) newProduct(tb testing.TB, id string, partitions int) product {
	p, secret, err := g.tenants.CreateProduct(tb.Context(), id, partitions, tenancy.QuotaChange{})
	require.NoError(tb, err)
	return product{t: tb, id: id, secret: secret, space: p.Space}.on(g)
}

func (p product) on(g *gateway) product {
	caller, err := g.tenants.Authenticate(p.t.Context(), p.secret)
	require.NoError(p.t, err)
	p.gateway, p.ctx = g, tenancy.WithCaller(p.t.Context(), caller)
	return p
}

// onAnother starts a further gateway on the same store.
func (p product) onAnother(tweaks ...func(*tuning)) product {
	return p.on(startGateway(p.t, p.store, "", tweaks...))
}

// eachLayout runs fn on both stores, with one partition and with many.
func eachLayout(t *testing.T, fn func(t *testing.T, p product), tweaks ...func(*tuning)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, store *storage.Store) { eachPartitioning(t, store, fn, tweaks) })
}

// undisturbed is eachLayout on stores of its own, for a test that decides who
// counts: on the shared cluster, any gateway's sweep may take up a backlog.
func undisturbed(t *testing.T, fn func(t *testing.T, p product), tweaks ...func(*tuning)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) { eachPartitioning(t, storetest.Embedded(t), fn, tweaks) })
	t.Run("redis", func(t *testing.T) {
		eachPartitioning(t, storetest.Open(t, storage.Options{URL: ownRedis(t, 0).URL()}), fn, tweaks)
	})
}

func eachPartitioning(t *testing.T, store *storage.Store, fn func(t *testing.T, p product), tweaks []func(*tuning)) {
	for _, partitions := range []int{1, 4} {
		t.Run(fmt.Sprint(partitions, " partitions"), func(t *testing.T) {
			t.Parallel()
			fn(t, startGateway(t, store, t.TempDir(), tweaks...).newProduct(t, storetest.ProductID(t), partitions))
		})
	}
}

// ownRedis starts a cluster, or with no primaries a single node.
func ownRedis(t *testing.T, primaries int) *cluster.Cluster {
	storetest.ClusterURL(t) // where tests have a cluster, redis-server is installed
	own, err := cluster.Start(t.Context(), cluster.Options{Dir: t.TempDir(), Primaries: primaries})
	require.NoError(t, err)
	t.Cleanup(own.Stop)
	return own
}

// tag puts each name on so many items.
func (p product) tag(counts map[string]int) {
	var links []tagging.Link
	for name, count := range counts {
		for i := range count {
			links = append(links, tagging.Link{Relation: tagging.Tags, Item: fmt.Sprint("item", i), Name: name})
		}
	}
	p.accepted(p.tags.ImportLinks(p.ctx, p.id, links))
}

// accepted returns how many were added.
func (p product) accepted(outcomes []tagging.Outcome, err error) (added int) {
	p.t.Helper()
	require.NoError(p.t, err)
	for _, outcome := range outcomes {
		require.NoError(p.t, outcome.Err)
		if outcome.Added {
			added++
		}
	}
	return added
}

func (p product) finish(job tagging.Job, err error) {
	p.t.Helper()
	require.NoError(p.t, err)
	defer background(p.t, p.tags.Run)()
	p.eventually(func(c *assert.CollectT) {
		now, err := p.tags.Job(p.ctx, "", job.ID)
		require.NoError(c, err)
		require.EqualValues(c, "DONE", now.State)
	})
}

// search records each text as a new user's.
func (p product) search(texts ...string) {
	var group errgroup.Group
	group.SetLimit(256)
	for _, text := range texts {
		group.Go(func() error { return p.Record(p.ctx, p.id, text, Searcher{}) })
	}
	require.NoError(p.t, group.Wait())
}

func (p product) searchAs(text string, users ...string) {
	for _, user := range users {
		require.NoError(p.t, p.Record(p.ctx, p.id, text, Searcher{UserID: &user}))
	}
}

func (p product) importCounts(run string, rows ...CountRow) (added int) {
	return p.accepted(p.ImportCounts(p.ctx, p.id, run, rows))
}

func (p product) exported() map[string]Search {
	all := map[string]Search{}
	require.NoError(p.t, p.EachSearch(p.ctx, p.id, func(s Search) error {
		all[s.Text] = s
		return nil
	}))
	return all
}

func (p product) totals() map[string]int64 {
	totals := map[string]int64{}
	for text, s := range p.exported() {
		for _, h := range append(s.Hours, s.Imported...) {
			totals[text] += h.Count
		}
	}
	return totals
}

func (p product) snapshot(kind storage.SnapshotKind) storage.Snapshot {
	state, err := p.store.SuggestState(p.ctx, p.space)
	require.NoError(p.t, err)
	return state.Snapshot(kind)
}

func (p product) eventually(check func(*assert.CollectT)) {
	p.t.Helper()
	require.EventuallyWithT(p.t, check, longWait, 10*time.Millisecond)
}

type suggester func(ctx context.Context, product, prefix string, first int) ([]Suggestion, error)

// rows spells suggestions as "text count", and "text count via synonym".
func rows(found []Suggestion) []string {
	var out []string
	for _, s := range found {
		row := fmt.Sprint(s.Text, " ", s.Count)
		if s.MatchedSynonym != "" {
			row += " via " + s.MatchedSynonym
		}
		out = append(out, row)
	}
	return out
}

func (p product) requireNow(suggest suggester, prefix string, want ...string) {
	p.t.Helper()
	found, err := suggest(p.ctx, p.id, prefix, 10)
	require.NoError(p.t, err)
	require.Equal(p.t, want, rows(found), "typed %q", prefix)
}

func (p product) requireSoon(suggest suggester, prefix string, want ...string) {
	p.t.Helper()
	p.eventually(func(c *assert.CollectT) {
		found, err := suggest(p.ctx, p.id, prefix, 10)
		require.NoError(c, err)
		require.Equal(c, want, rows(found), "typed %q", prefix)
	})
}
