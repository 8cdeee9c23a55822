package graph

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/stretchr/testify/require"

	"tagwell/problem"
	"tagwell/tagging"
)

// Queries as Apollo Client sends them.
const (
	itemTagsQuery = "query ItemTags($id: ID!) {\n  item(id: $id) {\n    id\n    tags {\n      ...TagName\n      __typename\n    }\n    __typename\n  }\n}\n\nfragment TagName on Tag {\n  id\n  name\n  __typename\n}"
	pageQuery     = `query Page($name: String!, $first: Int, $after: String) { tag(name: $name) { id items(first: $first, after: $after) {
		edges { taggedAt node { id tags { id name __typename } __typename } __typename } pageInfo { hasNextPage __typename } __typename } __typename } }`
	addTagsQuery = `mutation Add($id: ID!, $tags: [String!]!) { addTags(itemId: $id, tags: $tags) { added item { id tags { name __typename } __typename } __typename } }`
)

func TestEverythingInTheSchemaIsDescribed(t *testing.T) {
	e, _ := newFake(0)
	for _, def := range e.Schema().Types {
		if def.BuiltIn {
			continue
		}
		require.NotEmpty(t, def.Description, def.Name)
		for _, value := range def.EnumValues {
			require.NotEmpty(t, value.Description, "%s.%s", def.Name, value.Name)
		}
		for _, f := range def.Fields {
			if strings.HasPrefix(f.Name, "__") {
				continue
			}
			require.NotEmpty(t, f.Description, "%s.%s", def.Name, f.Name)
			for _, argument := range f.Arguments {
				require.NotEmpty(t, argument.Description, "%s.%s(%s)", def.Name, f.Name, argument.Name)
			}
			if def == e.Schema().Mutation {
				require.Regexp(t, `(?i)sending\sit\stwice`, f.Description, f.Name)
			}
		}
	}
}

func TestFieldsMergeInOrderOfFirstAppearance(t *testing.T) {
	e, _ := newFake(1)
	query := `query($a: Boolean!, $b: Boolean = true) { item(id: 7) { tags @skip(if: $a) { id } ...F @include(if: $b) k: __typename } }
		fragment F on Item { id ... { tags { name } } }`
	for variables, want := range map[string]string{
		`{"a":false}`:           `{"tags":[{"id":"tag0","name":"tag0"}],"id":"7","k":"Item"}`,
		`{"a":true}`:            `{"id":"7","tags":[{"name":"tag0"}],"k":"Item"}`,
		`{"a":false,"b":false}`: `{"tags":[{"id":"tag0"}],"k":"Item"}`,
		`{"a":true,"b":false}`:  `{"k":"Item"}`,
	} {
		for range 2 { // the second time from the cache
			got, _ := answer(t, e, request(query, variables))
			require.Equal(t, `{"data":{"item":`+want+`}}`, got)
		}
	}
}

func TestEachLevelIsOneLoad(t *testing.T) {
	e, f := newFake(3)
	answer(t, e, request(`{ item(id: "a") { tags { itemCount } } tag(name: "b") { items { edges { node { tags { itemCount } } } } } }`, ""))
	require.Equal(t, []int{2, 3 + 20, 20 * 3}, f.loads)
}

func TestEachMutationIsReadBeforeTheNextRuns(t *testing.T) {
	e, f := newFake(1)
	answer(t, e, request(`mutation {`+numbered(3, ` m#: addTags(itemId: #, tags: "a") { item { tags { id } } }`)+`}`, ""))
	require.Equal(t, []int{1, 1, 1}, f.loads)
}

func TestAPanicFailsOneFieldAndShowsNoDetail(t *testing.T) {
	e, f := newFake(1)
	got, codes := answer(t, e, request(`{ items(ids: ["panic before", "fine", "panic after"]) { tags { id } } }`, ""))
	require.Equal(t, []problem.Code{problem.Internal, problem.Internal}, codes)
	require.Contains(t, got, `{"data":{"items":[{"tags":null},{"tags":[{"id":"tag0"}]},{"tags":null}]},"errors":`)
	require.Contains(t, got, `"locations":[{"line":1,"column":57}],"path":["items",2,"tags"]`)
	require.NotContains(t, got, "secret")

	f.load = func(context.Context, ...tagging.Lookup) { panic("secret detail") }
	got, codes = answer(t, e, request(`{ item(id: "a") { id tags { id } } }`, ""))
	require.Equal(t, []problem.Code{problem.Internal}, codes)
	require.Contains(t, got, `{"item":{"id":"a","tags":null}}`)
}

func TestExecuteAppendsToTheBuffer(t *testing.T) {
	e, _ := newFake(0)
	got, _ := prepared(t, e, request(`{ item(id: "\"\\<é\n") { id } }`, "")).Execute(t.Context(), []byte("before"))
	require.Equal(t, `before{"data":{"item":{"id":"\"\\<é\n"}}}`, string(got))
}

func TestOperationNameChoosesAmongSeveral(t *testing.T) {
	e, _ := newFake(0)
	const query = `query A { __typename } mutation B { __typename }`
	op := prepared(t, e, Request{Query: query, OperationName: "B"})
	require.True(t, op.IsMutation())
	require.Equal(t, "B", op.Name())
	require.False(t, prepared(t, e, Request{Query: query, OperationName: "A"}).IsMutation())
	require.Contains(t, refused(t, e, Request{Query: query}, problem.BadInput), "choose one with operationName")
	require.Contains(t, refused(t, e, Request{Query: query, OperationName: "C"}, problem.BadInput), `no operation named "C"`)
}

func TestInvalidQueriesAreRefusedWithTheCause(t *testing.T) {
	e, _ := newFake(0)
	for query, want := range map[string]string{
		``:                       "no operation",
		`{ item(id: "a") { id }`: "syntax error: Expected Name",
		`{ addTags(itemId: 1, tags: "a") { added } }`: "send it as mutation { addTags",
		`mutation { item(id: 1) { id } }`:             "item is a query",
		`{ item(id: "a`:                               "Unterminated string",
		`{ item(id: "a") { tag } }`:                   `Did you mean "tags"?`,
		`{ item { id } }`:                             `"id" of type "ID!" is required`,
		`{ item(id: 1.5) { id } }`:                    "1.5",
		`subscription { __typename }`:                 "subscription",
		`{ ...A } fragment A on Query { ...B } fragment B on Query { ...A }`:                  "spreads itself",
		`{ ...A } fragment A on Query { __typename } fragment A on Query { __typename }`:      "two fragments",
		`{ item(id: "a") { id } item(id: "b") { id } }`:                                       `"item" conflict`,
		`{ item(id: "a") { x: id } item(id: "a") @skip(if: true) { x: __typename } }`:         `"x" conflict`,
		`{ items(ids: [1, 2]) { id } items(ids: [2, 1]) { id } }`:                             `"items" conflict`,
		`{ tag(name: "a") { items(since: "yesterday") { __typename } } }`:                     `"yesterday" is not an RFC 3339 time`,
		`{ tag(name: "a") { items(since: {a: 1}) { __typename } } }`:                          "is not an RFC 3339 time",
		`{ tag(name: "a") { items(first: 3000000000) { __typename } } }`:                      "3000000000",
		`mutation { setQuota(productId: "a", quota: {maxLinks: "many"}) { id } }`:             "not a valid Int64",
		`query($t: Time = "2024-05-01") { tag(name: "a") { items(until: $t) { __typename }}}`: "is not an RFC 3339 time",
	} {
		require.Contains(t, refused(t, e, request(query, ""), problem.BadInput), want, query)
	}
}

func TestArgumentsMergeInAnyOrder(t *testing.T) {
	e, _ := newFake(0)
	prepared(t, e, request(`{ findItems(first: 1, filter: {allOf: ["a"], userId: 1}) { __typename }
		findItems(filter: {userId: 1, allOf: ["a"]}, first: 1) { __typename } }`, ""))
}

func TestThePlanCacheStaysWithinItsBounds(t *testing.T) {
	e, _ := newFake(0)
	for i := range planCacheEntries + 100 {
		prepared(t, e, request(fmt.Sprintf(`{ a%d: __typename }`, i), ""))
	}
	require.Equal(t, planCacheEntries, e.plans.entries.Len())
	padding := strings.Repeat(" ", 100<<10)
	for i := range 200 {
		prepared(t, e, request(fmt.Sprintf(`{ a%d: __typename }`, i)+padding, ""))
	}
	require.Less(t, e.plans.entries.Len(), 200)
	require.LessOrEqual(t, e.plans.bytes, planCacheBytes)
}

func BenchmarkOperation(b *testing.B) {
	for _, c := range []struct {
		name    string
		request func(i int) Request
	}{
		{"item tags", always(request(itemTagsQuery, `{"id":"p123456789"}`))},
		{"page of 20", always(request(pageQuery, `{"name":"sunset","first":20}`))},
		{"add 3 tags", always(request(addTagsQuery, `{"id":"p123456789","tags":["beach","ocean","sunset"]}`))},
		{"introspection", always(request(introspection.Query, ""))},
		{"inline literal", func(i int) Request { return request(fmt.Sprintf(`{ item(id: "p%d") { id tags { name } } }`, i), "") }},
	} {
		b.Run(c.name, func(b *testing.B) {
			e, f := newFake(5)
			f.load = func(context.Context, ...tagging.Lookup) {}
			ctx := b.Context()
			var buf []byte
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				op, refusal := e.Prepare(ctx, "photos", c.request(i))
				if refusal != nil {
					b.Fatalf("%s", refusal.Body)
				}
				var codes []problem.Code
				if buf, codes = op.Execute(ctx, buf[:0]); codes != nil {
					b.Fatalf("%s", buf)
				}
			}
		})
	}
}

func always(req Request) func(int) Request { return func(int) Request { return req } }

// The compiler trusts the validator; none of these may slip between the two.
func TestMalformedShapesAreBadInput(t *testing.T) {
	e, _ := newFake(0)
	for _, query := range []string{
		`{ __typename @skip }`,
		`{ __typename @skip(if: null) }`,
		`{ __typename @skip(if: "true") }`,
		`{ __typename @skip(if: [true]) }`,
		`{ __typename @skip(if: []) }`,
		`{ __typename @include(if: {}) }`,
		`{ __typename @skip(if: $undeclared) }`,
		`{ __typename { id } }`,
		`{ __typename(a: 1) }`,
		`{ item(id: null) { id } }`,
		`{ item(id: []) { id } }`,
		`{ item(id: {}) { id } }`,
		`{ item(id: 1) }`,
		`{ item(id: 1) { ...Missing } }`,
		`{ item(id: 1) { ... on Tag { id } } }`,
		`{ item(id: 1) { __schema { __typename } } }`,
		`{ items(ids: [[1]]) { id } }`,
		`{ items(ids: [null]) { id } }`,
		`{ findItems(filter: "a") { __typename } }`,
		`{ findItems(filter: []) { __typename } }`,
		`{ findItems(filter: {other: 1}) { __typename } }`,
		`{ tag(name: a) { id } }`,
		`{ tag(name: "a") { items(order: "NEWEST") { __typename } } }`,
		`{ ... on Mutation { __typename } }`,
		`query($a: Unknown) { item(id: $a) { id } }`,
		`query($a: Item) { item(id: $a) { id } }`,
		`query($a: Unknown = 1) { __typename @defer(label: $a) }`,
		`query($a: ID = null) { item(id: $a) { id } }`,
		`query($a: ID! = 1) { items(ids: $a) { id } }`,
		`query($a: [ID!] = [1]) { item(id: $a) { id } }`,
		`query($a: [ID] = [null]) { items(ids: $a) { id } }`,
		`query($a: ID) { items(ids: [$a]) { id } }`,
		`query($a: String = "x") { tag(name: "a") { items(since: $a) { __typename } } }`,
		`query($a: String = "x") { tag(name: "a") { items(since: [$a]) { __typename } } }`,
		`query($a: ID = $a) { item(id: $a) { id } }`,
		`query($a: ID = 1, $a: ID = 2) { item(id: $a) { id } }`,
		`{ ...F } fragment F($a: ID = 1) on Query { item(id: $a) { id } }`,
		`type Query { a: Int }`,
		"{ item(id: \"\xff\") { \xff } }",
	} {
		t.Run(query, func(t *testing.T) { refused(t, e, request(query, ""), problem.BadInput) })
	}
}

func TestStringLiteralsKeepTheirText(t *testing.T) {
	e, _ := newFake(0)
	for literal, want := range map[string]string{
		`"\ud83d\ude80"`: `"🚀"`,
		`"\\ud83d"`:      `"\\ud83d"`,
		`"\u00e9\/"`:     `"é/"`,
		`"""a "b" \n"""`: `"a \"b\" \\n"`,
		`"é🚀 \t"`:        `"é🚀 \t"`,
	} {
		got, _ := answer(t, e, request(`{ item(id: `+literal+`) { id } }`, ""))
		require.Equal(t, `{"data":{"item":{"id":`+want+`}}}`, got)
	}
	for _, literal := range []string{`"\ud83d"`, `"\ude80 a"`, "\"a\xff\\n\""} {
		refused(t, e, request(`{ item(id: `+literal+`) { id } }`, ""), problem.BadInput)
	}
}
