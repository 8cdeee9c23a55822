package tenancy_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"tagwell/problem"
	"tagwell/storage"
	"tagwell/storage/storetest"
	"tagwell/tenancy"
)

func TestOfGatewaysRacingToCreateAProductOneWinsAndNoKeyIsLost(t *testing.T) {
	storetest.Each(t, func(t *testing.T, store *storage.Store) {
		id := storetest.ProductID(t)
		codes := make([]problem.Code, 8)
		var racers errgroup.Group
		for i := range codes {
			racers.Go(func() error {
				s := gatewayOn(store, "")
				_, _, err := s.CreateProduct(t.Context(), id, 1, tenancy.QuotaChange{})
				codes[i] = problem.CodeOf(err)
				_, _, err = s.CreateKey(t.Context(), id, tenancy.AllScopes, nil)
				return err
			})
		}
		require.NoError(t, racers.Wait())
		slices.Sort(codes)
		require.Equal(t, append([]problem.Code{""}, slices.Repeat([]problem.Code{problem.Conflict}, 7)...), codes)
		p, err := gatewayOn(store, "").Product(t.Context(), id)
		require.NoError(t, err)
		require.Len(t, p.Keys(), 9)
	})
}

func TestBadProductsAreRefusedWithTheCause(t *testing.T) {
	s := gatewayOn(storetest.Embedded(t), "")
	for mention, bad := range map[string]struct {
		id         string
		partitions int
		quota      tenancy.QuotaChange
	}{
		"product id":             {"Photos}", 1, tenancy.QuotaChange{}},
		"partitions is 257":      {"a", 257, tenancy.QuotaChange{}},
		"requestsPerSecond is 0": {"a", 1, tenancy.QuotaChange{RequestsPerSecond: new(0)}},
		"maxLinks is -1":         {"a", 1, tenancy.QuotaChange{MaxLinks: new(int64(-1))}},
	} {
		_, _, err := s.CreateProduct(t.Context(), bad.id, bad.partitions, bad.quota)
		require.Equal(t, problem.BadInput, problem.CodeOf(err))
		require.ErrorContains(t, err, mention)
	}
	products, err := s.Products(t.Context())
	require.NoError(t, err)
	require.Empty(t, products)
}

func TestSetQuotaChangesOnlyWhatItNames(t *testing.T) {
	s := gatewayOn(storetest.Embedded(t), "")
	id, secret := createProduct(t, s, 1)
	_, err := s.SetQuota(t.Context(), id, tenancy.QuotaChange{MaxLinks: new(int64(9))})
	require.NoError(t, err)
	p, err := s.SetQuota(t.Context(), id, tenancy.QuotaChange{RequestsPerSecond: new(7)})
	require.NoError(t, err)
	require.Equal(t, tenancy.Quota{RequestsPerSecond: 7, MaxLinks: 9, MaxTagsPerItem: 1000}, p.Quota)
	caller, err := s.Authenticate(t.Context(), secret)
	require.NoError(t, err)
	require.Equal(t, 7, caller.RequestsPerSecond)
}
