package storage

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"tagwell/loadtest/cluster"
)

// Not parallel, so that every new goroutine is this store's.
func TestCutConnectionsAndCloseLeaveNothingBehind(t *testing.T) {
	r := startOwnRedis(t, cluster.Options{Primaries: 1})
	node, before := r.Nodes[0], goleak.IgnoreCurrent()
	s := openTested(t, Options{URL: r.URL()})
	for range 5 {
		for l := range laneCount {
			awaitNil(t, func() error { return s.count(t.Context(), l, "{a}", "n") })
		}
		r.do(node, "CLIENT", "KILL", "TYPE", "normal")
	}
	s.awaitCount("{a}", "n")

	s.Close()
	require.NoError(t, <-s.ended)
	requireOutage(t, s.count(t.Context(), interactive, "{a}", "n"))
	require.Eventually(t, func() bool { return node.Info(t.Context(), "connected_clients") == "1" }, time.Minute, 10*time.Millisecond)
	awaitNil(t, func() error { return goleak.Find(before) })
}
