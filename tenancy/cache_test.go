package tenancy

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/storage"
	"tagwell/storage/storetest"
)

func TestAGatewayThatSleptThroughASynonymsLifeStillWaitsForTheOthers(t *testing.T) {
	store, id := storetest.Embedded(t), storetest.ProductID(t)
	busy, idle := New(store, Options{OnlyGateway: true}), New(store, Options{CacheTTL: time.Hour})
	_, _, err := busy.CreateProduct(t.Context(), id, 1, QuotaChange{})
	require.NoError(t, err)
	before, err := idle.Product(t.Context(), id)
	require.NoError(t, err)
	idle.entry(id).latest.Store(&dated[*Product]{before, time.Now().Add(-3 * time.Hour)})

	for _, change := range []func(*storage.Edit){
		func(edit *storage.Edit) { edit.SetSynonym("a", "b") },
		func(edit *storage.Edit) { edit.RemoveSynonym("a") },
	} {
		_, err := busy.Edit(t.Context(), id, func(_ *Product, edit *storage.Edit) error {
			change(edit)
			return nil
		})
		require.NoError(t, err)
	}
	after, err := idle.Product(t.Context(), id)
	require.NoError(t, err)
	require.True(t, after.AgreedAt(storage.Subject{Relation: storage.Tags, Name: "a"}).After(time.Now()))
}
