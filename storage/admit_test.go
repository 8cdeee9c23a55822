package storage

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/loadtest/cluster"
)

func openingError(t *testing.T, options Options) error {
	t.Helper()
	options.Logger = slog.New(slog.DiscardHandler)
	s, err := Open(t.Context(), options)
	if err == nil {
		s.Close()
	}
	return err
}

func TestStartUpChecksNameTheFix(t *testing.T) {
	t.Parallel()
	r := startOwnRedis(t, cluster.Options{Settings: []string{"appendonly no", "maxmemory-policy allkeys-lru"}})
	node, options := r.Nodes[0], Options{URL: r.URL()}

	require.ErrorContains(t, openingError(t, options), `set "maxmemory-policy noeviction"`)
	r.do(node, "CONFIG", "SET", "maxmemory-policy", "volatile-lru")
	require.ErrorContains(t, openingError(t, options), `set "appendonly yes", add a replica, or accept the risk with --allow-volatile`)
	require.Equal(t, "", node.Info(t.Context(), "db0"), "a refused start writes nothing")

	options.AllowVolatile = true
	require.Equal(t, "1", openTested(t, options).value(formatKey()))
	require.ErrorContains(t, openingError(t, Options{URL: r.URL(), ReplicaReads: true}), "needs a cluster")
	r.do(node, "SET", formatKey(), "2")
	require.ErrorContains(t, openingError(t, options), "upgrade Tagwell")
	r.do(node, "REPLICAOF", "127.0.0.1", "0")
	require.ErrorContains(t, openingError(t, options), "the primary's address")
}

func TestRedisBeforeVersion7IsRefused(t *testing.T) {
	require.ErrorContains(t, checkServer("a:1", serverInfo{"redis_version": "6.2.14"}), "use Redis 7.0 or later")
	require.NoError(t, checkServer("a:1", serverInfo{"redis_version": "10.0.1"}))
}

func TestStoreStartsWithoutRedisAndRecoversByItself(t *testing.T) {
	t.Parallel()
	r := startOwnRedis(t, cluster.Options{})
	r.Nodes[0].Kill()
	s := openTested(t, Options{URL: r.URL()})

	for _, want := range []string{"1", "2"} {
		_, err := s.ProductIDs(t.Context())
		requireOutage(t, err)
		requireOutage(t, s.count(t.Context(), interactive, "{a}", "n"))
		require.NoError(t, r.Nodes[0].Restart(t.Context()))
		s.awaitCount("{a}", "n")
		require.Equal(t, want, s.value("{a}n"))
		r.Nodes[0].Kill()
	}
}

func TestRunFailsWhenALateStartUpCheckDoes(t *testing.T) {
	t.Parallel()
	r := startOwnRedis(t, cluster.Options{Settings: []string{"maxmemory-policy allkeys-lfu"}})
	r.Nodes[0].Kill()
	s := openTested(t, Options{URL: r.URL()})
	require.NoError(t, r.Nodes[0].Restart(t.Context()))
	require.ErrorContains(t, <-s.ended, "maxmemory-policy")
	requireOutage(t, s.count(t.Context(), interactive, "{a}", "n"))
}

func TestANodeThatIsStillLoadingIsCheckedAfterwards(t *testing.T) {
	t.Parallel()
	r := startOwnRedis(t, cluster.Options{Settings: []string{"appendonly no", "key-load-delay 1000", "loading-process-events-interval-bytes 1024"}})
	node, ctx := r.Nodes[0], t.Context()
	r.do(node, "EVAL", "for i = 1, 60000 do redis.call('SET', i, 'some text') end return 1", "0")
	r.do(node, "SAVE")
	node.Kill()
	restarted := make(chan error, 1)
	go func() { restarted <- node.Restart(ctx) }()
	require.Eventually(t, func() bool { return node.Info(ctx, "loading") == "1" }, time.Minute, time.Millisecond)

	s := openTested(t, Options{URL: r.URL()})
	r.do(node, "CONFIG", "SET", "key-load-delay", "0")
	require.NoError(t, <-restarted)
	select {
	case err := <-s.ended:
		require.ErrorContains(t, err, "--allow-volatile")
	case <-time.After(20 * time.Second):
		require.Fail(t, "the gateway went on with a Redis that keeps nothing")
	}
}
