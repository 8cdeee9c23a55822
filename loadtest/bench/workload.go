package main

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"tagwell/loadtest/dataset"
	"tagwell/loadtest/load"
)

const pageSize = 20

// dialect holds the four compared operations, as one server spells them.
type dialect struct{ item, page, suggest, add operation }

const itemFragment = ` fragment Tagged on Item { id tags { name } }`

var tagwellDialect = dialect{
	item: newOperation(`query ItemTags($id: ID!) { item(id: $id) { ...Tagged } }`+itemFragment, "id", "name"),
	page: newOperation(`query TagPage($tag: String!) { tag(name: $tag) { items(first: 20) {
		edges { cursor taggedAt node { ...Tagged } } pageInfo { hasNextPage endCursor } } } }`+itemFragment, "id", "name"),
	suggest: newOperation(`query Suggest($prefix: String!) { suggestTags(prefix: $prefix) { name itemCount } }`, "name"),
	add:     newOperation(`mutation Add($id: ID!, $tags: [String!]!) { addTags(itemId: $id, tags: $tags) { added } }`, "added"),
}

const postgraphileFragment = ` fragment Tagged on Item { id: key tags: tagsList { name } }`

var postgraphileDialect = dialect{
	item: newOperation(`query ItemTags($id: String!) { item: itemByKey(key: $id) { ...Tagged } }`+postgraphileFragment, "id", "name"),
	page: newOperation(`query TagPage($tag: String!) { tag: tagByName(name: $tag) { items: taggings(first: 20, orderBy: TAGGED_AT_DESC) {
		edges { cursor node { taggedAt item { ...Tagged } } } pageInfo { hasNextPage endCursor } } } }`+postgraphileFragment, "id", "name"),
	suggest: newOperation(`query Suggest($prefix: String!) { suggestTags: suggestTagsList(prefix: $prefix) { name itemCount } }`, "name"),
	add:     newOperation(`mutation Add($id: String!, $tags: [String]!) { addTags(input: {itemKey: $id, names: $tags}) { added } }`, "added"),
}

// workload makes requests with uniformly random keys for one loaded data set.
// Its methods are load.Sources.
type workload struct {
	*dataset.Set
	dialect
	key         string
	used        []int               // the tags that have items, most used first
	listed      []int               // those that fill two pages
	completions map[string][]string // nil unless the names are plain
}

func newWorkload(set *dataset.Set, key string) *workload {
	return &workload{Set: set, dialect: tagwellDialect, key: key, used: set.Ranked(1), listed: set.Ranked(2 * pageSize)}
}

// knowSuggestions has suggestions checked exactly. The names must be plain, and
// the counts must not change.
func (w *workload) knowSuggestions() { w.completions = w.Completions(3, 5) }

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }

func (w *workload) wantTagged(r *load.Request, items ...int) {
	for _, item := range items {
		r.Want = w.AppendTags(append(r.Want, w.ItemID(item)), item)
	}
}

func (w *workload) wantIDs(r *load.Request, items []int) {
	for _, item := range items {
		r.Want = append(r.Want, w.ItemID(item))
	}
}

func (w *workload) rest(r *load.Request, method, path string, checkedFields ...string) {
	r.Method, r.Path, r.Key, r.Fields = method, path, w.key, checkedFields
}

func (w *workload) itemTags(rng *rand.Rand, r *load.Request) {
	item := rng.IntN(w.Items)
	w.item.fill(r, w.key, `{"id":%q}`, w.ItemID(item))
	w.wantTagged(r, item)
}

func (w *workload) restItemTags(rng *rand.Rand, r *load.Request) {
	item := rng.IntN(w.Items)
	w.rest(r, http.MethodGet, "/items/"+w.ItemID(item)+"/tags", "tags")
	r.Want = w.AppendTags(r.Want, item)
}

func (w *workload) tagPage(rng *rand.Rand, r *load.Request) {
	tag := pick(rng, w.listed)
	w.page.fill(r, w.key, `{"tag":%q}`, w.TagNames[tag])
	w.wantTagged(r, w.Newest(tag, 0, pageSize)...)
}

// typed returns the first one to three letters of a tag in use.
func (w *workload) typed(rng *rand.Rand, r *load.Request) string {
	prefix := string([]rune(w.TagNames[pick(rng, w.used)])[:1+rng.IntN(3)])
	if r.Want = append(r.Want, w.completions[prefix]...); w.completions == nil {
		r.AtLeast = 1
	}
	return prefix
}

func (w *workload) suggestTags(rng *rand.Rand, r *load.Request) {
	w.suggest.fill(r, w.key, `{"prefix":%q}`, w.typed(rng, r))
}

func (w *workload) restSuggestTags(rng *rand.Rand, r *load.Request) {
	w.rest(r, http.MethodGet, "/tags?prefix="+url.QueryEscape(w.typed(rng, r)), "tag")
}

// newItem returns an id that the data set lacks, and puts three of its tags in
// r.Want. The same number gives the same again.
func (w *workload) newItem(r *load.Request, number uint64) string {
	rng := rand.NewPCG(number, 0)
	for len(r.Want) < 3 {
		if name := w.TagNames[w.used[rng.Uint64()%uint64(len(w.used))]]; !slices.Contains(r.Want, name) {
			r.Want = append(r.Want, name)
		}
	}
	slices.Sort(r.Want)
	return "N" + strconv.FormatUint(number, 36)
}

func (w *workload) change(r *load.Request, op operation, id string) {
	op.fill(r, w.key, `{"id":%q,"tags":[%q,%q,%q]}`, id, r.Want[0], r.Want[1], r.Want[2])
}

func (w *workload) addTags(_ *rand.Rand, r *load.Request) {
	w.change(r, w.add, w.newItem(r, r.Serial))
}
