package graph

import (
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/stretchr/testify/require"

	"tagwell/problem"
)

func TestOrdinaryRequestsCostOneUnit(t *testing.T) {
	e, _ := newFake(5)
	for _, req := range []Request{
		request(`{ __typename }`, ""),
		request(itemTagsQuery, `{"id":"a"}`),
		request(`{ tag(name: "a") { items { nodes { id } } } }`, ""),
		request(`{ suggestTags(prefix: "a") { name itemCount matchedSynonym __typename } }`, ""),
		request(`mutation { addTags(itemId: 1, tags: ["a", "b", "c"]) { added } }`, ""),
	} {
		require.Equal(t, 1, prepared(t, e, req).Cost(), req.Query)
	}
}

func TestAliasesListsAndNestingBuyNothing(t *testing.T) {
	e, f := newFake(10)
	for _, query := range []string{
		"{" + numbered(100, " a#: item(id: #) { tags { name } }") + "}",
		"{ item(id: 1) {" + numbered(100, " a#: tags { name }") + "} }",
		"{ items(ids: [" + numbered(100, " #") + "]) { tags { name } } }",
		`{ tag(name: "a") { items(first: 50) { nodes { tags { name } } edges { node { tags { name } } } } } }`,
		`{ item(id: 1) { tags { items(first: 10) { nodes { tags { itemCount } } } } } }`,
	} {
		f.loads = nil
		op := prepared(t, e, request(query, ""))
		op.Execute(t.Context(), nil)
		lookups := 0
		for _, n := range f.loads {
			lookups += n
		}
		require.GreaterOrEqual(t, lookups, 100)
		require.GreaterOrEqual(t, op.Cost(), lookups, query)
		require.Less(t, op.Cost(), lookups*3/2, query)
	}
}

func TestCostFollowsTheVariablesOfACachedPlan(t *testing.T) {
	e, _ := newFake(0)
	cost := func(query, variables string) int { return prepared(t, e, request(query, variables)).Cost() }
	require.InDelta(t, 2, cost(pageQuery, `{"name":"a","first":1}`), 1)
	require.InDelta(t, 25, cost(pageQuery, `{"name":"a"}`), 2)
	require.InDelta(t, 25, cost(pageQuery, `{"name":"a","first":null}`), 2)
	require.InDelta(t, 120, cost(pageQuery, `{"name":"a","first":100}`), 10)

	const items = `query($ids: [ID!]!, $skip: Boolean = false) { items(ids: $ids) { tags @skip(if: $skip) { id } } }`
	ids := `"ids":[` + numbered(49, "#,") + `49]`
	require.Equal(t, 1, cost(items, `{"ids":[1]}`))
	require.InDelta(t, 55, cost(items, `{`+ids+`}`), 3)
	require.Equal(t, 1, cost(items, `{"skip":true,`+ids+`}`))

	const find = `query($tags: [String!]) { findItems(filter: {anyOf: $tags}) { __typename } }`
	require.Equal(t, 49, cost(find, `{"tags":[`+numbered(49, `"#",`)+`""]}`)-cost(find, `{"tags":["a"]}`))

	const below = `query($n: Int) { tag(name: "a") { items(first: 10) { nodes { tags { related(first: $n) { itemCount } } } } } }`
	_, refusal := e.Prepare(t.Context(), "photos", request(below, `{"n":100}`))
	require.Equal(t, problem.TooComplex, refusal.Code)
}

func TestANegativePageSizeIsNoDiscount(t *testing.T) {
	e, _ := newFake(0)
	query := `{ tag(name: "a") { items(first: -1000) { nodes { tags { id } } } }` + numbered(100, " a#: item(id: #) { tags { id } }") + "}"
	require.Greater(t, prepared(t, e, request(query, "")).Cost(), 100)
}

func TestIntrospectionIsChargedAboutWhatItCosts(t *testing.T) {
	e, _ := newFake(0)
	prepared(t, e, request(introspection.Query, ""))
	op := prepared(t, e, request(introspection.Query, ""))
	_, codes := op.Execute(t.Context(), nil)
	require.Empty(t, codes)
	require.InEpsilon(t, units(op.spent), op.Cost(), 0.3)
	require.Less(t, op.Cost(), MaxCost/50)
}

func TestLongerListsThanExpectedAreChargedAfterwards(t *testing.T) {
	const query = `{ item(id: 1) { tags { itemCount } } }`
	for tags, want := range map[int]int{3: 0, 10: 0, 1000: 1014} {
		e, _ := newFake(tags)
		op := prepared(t, e, request(query, ""))
		op.Execute(t.Context(), nil)
		require.InDelta(t, want, op.Surcharge(), float64(want)/100)
	}
}

func TestARunStopsAtTheCostLimit(t *testing.T) {
	e, f := newFake(1000)
	got, codes := answer(t, e, request("{ items(ids: ["+numbered(100, " #")+"]) { id tags { itemCount } } }", ""))
	require.Contains(t, codes, problem.TooComplex)
	require.Contains(t, got, `{"id":"99","tags":null}`)
	require.Equal(t, []int{100}, f.loads)
}
