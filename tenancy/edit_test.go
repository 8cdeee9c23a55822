package tenancy_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/storage"
	"tagwell/storage/storetest"
	"tagwell/tenancy"
)

func editing(t *testing.T, s *tenancy.Service, id string, change func(*storage.Edit)) *tenancy.Product {
	t.Helper()
	p, err := s.Edit(t.Context(), id, func(_ *tenancy.Product, edit *storage.Edit) error {
		change(edit)
		return nil
	})
	require.NoError(t, err)
	return p
}

func TestAnEditSeesItselfHoweverSlowTheCatalogIsToLoad(t *testing.T) {
	storetest.Each(t, func(t *testing.T, store *storage.Store) {
		// To this gateway every load is slow, so it asks the partitions too.
		s := tenancy.New(store, tenancy.Options{CacheTTL: time.Microsecond})
		id, _ := createProduct(t, s, 4)
		for links := range int64(20) {
			p, err := s.SetQuota(t.Context(), id, tenancy.QuotaChange{MaxLinks: &links})
			require.NoError(t, err)
			require.Equal(t, links, p.Quota.MaxLinks)
			held, err := store.PartitionVersion(t.Context(), p.Space, 1)
			require.NoError(t, err)
			require.Equal(t, p.Version, held)
		}
	})
}

func TestANameStaysDisputedThroughLaterEdits(t *testing.T) {
	store := storetest.Embedded(t)
	id, _ := createProduct(t, gatewayOn(store, ""), 1)
	s := tenancy.New(store, tenancy.Options{CacheTTL: time.Hour})
	tag := func(name string) storage.Subject { return storage.Subject{Relation: storage.Tags, Name: name} }

	first := editing(t, s, id, func(edit *storage.Edit) { edit.SetSynonym("a", "b") })
	require.True(t, first.AgreedAt(tag("a")).After(time.Now()))
	second := editing(t, s, id, func(edit *storage.Edit) { edit.SetSynonym("c", "d") })
	require.Equal(t, first.AgreedAt(tag("a")), second.AgreedAt(tag("a")))
	require.Zero(t, second.AgreedAt(tag("untouched")))
}

func TestDeletingAUserDoesNotReloadTheSynonyms(t *testing.T) {
	s := gatewayOn(storetest.Embedded(t), "")
	id, _ := createProduct(t, s, 1)
	user := storage.Subject{Relation: storage.Users, Name: "u1"}

	before := editing(t, s, id, func(edit *storage.Edit) { edit.SetSynonym("a", "b") })
	after := editing(t, s, id, func(edit *storage.Edit) { edit.MarkLeaving(user, storage.Departure{Job: "j"}) })
	require.True(t, after.BeingDeleted(user))
	require.Equal(t, reflect.ValueOf(before.Synonyms).Pointer(), reflect.ValueOf(after.Synonyms).Pointer())
	require.Empty(t, editing(t, s, id, func(edit *storage.Edit) { edit.RemoveSynonym("a") }).Synonyms)
}
