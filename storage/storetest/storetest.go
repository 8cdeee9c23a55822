// Package storetest opens stores for tests, so that one suite runs on both the
// embedded store and a real cluster.
package storetest

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/storage"
	"tagwell/storage/embedded"
)

// timeout is long, so that a busy machine fails no test.
const timeout = time.Minute

// Each runs fn as the subtests "embedded" and "cluster".
func Each(t *testing.T, fn func(t *testing.T, store *storage.Store)) {
	t.Helper()
	t.Run("embedded", func(t *testing.T) { fn(t, Embedded(t)) })
	t.Run("cluster", func(t *testing.T) { fn(t, Cluster(t)) })
}

// Embedded opens an empty embedded store.
func Embedded(tb testing.TB) *storage.Store {
	tb.Helper()
	server, err := embedded.Open(tb.TempDir(), slog.New(slog.DiscardHandler))
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, server.Close()) })
	return Open(tb, storage.Options{Dial: server.Dial})
}

// Cluster opens the cluster at ClusterURL. All tests share it, so each keeps to
// its own products.
func Cluster(tb testing.TB) *storage.Store {
	tb.Helper()
	return Open(tb, storage.Options{URL: ClusterURL(tb)})
}

// ClusterURL returns TAGWELL_TEST_REDIS. Without it the test is skipped, or
// fails if CI is "true".
func ClusterURL(tb testing.TB) string {
	tb.Helper()
	url := os.Getenv("TAGWELL_TEST_REDIS")
	if url == "" {
		const advice = "needs Redis: run `make cluster`, and set TAGWELL_TEST_REDIS to the URL that it prints"
		require.NotEqual(tb, "true", os.Getenv("CI"), advice)
		tb.Skip(advice)
	}
	return url
}

// Open opens a store, and runs it until the test ends.
func Open(tb testing.TB, options storage.Options) *storage.Store {
	tb.Helper()
	if options.Timeout == 0 {
		options.Timeout = timeout
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	ctx, cancel := context.WithCancel(context.Background())
	tb.Cleanup(cancel)
	store, err := storage.Open(ctx, options)
	require.NoError(tb, err)
	ended := make(chan error, 1)
	go func() { ended <- store.Run(ctx) }()
	tb.Cleanup(func() {
		cancel()
		err := <-ended
		store.Close()
		require.NoError(tb, err)
	})
	_, err = store.LoadCatalog(ctx, ProductID(tb), nil)
	require.NoError(tb, err, "the store does not answer")
	return store
}

// ProductID returns an id that no other test uses.
func ProductID(tb testing.TB) string {
	tb.Helper()
	return "test-" + strings.ToLower(rand.Text()[:12])
}
