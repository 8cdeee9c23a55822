package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"tagwell/loadtest/load"
)

// feature is one thing that the API does.
type feature struct {
	name   string
	source func(*workload, *rand.Rand, *load.Request)
}

var lookups = []feature{
	{"item.tags", (*workload).itemTags},
	{"item.users", (*workload).itemUsers},
	{"items, 20 with tags", (*workload).manyItems},
	{"tag.itemCount", (*workload).tagCount},
	{"tag.items, with tags", (*workload).tagPage},
	{"tag.items, oldest since", (*workload).tagPageSince},
	{"tag.related", (*workload).relatedTags},
	{"user.items and itemCount", (*workload).userPage},
	{"findItems allOf", (*workload).findAll},
	{"findItems anyOf", (*workload).findAny},
	{"findItems noneOf", (*workload).findNone},
	{"findItems userId", (*workload).findByUser},
	{"tags", (*workload).topTags},
	{"synonyms", (*workload).synonyms},
	{"product", (*workload).product},
	{"suggestTags", (*workload).suggestTags},
	{"suggestTags, typo", (*workload).suggestTypo},
	{"suggestQueries", (*workload).suggestQueries},
	{"REST item's tags", (*workload).restItemTags},
	{"REST tag's items", (*workload).restTagPage},
	{"REST tag suggestions", (*workload).restSuggestTags},
	{"REST search suggestions", (*workload).restSuggestQueries},
}

// Each pair undoes itself, so that the data keeps its size.
var writes = []feature{
	{"addTags, removeTags", (*workload).addAndRemove},
	{"setTags, deleteItem", (*workload).setAndDelete},
	{"addUsers, removeUsers", (*workload).addAndRemoveUser},
	{"REST add, remove", (*workload).restAddAndRemove},
	{"recordQuery", (*workload).recordQuery},
	{"REST record", (*workload).restRecordQuery},
}

const idPage = `{ nodes { id } pageInfo { hasNextPage endCursor } }`

var (
	itemUsersOp = newOperation(`query Users($id: ID!) { item(id: $id) { users { id } } }`, "id")
	itemsOp     = newOperation(`query Items($ids: [ID!]!) { items(ids: $ids) { ...Tagged } }`+itemFragment, "id", "name")
	countOp     = newOperation(`query Count($tag: String!) { tag(name: $tag) { itemCount } }`, "itemCount")
	sinceOp     = newOperation(`query Since($tag: String!, $since: Time) { tag(name: $tag) { items(order: OLDEST, since: $since) `+idPage+` } }`, "id")
	relatedOp   = newOperation(`query Related($tag: String!) { tag(name: $tag) { related { name } } }`, "name")
	userOp      = newOperation(`query User($id: ID!) { user(id: $id) { itemCount items(order: OLDEST) `+idPage+` } }`, "itemCount", "id")
	findOp      = newOperation(`query Find($filter: ItemFilter!) { findItems(filter: $filter) `+idPage+` }`, "id")
	topTagsOp   = newOperation(`query Top { tags { nodes { name } pageInfo { endCursor } } }`, "name")
	synonymsOp  = newOperation(`query Synonyms { synonyms { nodes { from to } } }`, "from")
	productOp   = newOperation(`query Product { product { linkCount quota { requestsPerSecond } } }`, "linkCount")
	searchesOp  = newOperation(`query Searches($prefix: String!) { suggestQueries(prefix: $prefix) { text count } }`, "text")

	removeOp     = newOperation(`mutation Remove($id: ID!, $tags: [String!]!) { removeTags(itemId: $id, tags: $tags) { removed } }`, "removed")
	setOp        = newOperation(`mutation Set($id: ID!, $tags: [String!]!) { setTags(itemId: $id, tags: $tags) { added } }`, "added")
	deleteOp     = newOperation(`mutation Delete($id: ID!) { deleteItem(id: $id) { removed } }`, "removed")
	addUserOp    = newOperation(`mutation AddUser($id: ID!, $user: ID!) { addUsers(itemId: $id, userIds: [$user]) { added } }`, "added")
	removeUserOp = newOperation(`mutation RemoveUser($id: ID!, $user: ID!) { removeUsers(itemId: $id, userIds: [$user]) { removed } }`, "removed")
	recordOp     = newOperation(`mutation Record($query: String!, $user: ID) { recordQuery(query: $query, userId: $user) }`, "recordQuery")
)

func (w *workload) itemUsers(rng *rand.Rand, r *load.Request) {
	item := rng.IntN(w.Items)
	itemUsersOp.fill(r, w.key, `{"id":%q}`, w.ItemID(item))
	r.Want = append(r.Want, w.UserID(item%w.Users))
}

func (w *workload) manyItems(rng *rand.Rand, r *load.Request) {
	ids := make([]string, pageSize)
	for i := range ids {
		item := rng.IntN(w.Items)
		ids[i] = w.ItemID(item)
		w.wantTagged(r, item)
	}
	itemsOp.fill(r, w.key, `{"ids":["%s"]}`, strings.Join(ids, `","`))
}

func (w *workload) tagCount(rng *rand.Rand, r *load.Request) {
	tag := pick(rng, w.used)
	countOp.fill(r, w.key, `{"tag":%q}`, w.TagNames[tag])
	r.Want = append(r.Want, strconv.Itoa(len(w.ItemsOf(tag))))
}

func (w *workload) tagPageSince(rng *rand.Rand, r *load.Request) {
	tag := pick(rng, w.listed)
	items := w.ItemsOf(tag)
	items = items[rng.IntN(len(items)-pageSize):][:pageSize]
	sinceOp.fill(r, w.key, `{"tag":%q,"since":%q}`, w.TagNames[tag], w.Time(int(items[0])).Format(time.RFC3339Nano))
	for _, item := range items {
		r.Want = append(r.Want, w.ItemID(int(item)))
	}
}

func (w *workload) restTagPage(rng *rand.Rand, r *load.Request) {
	tag := pick(rng, w.listed)
	w.rest(r, http.MethodGet, "/tags/"+url.PathEscape(w.TagNames[tag])+"/items", "items")
	w.wantIDs(r, w.Newest(tag, 0, pageSize))
}

func (w *workload) relatedTags(rng *rand.Rand, r *load.Request) {
	relatedOp.fill(r, w.key, `{"tag":%q}`, w.TagNames[pick(rng, w.listed)])
	r.AtLeast = 10
}

// itemsOfUser returns a user's items, oldest first.
func (w *workload) itemsOfUser(user int) (items []int) {
	for item := user; item < w.Items; item += w.Users {
		items = append(items, item)
	}
	return items
}

func (w *workload) userPage(rng *rand.Rand, r *load.Request) {
	user := rng.IntN(w.Users)
	items := w.itemsOfUser(user)
	userOp.fill(r, w.key, `{"id":%q}`, w.UserID(user))
	r.Want = append(r.Want, strconv.Itoa(len(items)))
	w.wantIDs(r, items[:pageSize])
}

// wantFiltered wants the first page of those candidates that have, or lack,
// the most used tag.
func (w *workload) wantFiltered(r *load.Request, newestFirst []int, have bool) {
	items := slices.DeleteFunc(newestFirst, func(item int) bool { return w.Has(item, w.used[0]) != have })
	w.wantIDs(r, items[:min(len(items), pageSize)])
}

func (w *workload) findAll(rng *rand.Rand, r *load.Request) {
	tag := pick(rng, w.listed[1:])
	findOp.fill(r, w.key, `{"filter":{"allOf":[%q,%q]}}`, w.TagNames[w.used[0]], w.TagNames[tag])
	w.wantFiltered(r, w.Newest(tag, 0, 20*pageSize), true)
}

func (w *workload) findNone(rng *rand.Rand, r *load.Request) {
	tag := pick(rng, w.listed[1:])
	findOp.fill(r, w.key, `{"filter":{"noneOf":[%q],"allOf":[%q]}}`, w.TagNames[w.used[0]], w.TagNames[tag])
	w.wantFiltered(r, w.Newest(tag, 0, 5*pageSize), false)
}

func (w *workload) findByUser(rng *rand.Rand, r *load.Request) {
	user := rng.IntN(w.Users)
	findOp.fill(r, w.key, `{"filter":{"allOf":[%q],"userId":%q}}`, w.TagNames[w.used[0]], w.UserID(user))
	items := w.itemsOfUser(user)
	slices.Reverse(items)
	w.wantFiltered(r, items, true)
}

func (w *workload) findAny(rng *rand.Rand, r *load.Request) {
	a, b := pick(rng, w.listed), pick(rng, w.listed)
	findOp.fill(r, w.key, `{"filter":{"anyOf":[%q,%q]}}`, w.TagNames[a], w.TagNames[b])
	items := append(w.Newest(a, 0, pageSize), w.Newest(b, 0, pageSize)...)
	slices.SortFunc(items, func(x, y int) int { return y - x })
	w.wantIDs(r, slices.Compact(items)[:pageSize])
}

func (w *workload) topTags(_ *rand.Rand, r *load.Request) {
	topTagsOp.fill(r, w.key, `{}`)
	for _, tag := range w.used[:pageSize] {
		r.Want = append(r.Want, w.TagNames[tag])
	}
}

func (w *workload) synonyms(_ *rand.Rand, r *load.Request) {
	synonymsOp.fill(r, w.key, `{}`)
	r.AtLeast = pageSize
}

func (w *workload) product(_ *rand.Rand, r *load.Request) {
	productOp.fill(r, w.key, `{}`)
	r.Want = append(r.Want, strconv.Itoa(w.Items*w.TagsPerItem))
}

// suggestTypo types six letters of a tag, with the third one wrong.
func (w *workload) suggestTypo(rng *rand.Rand, r *load.Request) {
	var name []rune
	for len(name) < 6 {
		name = []rune(w.TagNames[pick(rng, w.used)])
	}
	name[2] = 'q'
	w.suggest.fill(r, w.key, `{"prefix":%q}`, string(name[:6]))
	r.AtLeast = 1
}

// The past searches of a product are the names of its tags.
func (w *workload) suggestQueries(rng *rand.Rand, r *load.Request) {
	searchesOp.fill(r, w.key, `{"prefix":%q}`, w.typed(rng, r))
}

func (w *workload) restSuggestQueries(rng *rand.Rand, r *load.Request) {
	w.rest(r, http.MethodGet, "/api/v1/suggestions?query="+url.QueryEscape(w.typed(rng, r)), "list_of_top_10_suggestions")
}

func (w *workload) addAndRemove(_ *rand.Rand, r *load.Request) {
	w.change(r, [2]operation{w.add, removeOp}[r.Serial%2], w.newItem(r, r.Serial/2))
}

func (w *workload) setAndDelete(_ *rand.Rand, r *load.Request) {
	if id := w.newItem(r, r.Serial/2); r.Serial%2 == 0 {
		w.change(r, setOp, id)
	} else {
		deleteOp.fill(r, w.key, `{"id":%q}`, id)
	}
}

func (w *workload) addAndRemoveUser(_ *rand.Rand, r *load.Request) {
	id, user := w.newItem(r, r.Serial/2), w.UserID(int(r.Serial/2)%w.Users)
	[2]operation{addUserOp, removeUserOp}[r.Serial%2].fill(r, w.key, `{"id":%q,"user":%q}`, id, user)
	r.Want = append(r.Want[:0], user)
}

func (w *workload) restAddAndRemove(_ *rand.Rand, r *load.Request) {
	path := "/items/" + w.newItem(r, r.Serial/2) + "/tags"
	if tag := r.Want[0]; r.Serial%2 == 0 {
		w.rest(r, http.MethodPost, path, "tag")
		r.Body, r.Want = fmt.Appendf(r.Body, `{"tag":%q}`, tag), r.Want[:1]
	} else {
		w.rest(r, http.MethodDelete, path+"/"+url.PathEscape(tag))
		r.Want = r.Want[:0]
	}
}

func (w *workload) search(rng *rand.Rand) (query, user string) {
	return w.TagNames[pick(rng, w.used)], w.UserID(rng.IntN(1000))
}

func (w *workload) recordQuery(rng *rand.Rand, r *load.Request) {
	query, user := w.search(rng)
	recordOp.fill(r, w.key, `{"query":%q,"user":%q}`, query, user)
	r.Want = append(r.Want, "true")
}

func (w *workload) restRecordQuery(rng *rand.Rand, r *load.Request) {
	query, user := w.search(rng)
	w.rest(r, http.MethodPost, "/api/v1/queries")
	r.Body = fmt.Appendf(r.Body, `{"query":%q,"user":%q}`, query, user)
}
