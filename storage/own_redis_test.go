package storage

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/require"

	"tagwell/loadtest/cluster"
	"tagwell/loadtest/process"
	"tagwell/problem"
)

// countScript adds one to a counter, so a test sees how often it ran.
var countScript = scriptOf("count", luaFile("lib/fence")+"return redis.call('INCR', KEYS[1] .. ARGV[#ARGV])")

// ownRedis is a cluster or node that one test may break.
type ownRedis struct {
	*cluster.Cluster
	t *testing.T
}

// startOwnRedis starts nodes that never fail over by themselves, however busy
// the machine is. TAGWELL_TEST_SERVER names another server program.
func startOwnRedis(t *testing.T, options cluster.Options) ownRedis {
	t.Helper()
	options.Server = os.Getenv("TAGWELL_TEST_SERVER")
	if _, err := exec.LookPath("redis-server"); err != nil && options.Server == "" {
		require.NotEqual(t, "true", os.Getenv("CI"), "needs redis-server")
		t.Skip("needs redis-server")
	}
	options.Dir = t.TempDir()
	options.Settings = append([]string{"appendfsync no", "cluster-node-timeout 120000", "cluster-allow-replica-migration no"}, options.Settings...)
	c, err := cluster.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(c.Stop)
	return ownRedis{c, t}
}

// testedStore is a running store with shorthands for counters.
type testedStore struct {
	*Store
	t     *testing.T
	ended chan error
}

func openTested(t *testing.T, options Options) testedStore {
	t.Helper()
	if options.Timeout == 0 {
		options.Timeout = 30 * time.Second
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	s, err := Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	tested := testedStore{s, t, make(chan error, 1)}
	go func() { tested.ended <- s.Run(t.Context()) }()
	return tested
}

func (s testedStore) count(ctx context.Context, l lane, tag, name string) error {
	return s.write(ctx, l, call{countScript, tag, []string{name}})[0].err
}

// countBriefly is for a write that the test expects to hang.
func (s testedStore) countBriefly(tag, name string) error {
	ctx, cancel := context.WithTimeout(s.t.Context(), 400*time.Millisecond)
	defer cancel()
	return s.count(ctx, interactive, tag, name)
}

func (s testedStore) awaitCount(tag, name string) {
	s.t.Helper()
	awaitNil(s.t, func() error { return s.count(s.t.Context(), interactive, tag, name) })
}

func (s testedStore) get(from source, keys ...string) []rueidis.RedisResult {
	s.t.Helper()
	return s.getWithin(s.t.Context(), from, keys...)
}

func (s testedStore) getWithin(ctx context.Context, from source, keys ...string) []rueidis.RedisResult {
	s.t.Helper()
	b, err := s.builder()
	require.NoError(s.t, err)
	var cmds []rueidis.Completed
	for _, key := range keys {
		cmds = append(cmds, b.Get().Key(key).Build())
	}
	return s.read(ctx, from, cmds...)
}

// value returns a counter, or "" if there is none.
func (s testedStore) value(key string) string {
	s.t.Helper()
	text, err := s.get(fromPrimary, key)[0].ToString()
	if !rueidis.IsRedisNil(err) {
		require.NoError(s.t, err)
	}
	return text
}

func (r ownRedis) do(node *cluster.Node, words ...string) {
	r.t.Helper()
	require.NoError(r.t, node.Do(r.t.Context(), words...).Error())
}

func (r ownRedis) shardOf(tag string) cluster.Shard {
	r.t.Helper()
	shard, err := r.ShardOf(r.t.Context(), r.Nodes[0], tag)
	require.NoError(r.t, err)
	return shard
}

// tagOn returns a hash tag that starts with name and lies on one of so many
// shards, as they were at the start.
func tagOn(name string, shard, shards int) string {
	for i := 0; ; i++ {
		if tag := "{" + name + strconv.Itoa(i) + "}"; slotOf(tag)*shards/slotCount == shard {
			return tag
		}
	}
}

func awaitNil(t *testing.T, ready func() error) {
	t.Helper()
	require.NoError(t, process.Poll(t.Context(), ready))
}

func requireOutage(t *testing.T, err error) {
	t.Helper()
	require.Equal(t, problem.Unavailable, problem.CodeOf(err), "%v", err)
}
