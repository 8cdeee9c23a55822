package tagging

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"tagwell/problem"
	"tagwell/tenancy"
)

func TestSpellingsOfANameAreOneTag(t *testing.T) {
	everywhere(t, func(r *rig) {
		for i, spellings := range [][]string{
			{"street art", "  Street   Art ", "street\u00a0art", "STREET\tART"}, {"cr\u00e8me", "cre\u0300me"},
			{"jazz", "Ｊａｚｚ"}, {"カメラ", "ｶﾒﾗ"}, {"izmir", "İzmir"}, {"κοσμος", "ΚΟΣΜΟΣ"}, {"☕", "☕\ufe0f"}, {"cat", "ca\u200bt"},
		} {
			item := numbered(i)
			require.Equal(r.t, spellings[:1], r.add(item, 1, spellings...).Added)
			for _, spelling := range spellings {
				require.Equal(r.t, []string{item}, items(r.list(spelling)))
			}
			require.Equal(r.t, spellings[:1], r.remove(item, spellings[1]).Removed)
		}
	})
}

func TestAwkwardNamesStayWholeAndApart(t *testing.T) {
	everywhere(t, func(r *rig) {
		tags := []string{
			"ılık", "ilik", "año", "ano", "maße", "masse", "👩\u200d🚀", "کتاب\u200cها", "f", "f#", "g", "g++", ".net", "net", "null", "nan",
			"ac/dc", "paris, texas", `12" vinyl`, "5%", "5%25", "{a}", "a", "a:2024-01", `a\b`, "<&>", "007", "7", "1e3", strings.Repeat("𝒜", 200),
		}
		for i, tag := range tags {
			require.Equal(r.t, []string{tag}, r.add(tag[:min(len(tag), 256)], int64(i), tag).Added)
		}
		for _, tag := range tags {
			item := tag[:min(len(tag), 256)]
			require.Equal(r.t, []string{item}, items(r.list(tag)))
			require.Equal(r.t, []string{tag}, r.names(Tags, item))
		}
		require.Len(r.t, r.ranking(1), len(tags))
		require.Empty(r.t, r.verify(false).Problems)
		for _, tag := range tags {
			change, err := r.Set(r.ctx, r.product, Tags, tag[:min(len(tag), 256)], nil)
			require.NoError(r.t, err)
			require.Equal(r.t, []string{tag}, change.Removed)
		}
		require.Empty(r.t, r.ranking(10))
	})
}

func TestBadWritesNameTheCauseAndWriteNothing(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		for mention, add := range map[string]struct {
			item, tag string
			at        *time.Time
		}{
			"empty":       {"p1", "\u200b\u200b", nil},
			"200":         {"p1", strings.Repeat("x", 201), nil},
			"control":     {"p\x00", "fine", nil},
			"256":         {strings.Repeat("x", 257), "fine", nil},
			"before 1970": {"p1", "fine", millis(-1)},
			"a day ahead": {"p1", "fine", new(time.Now().Add(25 * time.Hour))},
		} {
			_, err := r.Add(r.ctx, r.product, Tags, add.item, []string{"good", add.tag}, add.at)
			requireCode(r.t, problem.BadInput, mention, err)
		}
		require.Empty(r.t, r.keys("[ildsc][tu]*"))
	})
}

func TestFortyClientsAddingOneTagCountOnce(t *testing.T) {
	everywhere(t, func(r *rig) {
		var clients errgroup.Group
		added := make([]int, 40)
		for i := range added {
			clients.Go(func() error {
				change, err := r.Add(r.ctx, r.product, Tags, "p1", []string{"kiwi"}, nil)
				count := &CountLookup{Relation: Tags, Name: "kiwi"}
				if r.Load(r.ctx, r.product, count); err == nil && count.Count != 1 {
					return fmt.Errorf("the count was %d after an acknowledged add", count.Count)
				}
				added[i] = len(change.Added)
				return err
			})
		}
		require.NoError(r.t, clients.Wait())
		require.Equal(r.t, 1, strings.Count(fmt.Sprint(added), "1"))
		require.Equal(r.t, []string{"p1"}, items(r.list("kiwi")))
	})
}

func TestSetKeepsTheTimesOfTagsThatStay(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.add("p1", 5, "stays", "goes")
		change, err := r.Set(r.ctx, r.product, Tags, "p1", []string{"Stays", "comes"})
		require.NoError(r.t, err)
		require.Equal(r.t, Change{Added: []string{"comes"}, Removed: []string{"goes"}, Names: []string{"stays", "comes"}}, change)
		require.Equal(r.t, []ItemEdge{{At: 5, Item: "p1"}}, r.list("stays"))
		require.Greater(r.t, r.list("comes")[0].At, int64(5))
		require.Empty(r.t, r.list("goes"))
	})
}

func TestAddOverQuotaWritesNothing(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.add("p1", 1, "a", "b")
		share := int64(4 * r.settings().Partitions())
		// Through another gateway: this one must notice without waiting for its cache.
		_, err := r.another().tenants.SetQuota(r.ctx, r.product, tenancy.QuotaChange{MaxTagsPerItem: new(3), MaxLinks: &share})
		require.NoError(r.t, err)

		_, err = r.Add(r.ctx, r.product, Tags, "p1", []string{"c", "d"}, nil)
		requireCode(r.t, problem.QuotaExceeded, "more than 3 tags", err)
		_, err = r.Set(r.ctx, r.product, Tags, "p1", []string{"c", "d", "e", "f"})
		requireCode(r.t, problem.QuotaExceeded, "more than 3 tags", err)
		require.Equal(r.t, []string{"a", "b"}, r.names(Tags, "p1"))
		require.Zero(r.t, r.count(Tags, "c"))
		_, err = r.Set(r.ctx, r.product, Tags, "p1", []string{"c", "d", "e"})
		require.NoError(r.t, err)

		var refused error
		for i := range 100 {
			if _, err := r.Add(r.ctx, r.product, Tags, numbered(i), []string{"x"}, nil); err != nil {
				refused = err
				require.Empty(r.t, r.names(Tags, numbered(i)))
			}
		}
		requireCode(r.t, problem.QuotaExceeded, "maxLinks", refused)
		links, err := r.LinkCount(r.ctx, r.product)
		require.NoError(r.t, err)
		require.Equal(r.t, share, links)
		require.Equal(r.t, int(share)-3, r.count(Tags, "x"))
		require.Empty(r.t, r.add("p1", 1, "c").Added, "a repeat is not refused")
	})
}

func TestImportRefusesOnlyTheRowsThatDoNotFit(t *testing.T) {
	everywhere(t, func(r *rig) {
		_, err := r.tenants.SetQuota(r.ctx, r.product, tenancy.QuotaChange{MaxTagsPerItem: new(2)})
		require.NoError(r.t, err)
		outcomes, err := r.ImportLinks(r.ctx, r.product, []Link{
			{Tags, "p1", "a", millis(9)}, {Tags, "p1", "A", millis(3)}, {Tags, "p1", "b", nil}, {Tags, "p1", "c", nil}, {Tags, "p1", "c", nil},
			{Tags, "p2", "", nil}, {Tags, "p2", "a", millis(1)}, {Users, "p1", "a", nil},
		})
		require.NoError(r.t, err)
		var got []string
		for _, outcome := range outcomes {
			got = append(got, fmt.Sprint(outcome.Added, problem.CodeOf(outcome.Err)))
		}
		require.Equal(r.t, []string{"true", "false", "true", "falseQUOTA_EXCEEDED", "falseQUOTA_EXCEEDED", "falseBAD_USER_INPUT", "true", "true"}, got)
		require.Equal(r.t, []ItemEdge{{At: 9, Item: "p1"}, {At: 1, Item: "p2"}}, r.list("a"))
	})
}

func TestWritesGoOnAfterTheCatalogFellBehindAPartition(t *testing.T) {
	everywhere(t, func(r *rig) {
		for _, meta := range r.keys("meta") {
			r.raw("HSET", meta, "version", fmt.Sprint(time.Now().Add(time.Hour).UnixMilli()))
		}
		require.Equal(r.t, []string{"a"}, r.add("p1", 1, "a").Added)
	})
}
