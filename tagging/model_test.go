package tagging

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"tagwell/problem"
	"tagwell/storage"
)

// model is the plainest thing that does Tagwell's job: a merge or deletion
// happens at once, and every list is a scan.
type model struct {
	links    map[Relation]map[string]map[string]int64 // relation, item, name -> time
	synonyms map[string]string
}

func (m *model) of(r Relation, item string) map[string]int64 {
	if m.links[r][item] == nil {
		m.links[r][item] = map[string]int64{}
	}
	return m.links[r][item]
}

func (m *model) resolve(r Relation, name string) string {
	if to, ok := m.synonyms[name]; ok && r == Tags {
		return to
	}
	return name
}

func (m *model) add(r Relation, item string, names []string, at int64) (added []string) {
	for _, name := range names {
		name = m.resolve(r, name)
		if _, there := m.of(r, item)[name]; !there {
			m.of(r, item)[name], added = at, append(added, name)
		}
	}
	slices.Sort(added)
	return added
}

// remove takes the named links away or, if others is set, all but those.
func (m *model) remove(r Relation, item string, names []string, others bool) (removed []string) {
	for name := range m.of(r, item) {
		if slices.ContainsFunc(names, func(n string) bool { return m.resolve(r, n) == name }) != others {
			delete(m.of(r, item), name)
			removed = append(removed, name)
		}
	}
	slices.Sort(removed)
	return removed
}

func (m *model) merge(from, to string) {
	to = m.resolve(Tags, to)
	for name, target := range m.synonyms {
		if target == from {
			m.synonyms[name] = to
		}
	}
	m.synonyms[from] = to
	for _, names := range m.links[Tags] {
		if at, had := names[from]; had {
			if other, has := names[to]; !has || at < other {
				names[to] = at
			}
			delete(names, from)
		}
	}
}

func (m *model) list(r Relation, name string, oldest bool, since, until int64) (edges []ItemEdge) {
	for item, names := range m.links[r] {
		if at, has := names[m.resolve(r, name)]; has && at >= since && at < until {
			edges = append(edges, ItemEdge{At: at, Item: item})
		}
	}
	slices.SortFunc(edges, func(a, b ItemEdge) int { return a.Compare(b, oldest) })
	return edges
}

func (m *model) find(f Filter) (ids []string) {
	for item := range m.links[Users] {
		m.of(Tags, item)
	}
	for item := range m.links[Tags] {
		has := func(name string) bool { _, ok := m.links[Tags][item][m.resolve(Tags, name)]; return ok }
		lacks := func(name string) bool { return !has(name) }
		if f.User != nil {
			if _, owns := m.links[Users][item][*f.User]; !owns {
				continue
			}
		}
		if !slices.ContainsFunc(f.AllOf, lacks) && !slices.ContainsFunc(f.NoneOf, has) && (len(f.AnyOf) == 0 || slices.ContainsFunc(f.AnyOf, has)) {
			ids = append(ids, item)
		}
	}
	slices.Sort(ids)
	return ids
}

// game plays random operations on two gateways and on the model.
type game struct {
	*rand.Rand
	*testing.T
	gateways [2]*rig
	m        *model
	jobs     []func() bool
}

var modelNames = map[Relation][]string{
	Tags:  {"a", "b", "c", "d", "e", "f", "g", "h", "a:2024-01", "{a}", "ac/dc", "12\" vinyl", "日本"},
	Users: {"a", "A", "u 1", "ü"},
}

// monthEnds includes a leap day, a year's end and the first month there is.
var monthEnds = []time.Time{
	time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC),
	time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(1970, 2, 1, 0, 0, 0, 0, time.UTC),
}

func (g *game) rig() *rig { return g.gateways[g.IntN(2)] }
func (g *game) item() string {
	return fmt.Sprint([]string{"p", "P", "é", "p "}[g.IntN(4)], g.IntN(250))
}
func (g *game) relation() Relation { return []Relation{Tags, Tags, Tags, Users}[g.IntN(4)] }

// name favours the first names, so that their lists grow long.
func (g *game) name(r Relation) string {
	return modelNames[r][int(float64(len(modelNames[r]))*g.Float64()*g.Float64()*g.Float64())]
}

func (g *game) names(r Relation, most int) []string {
	names := make([]string, g.IntN(most+1))
	for i := range names {
		names[i] = g.name(r)
	}
	return names
}

func (g *game) time() int64 {
	end := monthEnds[g.IntN(len(monthEnds))].UnixMilli()
	return []int64{end - 1, end - 1, end - 1 - g.Int64N(50), end - g.Int64N(1e9), end, end + g.Int64N(3), 0, g.Int64N(17e11)}[g.IntN(8)]
}

// refused reports whether a write met a name that a job is deleting.
func (g *game) refused(err error) bool {
	if problem.CodeOf(err) == problem.Conflict {
		require.NotEmpty(g, g.jobs, err)
		return true
	}
	require.NoError(g, err)
	return false
}

func (g *game) write() {
	r, relation, item := g.rig(), g.relation(), g.item()
	names, at := g.names(relation, 4), g.time()
	var change Change
	var added, removed []string
	var err error
	switch n := g.IntN(20); {
	case n < 9:
		if change, err = r.Add(r.ctx, r.product, relation, item, names, millis(at)); g.refused(err) {
			return
		}
		added = g.m.add(relation, item, names, at)
	case n < 16:
		change, err = r.Remove(r.ctx, r.product, relation, item, names)
		removed = g.m.remove(relation, item, names, false)
	case n < 18:
		// Set takes no time, so the names that it is to add get a known one first.
		if _, err = r.Add(r.ctx, r.product, relation, item, names, millis(at)); g.refused(err) {
			return
		}
		g.m.add(relation, item, names, at)
		change, err = r.Set(r.ctx, r.product, relation, item, names)
		removed = g.m.remove(relation, item, names, true)
	default:
		change, err = r.DeleteItem(r.ctx, r.product, item)
		removed = g.m.remove(Tags, item, nil, true)
		g.m.remove(Users, item, nil, true)
	}
	require.NoError(g, err)
	require.Equal(g, fmt.Sprint(added, removed), fmt.Sprint(change.Added, change.Removed))
	require.Equal(g, slices.Sorted(maps.Keys(g.m.of(relation, item))), g.rig().names(relation, item))
}

func (g *game) importSome(n int) {
	links := make([]Link, n)
	for i := range links {
		relation := g.relation()
		links[i] = Link{relation, g.item(), g.name(relation), millis(g.time())}
	}
	r := g.rig()
	outcomes, err := r.ImportLinks(r.ctx, r.product, links)
	require.NoError(g, err)
	for i, link := range links {
		if !g.refused(outcomes[i].Err) {
			require.Equal(g, g.m.add(link.Relation, link.Item, []string{link.Name}, link.At.UnixMilli()) != nil, outcomes[i].Added)
		}
	}
}

func (g *game) curate() {
	r, relation := g.rig(), g.relation()
	from, to := modelNames[Tags][g.IntN(8)], modelNames[Tags][g.IntN(8)]
	var job Job
	var err error
	switch n := g.IntN(6); {
	case n < 3:
		job, err = r.AddSynonym(r.ctx, r.product, from, to)
		if means, target := g.m.resolve(Tags, from), g.m.resolve(Tags, to); from == to || from == target || means != from && means != target {
			require.Equal(g, problem.Conflict, problem.CodeOf(err))
			return
		} else if g.refused(err) {
			return
		} else if means == from {
			g.m.merge(from, to)
		}
	case n < 5:
		if existed, err := r.RemoveSynonym(r.ctx, r.product, from); !g.refused(err) {
			require.Equal(g, g.m.resolve(Tags, from) != from, existed)
			delete(g.m.synonyms, from)
		}
		return
	default:
		name := g.name(relation)
		if job, err = r.DeleteName(r.ctx, r.product, relation, name); g.refused(err) {
			return
		}
		for item := range g.m.links[relation] {
			g.m.remove(relation, item, []string{name}, false)
		}
	}
	g.jobs = append(g.jobs, r.byHand(job))
}

func (g *game) stepJob() {
	if len(g.jobs) > 0 {
		if i := g.IntN(len(g.jobs)); g.jobs[i]() {
			g.jobs = slices.Delete(g.jobs, i, i+1)
		}
	}
}

func (g *game) checkList(relation Relation, name string) {
	lookup := PageLookup{Relation: relation, Name: name, First: 20 + g.IntN(81), Oldest: g.IntN(2) == 0}
	since, until := int64(0), storage.Never
	if g.IntN(3) == 0 {
		since = g.time()
		lookup.Since = millis(since)
	}
	if at := g.time(); g.IntN(3) == 0 && at >= since {
		until, lookup.Until = at, millis(at)
	}
	require.Equal(g, g.m.list(relation, name, lookup.Oldest, since, until), g.rig().pages(lookup), "%+v", lookup)

	want, got := len(g.m.list(relation, name, true, 0, storage.Never)), g.rig().count(relation, name)
	if require.GreaterOrEqual(g, got, want); len(g.jobs) == 0 {
		require.Equal(g, want, got)
	}
}

func (g *game) checkFilter() {
	filter := Filter{AllOf: g.names(Tags, 2), AnyOf: g.names(Tags, 3), NoneOf: g.names(Tags, 1)}
	if len(filter.AllOf)+len(filter.AnyOf) == 0 || g.IntN(4) == 0 {
		filter.User = new(g.name(Users))
	}
	found := g.rig().find(filter, 30+g.IntN(70))
	require.True(g, slices.IsSortedFunc(found, func(a, b ItemEdge) int { return a.Compare(b, false) }))
	require.Equal(g, g.m.find(filter), slices.Sorted(slices.Values(items(found))), "%+v", filter)
}

func (g *game) checkRanking() {
	counts := map[string]int64{}
	for _, names := range g.m.links[Tags] {
		for name := range names {
			counts[name]++
		}
	}
	var want []TagCount
	for name, count := range counts {
		want = append(want, TagCount{Name: name, Count: count})
	}
	slices.SortFunc(want, TagCount.Compare)
	got := g.rig().ranking(1 + g.IntN(5))
	if len(g.jobs) == 0 {
		require.Equal(g, want, got)
	}
	for _, row := range got {
		require.GreaterOrEqual(g, row.Count, counts[row.Name])
		require.Equal(g, row.Name, g.m.resolve(Tags, row.Name))
		delete(counts, row.Name)
	}
	require.Empty(g, counts)
}

func (g *game) checkExport() {
	for relation, byItem := range g.m.links {
		var want, got []string
		for item, names := range byItem {
			for name, at := range names {
				want = append(want, fmt.Sprint(item, "|", name, "|", at))
			}
		}
		r := g.rig()
		require.NoError(g, r.EachLink(r.ctx, r.product, relation, func(link Link) error {
			got = append(got, fmt.Sprint(link.Item, "|", link.Name, "|", link.At.UnixMilli()))
			return nil
		}))
		require.Equal(g, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
	}
}

var modelSeed = flag.Uint64("model-seed", 1, "the seed of the model test's operations")

func TestRandomOperationsAgreeWithAModel(t *testing.T) {
	everywhere(t, func(r *rig) {
		g := &game{Rand: rand.New(rand.NewPCG(*modelSeed, uint64(r.settings().Partitions()))), T: r.t, gateways: [2]*rig{r, r.another()}}
		g.m = &model{links: map[Relation]map[string]map[string]int64{Tags: {}, Users: {}}, synonyms: map[string]string{}}
		g.importSome(2500)
		require.Greater(g, len(r.keys("st:2024-02.*:a")), 1, "a month must have split")
		for turn := range 400 {
			g.write()
			switch relation := g.relation(); {
			case turn%25 == 0 && turn > 0:
				g.curate()
			case turn%130 == 1:
				g.checkExport()
			case turn%40 == 2:
				g.importSome(200)
			case turn%20 == 3:
				g.checkRanking()
			case turn%12 == 4:
				g.checkFilter()
			case turn%6 == 5:
				g.checkList(relation, g.name(relation))
			case turn%4 == 0:
				g.stepJob()
			}
		}
		for len(g.jobs) > 0 {
			g.stepJob()
		}
		for _, relation := range []Relation{Tags, Users} {
			for _, name := range modelNames[relation] {
				g.checkList(relation, name)
			}
		}
		g.checkRanking()
		g.checkExport()
		require.Empty(g, r.verify(false).Problems)

		var removals errgroup.Group
		removals.SetLimit(32)
		for _, byItem := range g.m.links {
			for item := range byItem {
				removals.Go(func() error {
					_, err := r.DeleteItem(r.ctx, r.product, item)
					return err
				})
			}
		}
		require.NoError(g, removals.Wait())
		require.Empty(g, r.keys("[ildsc][tu]"), "counts")
		require.Empty(g, r.keys("[ildsc][tu]:*"))
		require.Eventually(g, func() bool { return len(r.keys("out*"))+len(r.keys("removals:*")) == 0 }, time.Minute, 10*time.Millisecond)
		links, err := r.LinkCount(r.ctx, r.product)
		require.NoError(g, err)
		require.Zero(g, links)
	})
}
