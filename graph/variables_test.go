package graph

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/problem"
)

const echoQuery = `mutation($id: ID = "none", $tags: [String!]!, $at: Time) { addTags(itemId: $id, tags: $tags, taggedAt: $at) { item { id } added removed } }`

func TestVariablesAreCoerced(t *testing.T) {
	e, _ := newFake(0)
	for variables, want := range map[string]string{
		`{"tags":[]}`: `{"id":"none"},"added":[],"removed":[]`,
		`{"tags":"one","id":12345678901234567890123}`:            `{"id":"12345678901234567890123"},"added":["one"],"removed":[]`,
		` { "t\u0061gs" : ["\u00e9\"", "\ud83d\ude80"] } `:       `{"id":"none"},"added":["é\"","🚀"],"removed":[]`,
		`{"other":{"a":[1,{}]},"more":1,"tags":["a"],"at":null}`: `{"id":"none"},"added":["a"],"removed":[]`,
		`{"tags":[],"at":"2024-05-01T12:00:00.123456+02:00"}`:    `{"id":"none"},"added":[],"removed":["2024-05-01T10:00:00.123Z"]`,
	} {
		got, _ := answer(t, e, request(echoQuery, variables))
		require.Equal(t, `{"data":{"addTags":{"item":`+want+`}}}`, got)
	}
}

func TestBadVariablesAreRefusedWithTheCause(t *testing.T) {
	e, _ := newFake(0)
	const find = `query($f: ItemFilter!, $n: Int, $o: Order, $b: Boolean = true) {
		findItems(filter: $f, first: $n) @skip(if: $b) { __typename } tag(name: "a") { items(order: $o) { __typename } } }`
	for _, c := range []struct{ query, variables, want string }{
		{echoQuery, ``, "$tags is missing or null"},
		{echoQuery, `null`, "$tags is missing or null"},
		{echoQuery, `[]`, "must be a JSON object"},
		{echoQuery, `{"tags":["a"`, "not valid JSON"},
		{echoQuery, `{"tags":["a"]`, "not valid JSON"},
		{echoQuery, `{"tags":["a"],"tags":["b"]}`, "duplicate"},
		{echoQuery, `{"tags":["\ud83d"]}`, "surrogate"},
		{echoQuery, "{\"tags\":[\"\xff\"]}", "UTF-8"},
		{echoQuery, `{}`, "$tags is missing or null; give a value of type [String!]!"},
		{echoQuery, `{"tags":null}`, "$tags: null is not allowed"},
		{echoQuery, `{"tags":["a",null]}`, "element 1: null is not allowed"},
		{echoQuery, `{"tags":[7]}`, "7 is not a valid String"},
		{echoQuery, `{"tags":[["a"]]}`, "a list is not a valid String"},
		{echoQuery, `{"tags":[],"id":null}`, "$id is missing or null"},
		{echoQuery, `{"tags":[],"id":1.5}`, "1.5 is not a valid ID"},
		{echoQuery, `{"tags":[],"id":true}`, "true is not a valid ID"},
		{echoQuery, `{"tags":[],"at":"2024-05-01 12:00"}`, `$at: "2024-05-01 12:00" is not an RFC 3339 time`},
		{echoQuery, `{"tags":[],"at":1700000000}`, "is not an RFC 3339 time"},
		{find, `{"f":[]}`, "give an object of type ItemFilter"},
		{find, `{"f":{"allof":["a"]}}`, `ItemFilter has no field "allof"`},
		{find, `{"f":{"allOf":[1]}}`, "$f: allOf: element 0: 1 is not a valid String"},
		{find, `{"f":{},"n":"20"}`, `"20" is not a valid Int`},
		{find, `{"f":{},"n":2.5}`, "2.5 is not a valid Int"},
		{find, `{"f":{},"n":2147483648}`, "fits in 32 bits"},
		{find, `{"f":{},"o":"newest"}`, "one of NEWEST OLDEST"},
		{find, `{"f":{},"b":"true"}`, "not a valid Boolean"},
		{find, `{"f":{},"b":null}`, "$b is missing or null"},
	} {
		require.Contains(t, refused(t, e, request(c.query, c.variables), problem.BadInput), c.want, c.variables)
	}
}

func FuzzRequestsNeverFailInternally(f *testing.F) {
	f.Add(echoQuery, `{"tags":["a"],"id":7,"at":"2024-05-01T12:00:00Z"}`)
	f.Add(itemTagsQuery, `{"id":"a"}`)
	f.Add(pageQuery, `{"name":"a","first":2}`)
	f.Add(`query($b: Boolean = true, $t: String!) { ... @include(if: $b) { findItems(filter: {allOf: [$t, """x"""]}) { __typename } } }`, `{"t":""}`)
	e, _ := newFake(2)
	f.Fuzz(func(t *testing.T, query, variables string) {
		op, refusal := e.Prepare(t.Context(), "photos", request(query, variables))
		if refusal != nil {
			require.NotEqual(t, problem.Internal, refusal.Code)
			require.True(t, json.Valid(refusal.Body), "%s", refusal.Body)
			return
		}
		body, _ := op.Execute(t.Context(), nil)
		require.True(t, json.Valid(body), "%s", body)
	})
}
