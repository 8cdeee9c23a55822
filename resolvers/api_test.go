package resolvers

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/graph"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/storage/storetest"
	"tagwell/tagging"
)

// addPhotos tags p0, p1... one second apart, each with "all" and with "even" or "odd".
func addPhotos(c client, n int) {
	for i := range n {
		c.must(`mutation { addTags(itemId: "p%d", tags: ["all", %q], taggedAt: "2024-01-01T00:00:%02dZ") { added } }`,
			i, []string{"even", "odd"}[i%2], i)
	}
}

func TestWritesShowInBothDirections(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		c := w.newProduct(1)
		c.must(`mutation { addTags(itemId: "p1", tags: ["Sunset", " beach "], taggedAt: "2024-05-01T14:00:00.25+02:00") { added removed item { id tags { name } } } }`).
			is(`{"addTags":{"added":["beach","sunset"],"removed":[],"item":{"id":"p1","tags":[{"name":"beach"},{"name":"sunset"}]}}}`)
		c.must(`{ tag(name: "SUNSET") { id itemCount related { name } items { edges { taggedAt node { id } } } } product { linkCount } }`).
			is(`{"tag":{"id":"sunset","itemCount":1,"related":[{"name":"beach"}],
				"items":{"edges":[{"taggedAt":"2024-05-01T12:00:00.250Z","node":{"id":"p1"}}]}},"product":{"linkCount":2}}`)
		c.must(`mutation {
			setTags(itemId: "p1", tags: ["beach", "sea", "sky"]) { added removed }
			removeTags(itemId: "p1", tags: ["sky", "never"]) { removed }
			addUsers(itemId: "p1", userIds: ["Ana", 7]) { item { users { id } } }
			removeUsers(itemId: "p1", userIds: 7) { removed } }`).
			is(`{"setTags":{"added":["sea","sky"],"removed":["sunset"]},"removeTags":{"removed":["sky"]},
				"addUsers":{"item":{"users":[{"id":"7"},{"id":"Ana"}]}},"removeUsers":{"removed":["7"]}}`)
		c.must(`{ user(id: "Ana") { itemCount items { nodes { id } } } findItems(filter: {userId: "Ana", anyOf: ["sea", "x"]}) { nodes { id } } }`).
			is(`{"user":{"itemCount":1,"items":{"nodes":[{"id":"p1"}]}},"findItems":{"nodes":[{"id":"p1"}]}}`)
		c.must(`mutation { deleteItem(id: "p1") { removed item { tags { id } users { id } } } }`).
			is(`{"deleteItem":{"removed":["beach","sea"],"item":{"tags":[],"users":[]}}}`)
		c.must(`{ tag(name: "sea") { itemCount synonyms related { id } items { nodes { id } pageInfo { hasNextPage startCursor endCursor } } } }`).
			is(`{"tag":{"itemCount":0,"synonyms":[],"related":[],"items":{"nodes":[],"pageInfo":{"hasNextPage":false,"startCursor":null,"endCursor":null}}}}`)
	})
}

func TestConnectionsPageByCursor(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		c := w.newProduct(4)
		addPhotos(c, 5)
		c.must(`mutation { a: addSynonym(from: "a", to: "x") { __typename } b: addSynonym(from: "b", to: "x") { __typename } c: addSynonym(from: "c", to: "y") { __typename } }`)
		for _, list := range []struct{ query, path, key, want string }{
			{`{ tag(name: "all") { items(%s) { %s } } }`, "tag.items", "id", "p4 p3 p2 p1 p0 "},
			{`{ tag(name: "all") { items(order: OLDEST, since: "2024-01-01T00:00:01Z", until: "2024-01-01T00:00:04Z", %s) { %s } } }`, "tag.items", "id", "p1 p2 p3 "},
			{`{ findItems(filter: {allOf: "all", noneOf: "odd"}, %s) { %s } }`, "findItems", "id", "p4 p2 p0 "},
			{`{ tags(%s) { %s } }`, "tags", "name", "all even odd "},
			{`{ synonyms(%s) { %s } }`, "synonyms", "from", "a b c "},
		} {
			got, after := "", "null"
			fields := fmt.Sprintf(`nodes { k: %[1]s } edges { cursor node { k: %[1]s } } pageInfo { startCursor endCursor hasPreviousPage hasNextPage }`, list.key)
			for len(got) < len(list.want) {
				page := c.must(list.query, "first: 1, after: "+after, fields)
				at := func(path string) string { return page.text(list.path + "." + path) }
				require.Equal(t, at("nodes.0.k"), at("edges.0.node.k"))
				require.Equal(t, at("edges.0.cursor"), at("pageInfo.startCursor"))
				got += at("nodes.0.k") + " "
				require.Contains(t, page.body, fmt.Sprintf(`"hasPreviousPage":%t,"hasNextPage":%t`, after != "null", got != list.want))
				after = fmt.Sprintf("%q", at("pageInfo.endCursor"))
			}
			require.Equal(t, list.want, got)
		}
	})
}

func TestAPageWithItsTagsTakesAFixedNumberOfRoundTrips(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, store *storage.Store) {
		c := newWorld(t, store).newProduct(1)
		addPhotos(c, 40)
		roundTrips := func(first int) uint64 {
			before := store.RoundTrips()
			page := c.must(`{ tag(name: "all") { itemCount items(first: %d) { edges { node { tags { name } users { id } } } } } }`, first)
			require.Equal(t, "all", page.text(fmt.Sprintf("tag.items.edges.%d.node.tags.0.name", first-1)))
			return store.RoundTrips() - before
		}
		one := roundTrips(1)
		require.InDelta(t, 2.5, one, 0.5)
		require.Equal(t, one, roundTrips(20))
		require.Equal(t, one, roundTrips(40))
	})
}

func TestAFilterIsChargedForTheItemsThatItExamines(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		c := w.newProduct(1)
		links := make([]tagging.Link, 500)
		for i := range links {
			links[i] = tagging.Link{Relation: tagging.Tags, Item: fmt.Sprint(i), Name: "all"}
		}
		_, err := w.Tagging.ImportLinks(t.Context(), c.caller.Product, links)
		require.NoError(t, err)
		for excluded, want := range map[string]int{"other": 0, "all": 50} {
			query := fmt.Sprintf(`{ findItems(filter: {allOf: "all", noneOf: %q}, first: 1) { __typename } }`, excluded)
			op, refusal := w.executor.Prepare(c.context(), "", graph.Request{Query: query})
			require.Nil(t, refusal)
			op.Execute(c.context(), nil)
			require.InDelta(t, want, op.Surcharge(), 1)
		}
	})
}

func TestBadInputNamesItsCauseAndWritesNothing(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		c := w.newProduct(1)
		ids := ""
		for range 101 {
			ids += ` "a"`
		}
		for query, cause := range map[string]string{
			`{ item(id: "") { id } }`:                                                                                            "empty",
			`{ items(ids: ["a", ".."]) { id } }`:                                                                                 `".."`,
			`{ items(ids: [` + ids + `]) { id } }`:                                                                               "at most 100",
			`{ user(id: "a\u0000") { id } }`:                                                                                     "control",
			`{ tag(name: "\u200b") { id } }`:                                                                                     "empty",
			`{ tag(name: "a") { items(first: 101) { __typename } } }`:                                                            "101",
			`{ tag(name: "a") { related(first: -1) { id } } }`:                                                                   "-1",
			`{ tags(first: 1000000) { nodes { related { related { id } } } } }`:                                                  "1000000",
			`{ suggestTags(prefix: "a", first: 21) { name } }`:                                                                   "21",
			`{ user(id: "a") { items(after: "nonsense") { __typename } } }`:                                                      "cursor",
			`{ findItems(filter: {noneOf: "a"}) { __typename } }`:                                                                "noneOf alone",
			`mutation { addTags(itemId: "a", tags: ["fine", " "]) { added } }`:                                                   "empty",
			`mutation { addTags(itemId: "a", tags: "a", taggedAt: "1969-12-31T00:00:00Z") { added } }`:                           "1970",
			`mutation { a: addTags(itemId: "a", tags: "a") { added } addTags(itemId: "a", tags: "b", taggedAt: "x") { added } }`: "RFC 3339",
		} {
			got := c.send("%s", query)
			require.Equal(t, []problem.Code{problem.BadInput}, got.codes(), query)
			require.Contains(t, got.Errors[0].Message, cause, query)
		}
		c.must(`{ product { linkCount } }`).is(`{"product":{"linkCount":0}}`)
	})
}

func TestMergesAndDeletionsAreJobs(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		w.run(w.Tagging.Run)
		c := w.newProduct(1)
		c.must(`mutation { addTags(itemId: "p1", tags: ["js", "old"]) { added } addUsers(itemId: "p1", userIds: "ana") { added } }`)
		for _, mutation := range []string{`addSynonym(from: "JS", to: "javascript")`, `deleteTag(name: "old")`, `deleteUser(id: "ana")`} {
			id := c.must(`mutation { m: %s { job { id } } }`, mutation).text("m.job.id")
			c.until(`{"job":{"state":"DONE","done":1,"total":1,"error":null}}`, `{ job(id: %q) { state done total error } }`, id)
		}
		c.must(`{ item(id: "p1") { tags { name synonyms } users { id } } tag(name: "js") { name } job(id: "none") { id } }`).
			is(`{"item":{"tags":[{"name":"javascript","synonyms":["js"]}],"users":[]},"tag":{"name":"javascript"},"job":null}`)
		require.Equal(t, []problem.Code{problem.Conflict}, c.send(`mutation { addSynonym(from: "javascript", to: "js") { __typename } }`).codes())
		c.must(`mutation { a: removeSynonym(from: "js") b: removeSynonym(from: "js") }`).is(`{"a":true,"b":false}`)

		id := w.operator.must(`mutation { deleteProduct(id: %q) { job { id } } }`, c.caller.Product).text("deleteProduct.job.id")
		w.operator.until(`{"job":{"state":"DONE"}}`, `{ job(id: %q) { state } }`, id)
	})
}

func TestTheOperatorManagesProductsAndKeys(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		id, operator := storetest.ProductID(t), w.operator
		const quota = `quota { requestsPerSecond maxLinks maxTagsPerItem }`
		operator.do(graph.Request{
			Query:     `mutation($id: ID!, $q: QuotaInput) { createProduct(id: $id, quota: $q) { product { partitions linkCount ` + quota + ` } } }`,
			Variables: fmt.Appendf(nil, `{"id":%q,"q":{"maxLinks":5000000000,"maxTagsPerItem":null}}`, id),
		}).is(`{"createProduct":{"product":{"partitions":1,"linkCount":0,"quota":{"requestsPerSecond":10000,"maxLinks":5000000000,"maxTagsPerItem":1000}}}}`)
		require.Equal(t, []problem.Code{problem.Conflict}, operator.send(`mutation { createProduct(id: %q) { secret } }`, id).codes())
		operator.must(`mutation { setQuota(productId: %q, quota: {requestsPerSecond: 5, maxLinks: 0, maxTagsPerItem: 7}) { %s } }`, id, quota).
			is(`{"setQuota":{"quota":{"requestsPerSecond":5,"maxLinks":null,"maxTagsPerItem":7}}}`)

		key := operator.must(`mutation { createApiKey(productId: %q, scopes: SUGGEST, origins: "https://a.example") { apiKey { id } } }`, id).
			text("createApiKey.apiKey.id")
		listed := fmt.Sprintf(`{"id":%q,"scopes":["SUGGEST"],"origins":["https://a.example"]}`, key)
		const keys = `{ product(id: %q) { apiKeys { id scopes origins } } }`
		require.Contains(t, operator.must(keys, id).body, listed)
		operator.must(`mutation { a: revokeApiKey(productId: %[1]q, id: %[2]q) b: revokeApiKey(productId: %[1]q, id: %[2]q) }`, id, key).is(`{"a":true,"b":false}`)
		require.NotContains(t, operator.must(keys, id).body, key)
		require.Contains(t, operator.must(`{ products { id } }`).body, id)
		require.Equal(t, []problem.Code{problem.BadInput}, operator.send(`{ product { id } }`).codes())
	})
}

func TestRevokingByTheSecretIsRefusedWithTheKeysID(t *testing.T) {
	w := newWorld(t, storetest.Embedded(t))
	owner, stranger := w.newProduct(1), w.newProduct(1)
	made := owner.must(`mutation { createApiKey(scopes: READ) { secret apiKey { id } } }`)
	const revoke = `mutation { revokeApiKey(id: %q) }`
	secret := made.text("createApiKey.secret")

	refused := owner.send(revoke, secret)
	require.Equal(t, []problem.Code{problem.BadInput}, refused.codes())
	require.Contains(t, refused.body, made.text("createApiKey.apiKey.id"))
	require.NotContains(t, refused.body, secret)
	stranger.must(revoke, secret).is(`{"revokeApiKey":false}`)
}

func TestSuggestionsFollowWritesAndOutlastTheStore(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, store *storage.Store) {
		w := newWorld(t, store)
		c := w.newProduct(1)
		c.must(`mutation { addTags(itemId: "p1", tags: ["javascript", "java", "jazz"]) { added } addSynonym(from: "es6", to: "javascript") { __typename } }`)
		for user := range 5 {
			c.must(`mutation { recordQuery(query: "Apple Pie", userId: %d) }`, user).is(`{"recordQuery":true}`)
		}
		c.must(`mutation { a: blockSuggestion(text: "jazz") b: blockSuggestion(text: "java") c: unblockSuggestion(text: "java") d: unblockSuggestion(text: "java") }`).
			is(`{"a":true,"b":true,"c":true,"d":false}`)
		w.run(w.Suggest.Run)
		const query = `{ a: suggestTags(prefix: "ja") { name itemCount matchedSynonym } b: suggestTags(prefix: "es") { matchedSynonym tag { id } }
			suggestQueries(prefix: "app") { text count } }`
		const want = `{"a":[{"name":"java","itemCount":1,"matchedSynonym":null},{"name":"javascript","itemCount":1,"matchedSynonym":null}],` +
			`"b":[{"matchedSynonym":"es6","tag":{"id":"javascript"}}],"suggestQueries":[{"text":"apple pie","count":5}]}`
		c.until(want, query)

		store.Close()
		c.must(query).is(want)
		down := c.send(`{ item(id: "p1") { id tags { id } } }`)
		down.is(`{"item":{"id":"p1","tags":null}}`)
		require.Equal(t, []problem.Code{problem.Unavailable}, down.codes())
	})
}

func TestABrowsersSearchesCountByClientAddress(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		owner := w.newProduct(1)
		browser := w.client(owner.must(`mutation { createApiKey(scopes: RECORD, origins: "https://a.example") { secret } }`).text("createApiKey.secret"))
		for i := range 5 {
			browser.address = "192.0.2.99"
			browser.must(`mutation { recordQuery(query: "by one") }`)
			browser.address = fmt.Sprint("192.0.2.", i)
			browser.must(`mutation { recordQuery(query: "by five") }`)
		}
		w.run(w.Suggest.Run)
		owner.until(`{"suggestQueries":[{"text":"by five"}]}`, `{ suggestQueries(prefix: "by") { text } }`)
	})
}
