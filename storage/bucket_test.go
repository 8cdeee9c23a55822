package storage_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/storage"
	"tagwell/storage/storetest"
)

func TestGatewaysDrawOnOneBucketUntilTheQuotaChanges(t *testing.T) {
	store, product := storetest.Cluster(t), storetest.ProductID(t)
	settle := func(gateway string, rate int, spent storage.Tokens) storage.Bucket {
		bucket, err := store.SettleBucket(t.Context(), product, gateway, rate, spent)
		require.NoError(t, err)
		return bucket
	}

	first := settle("a", 1, storage.Tokens{All: 101, Browser: 50})
	require.Equal(t, storage.Bucket{Left: storage.Tokens{All: -100, Browser: -49.2}, Gateways: 1}, first)

	second := settle("b", 1, storage.Tokens{All: 100})
	require.Equal(t, 2, second.Gateways)
	require.InDelta(t, -200, second.Left.All, 3, "the first debt stands, less a moment's refill")

	raised := settle("a", 1000, storage.Tokens{All: 1})
	require.Equal(t, storage.Bucket{Left: storage.Tokens{All: 999, Browser: 800}, Gateways: 2}, raised)
}
