package tagging

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/require"

	"tagwell/jobs"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/storage/embedded"
	"tagwell/storage/storetest"
	"tagwell/tenancy"
)

const testTTL = 40 * time.Millisecond

var quiet = slog.New(slog.DiscardHandler)

// rig is one product, seen through one gateway.
type rig struct {
	*Service
	t       *testing.T
	ctx     context.Context
	product string
	redis   rueidis.Client // for looking and damaging behind the store's back
}

// everywhere runs a test on both stores, each with one partition and with several.
func everywhere(t *testing.T, test func(r *rig)) {
	t.Helper()
	onPartitions(t, []int{1, 5}, test)
}

func onPartitions(t *testing.T, counts []int, test func(r *rig)) {
	t.Helper()
	t.Parallel()
	for _, partitions := range counts {
		t.Run(fmt.Sprint("embedded/", partitions), func(t *testing.T) {
			server, err := embedded.Open(t.TempDir(), quiet)
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, server.Close()) })
			dial := func(ctx context.Context, _ string, _ *net.Dialer, _ *tls.Config) (net.Conn, error) {
				return server.Dial(ctx)
			}
			raw := rueidis.ClientOption{InitAddress: []string{"embedded:0"}, DialCtxFn: dial, ForceSingleClient: true}
			test(newRig(t, storetest.Open(t, storage.Options{Dial: server.Dial}), raw, partitions))
		})
		t.Run(fmt.Sprint("cluster/", partitions), func(t *testing.T) {
			test(newRig(t, storetest.Cluster(t), rueidis.MustParseURL(storetest.ClusterURL(t)), partitions))
		})
	}
}

func newRig(t *testing.T, store *storage.Store, raw rueidis.ClientOption, partitions int) *rig {
	t.Helper()
	raw.DisableCache = true
	redis, err := rueidis.NewClient(raw)
	require.NoError(t, err)
	t.Cleanup(redis.Close)
	r := (&rig{Service: &Service{store: store}, t: t, ctx: t.Context(), product: storetest.ProductID(t), redis: redis}).another()
	_, _, err = r.tenants.CreateProduct(r.ctx, r.product, partitions, tenancy.QuotaChange{})
	require.NoError(t, err)
	return r
}

// another returns the same product through another gateway, which does no
// background work until it is started.
func (r *rig) another() *rig {
	other := *r
	other.Service = New(r.store, tenancy.New(r.store, tenancy.Options{CacheTTL: testTTL, Logger: quiet}), quiet)
	return &other
}

// start runs the gateway's background work until stop is called or the test ends.
func (r *rig) start() (stop func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	ended := make(chan error, 1)
	go func() { ended <- r.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(r.t, <-ended)
	})
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) settings() *tenancy.Product {
	p, err := r.tenants.Refresh(r.ctx, r.product)
	require.NoError(r.t, err)
	return p
}

func millis(at int64) *time.Time { return new(time.UnixMilli(at)) }

func (r *rig) add(item string, at int64, tags ...string) Change {
	r.t.Helper()
	change, err := r.Add(r.ctx, r.product, Tags, item, tags, millis(at))
	require.NoError(r.t, err)
	return change
}

func (r *rig) remove(item string, tags ...string) Change {
	r.t.Helper()
	change, err := r.Remove(r.ctx, r.product, Tags, item, tags)
	require.NoError(r.t, err)
	return change
}

// fill gives a tag to n items, the i-th as link says.
func (r *rig) fill(tag string, n int, link func(i int) (item string, at int64)) {
	r.t.Helper()
	links := make([]Link, n)
	for i := range links {
		item, at := link(i)
		links[i] = Link{Tags, item, tag, millis(at)}
	}
	outcomes, err := r.ImportLinks(r.ctx, r.product, links)
	require.NoError(r.t, err)
	for _, outcome := range outcomes {
		require.NoError(r.t, outcome.Err)
	}
}

func numbered(i int) string { return fmt.Sprintf("p%05d", i) }

func (r *rig) names(relation Relation, item string) []string {
	r.t.Helper()
	lookup := &NamesLookup{Relation: relation, Item: item}
	r.Load(r.ctx, r.product, lookup)
	require.NoError(r.t, lookup.Err)
	return append([]string(nil), lookup.Names...)
}

func (r *rig) count(relation Relation, name string) int {
	r.t.Helper()
	lookup := &CountLookup{Relation: relation, Name: name}
	r.Load(r.ctx, r.product, lookup)
	require.NoError(r.t, lookup.Err)
	return int(lookup.Count)
}

// pages follows a lookup's cursors to the end.
func (r *rig) pages(lookup PageLookup) (edges []ItemEdge) {
	r.t.Helper()
	for {
		r.Load(r.ctx, r.product, &lookup)
		require.NoError(r.t, lookup.Err)
		if edges = append(edges, lookup.Page.Edges...); !lookup.Page.HasNext {
			return edges
		}
		lookup.After = lookup.Page.EndCursor()
	}
}

func (r *rig) list(tag string) []ItemEdge {
	r.t.Helper()
	return r.pages(PageLookup{Relation: Tags, Name: tag, First: MaxPageSize})
}

func (r *rig) find(filter Filter, first int) (edges []ItemEdge) {
	r.t.Helper()
	for lookup := (FindLookup{Filter: filter, First: first}); ; lookup.After = lookup.Page.EndCursor() {
		r.Load(r.ctx, r.product, &lookup)
		require.NoError(r.t, lookup.Err)
		if edges = append(edges, lookup.Page.Edges...); !lookup.Page.HasNext {
			return edges
		}
	}
}

func (r *rig) ranking(first int) (rows []TagCount) {
	r.t.Helper()
	for after := ""; ; {
		page, err := r.Tags(r.ctx, r.product, first, after)
		require.NoError(r.t, err)
		if rows = append(rows, page.Nodes...); !page.HasNext {
			return rows
		}
		after = page.Cursors[len(page.Cursors)-1]
	}
}

func items(edges []ItemEdge) (ids []string) {
	for _, edge := range edges {
		ids = append(ids, edge.Item)
	}
	return ids
}

func (r *rig) synonym(from, to string) Job {
	r.t.Helper()
	job, err := r.AddSynonym(r.ctx, r.product, from, to)
	require.NoError(r.t, err)
	return job
}

// await returns a job once it has ended.
func (r *rig) await(job Job) Job {
	r.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); job.State == jobs.Running; time.Sleep(5 * time.Millisecond) {
		require.True(r.t, time.Now().Before(deadline), "job %+v did not end", job)
		latest, err := r.Job(r.ctx, "", job.ID)
		require.NoError(r.t, err)
		job = *latest
	}
	require.Equal(r.t, jobs.Done, job.State, job.Error)
	return job
}

// byHand holds a job's lease, and returns a function that takes one step of it.
func (r *rig) byHand(job Job) (step func() (finished bool)) {
	_, err := r.store.ClaimJob(r.ctx, job.ID, "by hand", time.Hour)
	require.NoError(r.t, err)
	run := r.newDepartureStep()
	return func() bool {
		finished, err := run(r.ctx, &job)
		require.NoError(r.t, err)
		if finished {
			job.State = jobs.Done
			_, err = r.store.SaveJob(r.ctx, job, "by hand", 0)
			require.NoError(r.t, err)
		}
		return finished
	}
}

func (r *rig) verify(repair bool) (all VerifyStep) {
	r.t.Helper()
	for cursor := ""; ; {
		step, err := r.VerifyStep(r.ctx, r.product, cursor, repair)
		require.NoError(r.t, err)
		all.Links, all.Problems, all.Notes = all.Links+step.Links, append(all.Problems, step.Problems...), append(all.Notes, step.Notes...)
		if cursor = step.Next; cursor == "" {
			return all
		}
	}
}

// keys returns the product's keys that match a pattern after the hash tag.
func (r *rig) keys(pattern string) (keys []string) {
	r.t.Helper()
	for _, node := range r.redis.Nodes() {
		if role, err := node.Do(r.ctx, node.B().Role().Build()).ToArray(); err == nil {
			if kind, _ := role[0].ToString(); kind != "master" {
				continue
			}
		}
		for cursor := uint64(0); ; {
			entry, err := node.Do(r.ctx, node.B().Scan().Cursor(cursor).Match("{"+r.product+"*}"+pattern).Count(10_000).Build()).AsScanEntry()
			require.NoError(r.t, err)
			keys = append(keys, entry.Elements...)
			if cursor = entry.Cursor; cursor == 0 {
				break
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (r *rig) key(pattern string) string {
	r.t.Helper()
	keys := r.keys(pattern)
	require.NotEmpty(r.t, keys, pattern)
	return keys[0]
}

func tagOfKey(key string) string { return key[:strings.IndexByte(key, '}')+1] }

// raw sends one command on a key, as a script, which is how the embedded store takes writes.
func (r *rig) raw(command, key string, args ...string) rueidis.RedisResult {
	r.t.Helper()
	result := r.redis.Do(r.ctx, r.redis.B().Eval().Script("return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))").
		Numkeys(1).Key(key).Arg(command).Arg(args...).Build())
	if err := result.Error(); !rueidis.IsRedisNil(err) {
		require.NoError(r.t, err)
	}
	return result
}

func requireCode(t *testing.T, code problem.Code, mention string, err error) {
	t.Helper()
	require.Equal(t, code, problem.CodeOf(err), "%v", err)
	require.ErrorContains(t, err, mention)
}

// meanwhile repeats work in the background until the returned function is called.
func (r *rig) meanwhile(work func(i int) error) (stop func()) {
	stopped, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		for i := 0; ; i++ {
			select {
			case <-stopped:
				ended <- nil
				return
			default:
			}
			if err := work(i); err != nil {
				ended <- err
				return
			}
		}
	}()
	stop = sync.OnceFunc(func() {
		close(stopped)
		require.NoError(r.t, <-ended)
	})
	return stop
}
