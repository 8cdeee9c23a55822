package storage

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"tagwell/loadtest/cluster"
	"tagwell/problem"
)

func TestWritesOnOneNode(t *testing.T) {
	t.Parallel()
	r := startOwnRedis(t, cluster.Options{Proxied: true})
	node, s, ctx := r.Nodes[0], openTested(t, Options{URL: r.URL()}), t.Context()
	require.NoError(t, s.count(ctx, interactive, "{a}", "warm"))

	t.Run("callers that wait together share a batch, and one that gave up is left out", func(t *testing.T) {
		hold := node.Proxy.HoldScripts()
		var callers sync.WaitGroup
		errs := make([]error, 51)
		callers.Go(func() { errs[50] = s.count(ctx, interactive, "{a}", "shared") })
		<-hold.Caught
		requireOutage(t, s.countBriefly("{a}", "abandoned"))
		before := s.RoundTrips()
		for i := range 50 {
			callers.Go(func() { errs[i] = s.count(ctx, interactive, "{a}", "shared") })
		}
		queue := s.primaries()[0].writers[interactive].queue
		require.Eventually(t, func() bool { return len(queue) == 51 }, time.Minute, time.Millisecond)
		hold.Release(true)
		callers.Wait()
		require.NoError(t, errors.Join(errs...))
		require.LessOrEqual(t, s.RoundTrips()-before, uint64(3))
		require.Equal(t, "51", s.value("{a}shared"))
		require.Empty(t, s.value("{a}abandoned"))
	})

	t.Run("a write whose reply was lost is not sent again", func(t *testing.T) {
		node.Proxy.LoseReply()
		requireOutage(t, s.count(ctx, interactive, "{a}", "lost"))
		require.NoError(t, s.count(ctx, interactive, "{a}", "next"))
		require.Equal(t, "1", s.value("{a}lost"))
	})

	t.Run("a write that timed out does not start later", func(t *testing.T) {
		hold := node.Proxy.HoldScripts()
		requireOutage(t, s.countBriefly("{a}", "late"))
		<-hold.Caught
		hold.Release(true)
		require.NoError(t, s.count(ctx, interactive, "{a}", "next"))
		require.Empty(t, s.value("{a}late"))
	})

	t.Run("SCRIPT FLUSH goes unnoticed", func(t *testing.T) {
		r.do(node, "SCRIPT", "FLUSH")
		require.NoError(t, s.count(ctx, interactive, "{a}", "flushed"))
		require.Equal(t, "1", s.value("{a}flushed"))
	})

	t.Run("a full Redis refuses writes and serves reads", func(t *testing.T) {
		r.do(node, "CONFIG", "SET", "maxmemory", "1")
		err := s.count(ctx, interactive, "{a}", "warm")
		requireOutage(t, err)
		require.ErrorContains(t, err, "the store is full")
		require.Equal(t, "1", s.value("{a}warm"))
		r.do(node, "CONFIG", "SET", "maxmemory", "0")
	})

	t.Run("a faulty script is INTERNAL, and fails alone", func(t *testing.T) {
		replies := s.write(ctx, bulk,
			call{scriptOf("unparsable", "return ("), "{a}", nil},
			call{scriptOf("failing", "return nothing.here"), "{a}", nil},
			call{scriptOf("silent", "return nil"), "{a}", nil})
		require.Equal(t, problem.Internal, problem.CodeOf(replies[0].err))
		require.Equal(t, problem.Internal, problem.CodeOf(replies[1].err))
		require.NoError(t, replies[2].err)
	})

	t.Run("a posted call runs", func(t *testing.T) {
		s.post(call{countScript, "{a}", []string{"posted"}})
		awaitNil(t, func() error { return s.get(fromPrimary, "{a}posted")[0].Error() })
	})

	t.Run("a traced request gets spans without its text", func(t *testing.T) {
		recorder := tracetest.NewSpanRecorder()
		traced, parent := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)).Tracer("").Start(ctx, "request")
		require.NoError(t, s.count(traced, interactive, "{a}", "private"))
		s.read(traced, fromAny, s.commands.Load().Get().Key("{a}private").Build())
		var names []string
		for _, span := range recorder.Ended() {
			names = append(names, span.Name())
			require.Equal(t, parent.SpanContext(), span.Parent())
			for _, attribute := range span.Attributes() {
				require.NotContains(t, attribute.Value.String(), "private")
			}
		}
		require.Equal(t, []string{"redis count", "redis GET"}, names)
	})

	t.Run("a frozen node gives UNAVAILABLE to a caller with no deadline", func(t *testing.T) {
		hasty := openTested(t, Options{URL: r.URL(), Timeout: time.Second})
		hasty.awaitCount("{a}", "next")
		node.Freeze()
		requireOutage(t, unavailable("reading", hasty.get(fromPrimary, "{a}warm")[0].Error()))
		requireOutage(t, hasty.count(context.Background(), interactive, "{a}", "next"))
		node.Thaw()
		hasty.awaitCount("{a}", "next")
	})
}

func TestWritesWaitForALiveReplica(t *testing.T) {
	t.Parallel()
	r := startOwnRedis(t, cluster.Options{Primaries: 1, Replicas: 1, Proxied: true})
	primary, replica, ctx := r.Nodes[0], r.Nodes[1], t.Context()
	s, strict := openTested(t, Options{URL: r.URL()}), openTested(t, Options{URL: r.URL(), MinReplicas: 1})
	require.NoError(t, strict.count(ctx, interactive, "{a}", "n"))
	require.Zero(t, s.ShardsWithoutReplica())

	hold := primary.Proxy.HoldReplication()
	requireOutage(t, s.countBriefly("{a}", "held"))
	require.NoError(t, s.count(ctx, unconfirmed, "{a}", "held"))
	hold.Release(true)
	require.NoError(t, s.count(ctx, interactive, "{a}", "n"))

	replica.Kill()
	require.NoError(t, s.count(ctx, interactive, "{a}", "n"), "a dead replica is not waited for")
	require.ErrorContains(t, strict.count(ctx, interactive, "{a}", "n"), "--min-replicas")
	require.NoError(t, strict.count(ctx, unconfirmed, "{a}", "other"))
	require.Equal(t, "3", s.value("{a}n"), "the refused write did not run")
	require.Eventually(t, func() bool { return s.ShardsWithoutReplica() == 1 }, time.Minute, 10*time.Millisecond)

	require.NoError(t, replica.Restart(ctx))
	strict.awaitCount("{a}", "n")
}

// A primary that was replaced while it stalled has no replica, and says so.
func TestAReplacedPrimaryAcknowledgesNothing(t *testing.T) {
	t.Parallel()
	r := startOwnRedis(t, cluster.Options{Primaries: 1, Replicas: 1})
	primary, replica, ctx := r.Nodes[0], r.Nodes[1], t.Context()
	s, err := Open(ctx, Options{URL: r.URL(), Timeout: time.Minute}) // never run, so its view stays old
	require.NoError(t, err)
	defer s.Close()
	stale := testedStore{Store: s, t: t}
	require.NoError(t, stale.count(ctx, interactive, "{a}", "n"))

	// The replica forgets the primary, so the primary never hears of its promotion.
	r.do(replica, "CLUSTER", "RESET", "SOFT")
	require.Eventually(t, func() bool {
		return s.nodeAt(primary.Addr).health.Load().liveReplicas == 0 && s.nodeAt(replica.Addr).health.Load().isPrimary
	}, time.Minute, 10*time.Millisecond)
	listing := *s.nodeAt(primary.Addr).listed.Load()
	listing.at = time.Now()
	s.nodeAt(primary.Addr).listed.Store(&listing)
	requireOutage(t, stale.countBriefly("{a}", "n"))
}

// After a managed service's failover, its name can mean either server for a while.
func TestAWriterThatReachedAReplicaDialsAgain(t *testing.T) {
	t.Parallel()
	r := startOwnRedis(t, cluster.Options{Replicas: 1, Proxied: true})
	primary, replica, ctx := r.Nodes[0], r.Nodes[1], t.Context()
	s := openTested(t, Options{URL: "redis://" + primary.Addr})

	primary.Proxy.LeadTo(replica)
	requireOutage(t, s.count(ctx, interactive, "{a}", "n"))
	primary.Proxy.LeadTo(primary)
	require.NoError(t, s.count(ctx, interactive, "{a}", "n"))
	require.Equal(t, "1", s.value("{a}n"))
}
