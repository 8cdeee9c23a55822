package storage

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/require"

	"tagwell/storage/embedded"
)

// interrupted is a read during which something else happens, once, between its
// first and second round trips.
type interrupted struct {
	*ListRead
	meanwhile func()
}

func (r *interrupted) take(results []rueidis.RedisResult) (bool, error) {
	r.meanwhile()
	r.meanwhile = func() {}
	return r.ListRead.take(results)
}

func TestAShardCutBetweenDirectoryAndShardsHidesNoLink(t *testing.T) {
	server, err := embedded.Open(t.TempDir(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer server.Close()
	s, err := Open(t.Context(), Options{Dial: server.Dial})
	require.NoError(t, err)
	defer s.Close()
	c := &Catalog{Space: newSpace("p", 1, 1), Version: 1, Quota: Quota{MaxTagsPerItem: 10}}

	for _, oldest := range []bool{true, false} {
		tag := fmt.Sprint(oldest)
		add := func(at int64) {
			edit := &ItemEdit{Mode: Add, Relation: Tags, Item: fmt.Sprint("p", at), Names: []Named{{tag, at}}}
			require.NoError(t, s.EditItem(t.Context(), c, nil, edit))
		}
		for i := range int64(256) {
			add(2 * i)
		}
		read := &interrupted{&ListRead{Subject: Subject{Tags, tag}, Oldest: oldest, Limit: 1000}, func() { add(101); add(401) }}
		s.Load(t.Context(), c.Space, read)
		require.NoError(t, read.Err)
		require.Len(t, read.Links, 258)
		require.Equal(t, 1, read.restarts)
	}
}

func TestPartitionsSpreadEvenlyOverTheSlots(t *testing.T) {
	require.Equal(t, 12182, slotOf("{foo}bar"), "as CLUSTER KEYSLOT foo")
	for _, n := range []int{2, 3, 48, MaxPartitions} {
		for i, tag := range partitionTags("photos", n) {
			require.Equal(t, i, slotOf(tag)*n/slotCount)
		}
	}
}
