package storage

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/loadtest/cluster"
)

// The first attempt reaches the primary alone, and the repeat finds nothing left
// to change. From Redis 7.2 on, WAIT covers only what its own connection changed.
func TestARepeatThatChangesNothingWaitsForTheFirstAttempt(t *testing.T) {
	t.Parallel()
	r := startOwnRedis(t, cluster.Options{Primaries: 1, Replicas: 1, Proxied: true})
	first, ctx := openTested(t, Options{URL: r.URL()}), t.Context()
	current := func() *Catalog {
		c, err := first.LoadCatalog(ctx, "photos", nil)
		require.NoError(t, err)
		return c
	}
	creation := NewEdit(current())
	creation.Create(1, Quota{MaxTagsPerItem: 10})
	_, err := first.Commit(ctx, creation)
	require.NoError(t, err)
	catalog := current()

	// Each test gets a gateway whose own connection has nothing left to confirm.
	requireRepeatWaits := func(t *testing.T, attempt func(context.Context) error, ran func() bool, repeat func(context.Context, testedStore) error) {
		second := openTested(t, Options{URL: r.URL()})
		require.NoError(t, second.count(ctx, interactive, "{a}", "warm"))
		hold := r.Nodes[0].Proxy.HoldReplication()
		attempted := make(chan error, 1)
		go func() { attempted <- attempt(ctx) }()
		require.Eventually(t, ran, time.Minute, time.Millisecond)

		brief, cancel := context.WithTimeout(ctx, 400*time.Millisecond)
		defer cancel()
		early := repeat(brief, second)
		hold.Release(true)
		requireOutage(t, early)
		require.NoError(t, <-attempted)
		require.NoError(t, repeat(ctx, second))
	}

	t.Run("a link", func(t *testing.T) {
		add := func(ctx context.Context, s testedStore) error {
			return s.EditItem(ctx, catalog, nil, &ItemEdit{Mode: Add, Relation: Tags, Item: "p1", Names: []Named{{Name: "sunset"}}})
		}
		requireRepeatWaits(t, func(ctx context.Context) error { return add(ctx, first) }, func() bool {
			read := &NamesRead{Relation: Tags, Item: "p1"}
			first.LoadCurrent(ctx, catalog.Space, read)
			return len(read.Names) == 1
		}, add)
	})

	t.Run("a catalog edit", func(t *testing.T) {
		edit := NewEdit(catalog)
		edit.SetSynonym("sundown", "sunset")
		requireRepeatWaits(t, func(ctx context.Context) error {
			_, err := first.Commit(ctx, edit)
			return err
		}, func() bool { return current().Version == edit.Version }, func(ctx context.Context, s testedStore) error {
			stands, err := s.ConfirmCatalog(ctx, current())
			require.Equal(t, err == nil, stands)
			return err
		})
		stands, err := first.ConfirmCatalog(ctx, catalog)
		require.NoError(t, err)
		require.False(t, stands)
		require.Equal(t, edit.Version, current().Version)
	})
}
