package tagging

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/problem"
)

var june = time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC).UnixMilli()

func TestPagingUnderWritesShowsEachStandingLinkOnce(t *testing.T) {
	for name, timeOf := range map[string]func(i int) int64{
		"one timestamp": func(int) int64 { return june },
		"over months":   func(i int) int64 { return june + int64(i*7919%1000)*8_000_000 },
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(r *rig) {
				r.fill("busy", 1000, func(i int) (string, int64) { return numbered(i), timeOf(i) })
				standing := r.list("busy")
				require.Len(r.t, standing, 1000)

				writer, random := r.another(), rand.New(rand.NewPCG(1, 2))
				wrote := make(chan struct{}, 1)
				stop := r.meanwhile(func(turn int) error {
					links := make([]Link, 20)
					for i := range links {
						n := random.IntN(1000)
						links[i] = Link{Tags, fmt.Sprint(numbered(n), "+", turn%50), "busy", millis(timeOf(n))}
					}
					if _, err := writer.ImportLinks(r.ctx, r.product, links); err != nil {
						return err
					}
					select {
					case wrote <- struct{}{}:
					default:
					}
					_, err := writer.DeleteItem(r.ctx, r.product, links[0].Item)
					return err
				})
				defer stop()
				before := r.keys("st:*")
				for round := 0; round < 4 || slices.Equal(before, r.keys("st:*")); round++ {
					<-wrote
					oldest := round%2 == 1
					seen := r.pages(PageLookup{Relation: Tags, Name: "busy", First: 37, Oldest: oldest})
					if oldest {
						slices.Reverse(seen)
					}
					require.Equal(r.t, standing, slices.DeleteFunc(seen, func(e ItemEdge) bool { return strings.Contains(e.Item, "+") }))
				}
			})
		})
	}
}

func TestAShortListThatBecomesLongMidPagingLosesNothing(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.fill("grows", 128, func(i int) (string, int64) { return numbered(i), june + int64(i/4)*1e9 })
		require.Len(r.t, r.keys("lt:*"), 1)
		want, first := r.list("grows"), &PageLookup{Relation: Tags, Name: "grows", First: 50}
		r.Load(r.ctx, r.product, first)
		r.add("newest", june+4e10, "grows")
		require.Empty(r.t, r.keys("lt:*"))
		require.NotEmpty(r.t, r.keys("st:2025-06.*:grows"), "the month shows in the key")
		require.Equal(r.t, want[50:], r.pages(PageLookup{Relation: Tags, Name: "grows", First: 50, After: first.Page.EndCursor()}))
	})
}

func TestShardsStayFullWhenLinksArriveInOrderOrInReverse(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		const n = 128 * 6
		for tag, link := range map[string]func(i int) (string, int64){
			"forward":  func(i int) (string, int64) { return numbered(i), june + int64(i) },
			"backward": func(i int) (string, int64) { return numbered(i), june + int64(n-i) },
			"tied":     func(i int) (string, int64) { return numbered(n - i), june },
		} {
			// One script's worth at a time: scripts sent together may run in any order.
			for start := 0; start < n; start += 128 {
				r.fill(tag, 128, func(i int) (string, int64) { return link(start + i) })
			}
			require.Len(r.t, r.keys("st:*:"+tag), 6, tag)
			require.Len(r.t, r.list(tag), n)
		}
	})
}

func TestShardsAreNamedForTheirUTCMonth(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		var want, got []string
		for month := time.Unix(0, 0).UTC(); month.Year() < 2026; month = month.AddDate(0, 5, 0) {
			ends := []int64{month.UnixMilli(), month.AddDate(0, 1, 0).UnixMilli() - 1}
			r.fill("old", 2, func(i int) (string, int64) { return fmt.Sprint(ends[i]), ends[i] })
			want = append(want, month.Format("2006-01"))
		}
		for _, key := range r.keys("st:*") {
			got = append(got, key[len(tagOfKey(key)+"st:"):][:len("2006-01")])
		}
		require.Equal(r.t, want, got)
	})
}

func TestAPageTakesAtMostThreeRoundTripsAtAnyDepth(t *testing.T) {
	everywhere(t, func(r *rig) {
		// A dense month, then years of one link a month.
		r.fill("mixed", 900, func(i int) (string, int64) { return numbered(i), june - int64(max(0, i-800))*31*86_400_000 })
		p := r.settings()
		for lookup := (&PageLookup{Relation: Tags, Name: "mixed", First: 20}); ; lookup.After = lookup.Page.EndCursor() {
			var l load
			require.NoError(r.t, lookup.plan(p, &l))
			before := r.store.RoundTrips()
			r.run(r.ctx, p, l)
			require.LessOrEqual(r.t, r.store.RoundTrips()-before, uint64(3))
			if lookup.finish(p); !lookup.Page.HasNext {
				return
			}
			require.Len(r.t, lookup.Page.Edges, 20)
		}
	})
}

func TestTiedRowsComeOnceInPagesOfFour(t *testing.T) {
	everywhere(t, func(r *rig) {
		var want []string
		var synonyms []Synonym
		for i := range 25 {
			r.add(numbered(i), june, "tied")
			r.add("one", june, numbered(i))
			want, synonyms = append(want, numbered(i)), append(synonyms, Synonym{"s" + numbered(i), "tied"})
		}
		require.Equal(r.t, want, items(r.pages(PageLookup{Relation: Tags, Name: "tied", First: 4, Oldest: true})))
		require.ElementsMatch(r.t, want, items(r.find(Filter{AllOf: []string{"tied"}}, 4)))
		for i, row := range r.ranking(4)[1:] {
			require.Equal(r.t, TagCount{Name: want[i], Count: 1}, row)
		}
		_, _, err := r.ImportSynonyms(r.ctx, r.product, synonyms, false)
		require.NoError(r.t, err)
		var listed []Synonym
		for after := ""; len(listed) < 25; {
			page, err := r.Synonyms(r.ctx, r.product, 4, after)
			require.NoError(r.t, err)
			listed, after = append(listed, page.Nodes...), page.Cursors[len(page.Cursors)-1]
			require.Equal(r.t, len(listed) < 25, page.HasNext)
		}
		require.Equal(r.t, synonyms, listed)
	})
}

func TestTagsAreRankedWhenOnePartitionHoldsTheWholePage(t *testing.T) {
	onPartitions(t, []int{8}, func(r *rig) {
		var crowded, others []string
		var want []TagCount
		for i := 0; len(crowded) < 30; i++ {
			if name := numbered(i); crc32.ChecksumIEEE([]byte(name))%8 == 0 {
				crowded, want = append(crowded, name), append(want, TagCount{Name: name, Count: 2})
			} else {
				others = append(others, name)
			}
		}
		for _, name := range others {
			want = append(want, TagCount{Name: name, Count: 1})
		}
		r.add("a", 1, crowded...)
		r.add("b", 1, slices.Concat(crowded, others)...)
		require.Equal(r.t, want, r.ranking(20))
	})
}

func TestTagsGoOnFromACursorWhoseTagIsGone(t *testing.T) {
	everywhere(t, func(r *rig) {
		links := make([]Link, 1500)
		for i := range links {
			links[i] = Link{Tags, numbered(i), numbered(i), nil}
		}
		_, err := r.ImportLinks(r.ctx, r.product, links)
		require.NoError(r.t, err)
		for _, gone := range []int{0, 3, 700, 1496} {
			r.remove(numbered(gone), numbered(gone))
			page, err := r.Tags(r.ctx, r.product, 2, cursor{kind: tagsCursor, number: 1, text: numbered(gone)}.String())
			require.NoError(r.t, err)
			require.Equal(r.t, []TagCount{{Name: numbered(gone + 1), Count: 1}, {Name: numbered(gone + 2), Count: 1}}, page.Nodes)
		}
	})
}

func TestBadLookupsNameTheCauseAndSpareTheOthers(t *testing.T) {
	onPartitions(t, []int{1}, func(r *rig) {
		r.add("p1", 1, "a")
		good := cursor{kind: newestCursor, number: 1, text: "p1"}.String()
		bad := map[string]*PageLookup{
			"from 1 to 100":  {Name: "a", First: 101},
			"page size is 0": {Name: "a"},
			"empty":          {Name: " ", First: 1},
			"damaged":        {Name: "a", First: 1, After: good[:len(good)-2]},
			"another list":   {Name: "a", First: 1, After: good, Oldest: true},
			"after until":    {Name: "a", First: 1, Since: millis(2), Until: millis(1)},
		}
		for mention, lookup := range bad {
			lookup.Relation = Tags
			other := &NamesLookup{Relation: Tags, Item: "p1"}
			r.Load(r.ctx, r.product, lookup, other)
			requireCode(r.t, problem.BadInput, mention, lookup.Err)
			require.Equal(r.t, []string{"a"}, other.Names)
		}
	})
}

func FuzzParseCursor(f *testing.F) {
	f.Add(cursor{newestCursor, 0, june, "p1"}.String())
	f.Add(cursor{findCursor, 1 << 39, 0, "日本"}.String())
	f.Add("AQ\nAA")
	f.Add(strings.Repeat("_", 40))
	f.Fuzz(func(t *testing.T, text string) {
		for kind := newestCursor; kind <= synonymsCursor && text != ""; kind++ {
			if c, err := parseCursor(text, kind); err != nil {
				require.Equal(t, problem.BadInput, problem.CodeOf(err))
			} else {
				require.Equal(t, text, c.String())
			}
		}
		if text != "" && len(text) <= 800 {
			want := cursor{tagsCursor, 7, 9, text}
			got, err := parseCursor(want.String(), tagsCursor)
			require.NoError(t, err)
			require.Equal(t, want, *got)
		}
	})
}
