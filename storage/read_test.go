package storage

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/loadtest/cluster"
	"tagwell/problem"
)

// fill makes so many keys under tag, each holding "1", and a sorted set as large.
func (s testedStore) fill(tag string, count int) (keys []string) {
	filler := scriptOf("fill", `for i = 1, ARGV[1] do
		redis.call('SET', KEYS[1] .. 'k' .. i, 1) redis.call('ZADD', KEYS[1] .. 'set', i, i) end`)
	require.NoError(s.t, s.write(s.t.Context(), bulk, call{filler, tag, []string{strconv.Itoa(count)}})[0].err)
	for i := range count {
		keys = append(keys, tag+"k"+strconv.Itoa(i+1))
	}
	return keys
}

// scanAll calls meddle after the first step, and returns all that the steps gave.
func scanAll(t *testing.T, step func(cursor string) ([]string, string, error), meddle func()) map[string]bool {
	t.Helper()
	seen := map[string]bool{}
	for cursor, steps := "", 0; steps == 0 || cursor != ""; steps++ {
		if steps == 1 {
			meddle()
		}
		found, next, err := step(cursor)
		require.NoError(t, err)
		require.True(t, steps > 0 || next != "", "the scan must take several steps")
		for _, text := range found {
			seen[text] = true
		}
		cursor = next
	}
	return seen
}

func TestFollowingTheCluster(t *testing.T) {
	t.Parallel()
	r := startOwnRedis(t, cluster.Options{Primaries: 2, Replicas: 1})
	s, ctx := openTested(t, Options{URL: r.URL()}), t.Context()
	move := func(tag string, to *cluster.Node, batch int, between func()) {
		require.NoError(t, r.MoveSlot(ctx, slotOf(tag), r.shardOf(tag).Primary, to, batch, between))
	}

	t.Run("while a slot migrates reads go on, and scripts wait", func(t *testing.T) {
		tag := tagOn("moving", 0, 2)
		keys := s.fill(tag, 20)
		written := make(chan error, 1)
		started := false
		move(tag, r.Nodes[1], 8, func() {
			if !started {
				started = true
				go func() { written <- s.count(ctx, interactive, tag, "n") }()
			}
			for _, result := range s.get(fromPrimary, keys...) {
				require.NoError(t, result.Error())
			}
			require.Empty(t, s.value(tag+"n"))
			pairs, _, err := s.scanKey(ctx, "ZSCAN", tag+"set", "")
			require.NoError(t, err)
			require.Len(t, pairs, 40)
		})
		require.NoError(t, <-written)
		require.Equal(t, "1", s.value(tag+"n"))
	})

	t.Run("a scan misses no key of a slot that moves to a finished node", func(t *testing.T) {
		tags := []string{tagOn("scan", 0, 2), tagOn("scan", 1, 2)}
		keys := append(s.fill(tags[0], 5), s.fill(tags[1], 2500)...)
		seen := scanAll(t, func(cursor string) ([]string, string, error) {
			return s.scan(ctx, tags, "{scan*}k*", cursor)
		}, func() { move(tags[1], r.Nodes[0], 1000, nil) })
		require.Len(t, seen, len(keys))

		_, _, err := s.scan(ctx, tags, "*", "nonsense")
		require.Equal(t, problem.BadInput, problem.CodeOf(err))
	})

	t.Run("scans miss nothing over a failover", func(t *testing.T) {
		tag := tagOn("handed", 0, 2)
		keys := s.fill(tag, 2500)
		failOver := func() {
			heir := r.shardOf(tag).Replicas[0]
			r.do(heir, "CLUSTER", "FAILOVER")
			require.Eventually(t, func() bool { return heir.Info(ctx, "role") == "master" }, time.Minute, 10*time.Millisecond)
			require.NoError(t, r.AwaitHealthy(ctx))
		}
		members := map[string]bool{}
		seen := scanAll(t, func(cursor string) ([]string, string, error) {
			return s.scan(ctx, []string{tag}, tag+"k*", cursor)
		}, func() {
			members = scanAll(t, func(cursor string) ([]string, string, error) {
				return s.scanKey(ctx, "ZSCAN", tag+"set", cursor)
			}, failOver)
		})
		require.Len(t, seen, len(keys))
		require.Len(t, members, len(keys))
	})

	t.Run("a dead shard fails only its own results, until its replica takes over", func(t *testing.T) {
		alive, dead := tagOn("a", 0, 2), tagOn("a", 1, 2)
		both := []call{{countScript, alive, []string{"n"}}, {countScript, dead, []string{"n"}}}
		for _, written := range s.write(ctx, interactive, both...) {
			require.NoError(t, written.err)
		}
		lagging := openTested(t, Options{URL: r.URL(), ReplicaReads: true})
		shard := r.shardOf(dead)
		heir := shard.Replicas[0]
		awaitNil(t, func() error {
			if !lagging.nodeAt(heir.Addr).health.Load().servesCopies {
				return errors.New("the replica serves no reads yet")
			}
			return nil
		})
		shard.Primary.Kill()

		results := s.get(fromAny, dead+"n", alive+"n")
		requireOutage(t, unavailable("reading", results[0].Error()))
		require.NoError(t, results[1].Error())
		replies := s.write(ctx, interactive, both...)
		require.NoError(t, replies[0].err)
		requireOutage(t, replies[1].err)
		require.NoError(t, lagging.get(fromAny, dead+"n")[0].Error())
		require.Error(t, lagging.get(fromPrimary, dead+"n")[0].Error())

		r.do(heir, "CLUSTER", "FAILOVER", "TAKEOVER")
		s.awaitCount(dead, "n")
		require.Equal(t, "2", s.value(dead+"n"))
	})
}

// impatient is cancelled once so many pipelines have begun to wait on it.
type impatient struct {
	context.Context
	cancel    context.CancelFunc
	pipelines atomic.Int32
}

func (c *impatient) Done() <-chan struct{} {
	if c.pipelines.Add(-1) == 0 {
		c.cancel()
	}
	return c.Context.Done()
}

// rueidis sends a pipeline even after its caller has gone. If another read has
// overwritten its commands by then, replies can go to the wrong callers.
func TestAReadThatWasGivenUpOnKeepsItsCommands(t *testing.T) {
	t.Parallel()
	r := startOwnRedis(t, cluster.Options{Primaries: 2})
	s := openTested(t, Options{URL: r.URL(), Timeout: time.Minute})
	stalled, alive, alsoAlive := tagOn("a", 0, 2), tagOn("a", 1, 2), tagOn("b", 1, 2)
	keys := s.fill(stalled, 1)
	giveUpOn := func(shards int32, keys ...string) {
		ctx := new(impatient)
		ctx.Context, ctx.cancel = context.WithCancel(t.Context())
		ctx.pipelines.Store(shards)
		require.ErrorIs(t, s.getWithin(ctx, fromPrimary, keys...)[0].Error(), context.Canceled)
	}

	r.Nodes[0].Freeze()
	giveUpOn(1, stalled+strings.Repeat("k", 32<<20)) // fills the socket, so what follows stays in the queue
	for range 8 {
		giveUpOn(2, stalled+"set", keys[0], alive+"n") // Redis counts each GET of a sorted set as an error
		s.get(fromPrimary, alive+"n", alsoAlive+"n")
	}
	r.Nodes[0].Thaw()

	require.Equal(t, "1", s.value(keys[0]))
	require.Equal(t, "count=8", r.Nodes[0].Info(t.Context(), "errorstat_WRONGTYPE"))
}
