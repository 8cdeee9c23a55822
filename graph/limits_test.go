package graph

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/problem"
)

type abuse struct {
	name    string
	request Request
	code    problem.Code
	message string
}

func abuses() []abuse {
	tooComplex := func(name, query, message string) abuse {
		return abuse{name, request(query, ""), problem.TooComplex, message}
	}
	invalid := func(name, query, message string) abuse {
		return abuse{name, request(query, ""), problem.BadInput, message}
	}
	longName := strings.Repeat("x", MaxNameLength-4)
	return []abuse{
		tooComplex("a megabyte of text", "{ __typename }"+strings.Repeat(" ", 1<<20), "bytes"),
		tooComplex("tokens", "{"+strings.Repeat(" a", 50_000)+"}", "tokens"),
		tooComplex("comments", strings.Repeat("#\n", 50_000)+"{ __typename }", "tokens"),
		tooComplex("brackets", "{ items(ids: "+strings.Repeat("[", 4000), "brackets"),
		tooComplex("a long name", "{ "+strings.Repeat("x", 100_000)+" }", "characters in one name"),
		tooComplex("repeated fields", `{ item(id: 1) {`+strings.Repeat(" id", 5000)+"} }", "fields"),
		tooComplex("aliases", "{"+numbered(MaxAliases+1, " a#: __typename")+"}", "aliases"),
		tooComplex("aliases in fragments", "{"+numbered(20, " a#: item(id: 1) { ...F }")+"} fragment F on Item {"+numbered(20, " a#: id")+"}", "aliases"),
		tooComplex("depth", "{ __schema { queryType {"+strings.Repeat(" ofType {", 18)+" name "+strings.Repeat("}", 21), "levels of fields"),
		tooComplex("doubling spreads", "{ ...F0 }"+numbered(200, " fragment F# on Query { ...F^ ...F^ }")+" fragment F200 on Query { __typename }", "fields"),
		tooComplex("doubling spreads of nothing", "{ ...F0 }"+numbered(200, " fragment F# on Query { ...F^ ...F^ }"), "parts"),
		tooComplex("a chain of fragments", "{ ...F0 }"+numbered(1000, " fragment F# on Query { ...F^ }")+" fragment F1000 on Query { __typename }", "parts"),
		tooComplex("operations that share a fragment", "query A { ...F }"+numbered(1000, " query A# { ...F }")+"fragment F on Query {"+strings.Repeat(" __typename", 1500)+"}", "parts"),
		tooComplex("variables", "query("+numbered(1000, " $v#: Int")+") { __typename }", "variables"),
		tooComplex("nested pages", `{ tag(name: "a") { items(first: 100) { nodes { tags { items(first: 100) { nodes { tags { id } } } } } } } }`, "would cost"),
		tooComplex("nested related", `{ tag(name: "a") {`+strings.Repeat(" related(first: 100) {", 18)+" id "+strings.Repeat("}", 20), "would cost"),
		tooComplex("aliased filters", "{"+numbered(MaxFilters+1, ` a#: findItems(filter: {allOf: "a"}) { __typename }`)+"}", "uses of findItems"),
		tooComplex("nested introspection", "{ __schema { types {"+numbered(199, " a#: fields { type { fields {"+" name description type { name kind } } } }")+"} } }", "would cost"),
		invalid("escapes", `{ tag(name: "`+strings.Repeat(`\n`, 60_000)+`\ud83d") { id } }`, "surrogate"),
		invalid("conflicting fields", "{"+numbered(199, " a: item(id: #) { id }")+"}", "conflict"),
		invalid("unknown fields", "{"+numbered(900, " "+longName+"#")+"}", "Cannot query field"),
		invalid("a long wrong enum value", `{ tag(name: "a") { items(order: "`+strings.Repeat("x", 120_000)+`") { __typename } } }`, "Order"),
		invalid("many uses of variables", "query("+numbered(MaxVariables, " $v#: ID!")+") { x items(ids: ["+strings.Repeat(" $v299", 4000)+"]) { id } }", "Cannot query field"),
		{"values", request(echoQuery, `{"tags":[`+strings.Repeat(`"",`, 300_000)+`""]}`), problem.TooComplex, "values"},
		{"undeclared values", request(echoQuery, `{`+numbered(80_000, `"v#":0,`)+`"tags":[]}`), problem.TooComplex, "values"},
		{"nested values", request(echoQuery, `{"x":`+strings.Repeat("[", 1<<20)), problem.BadInput, "depth"},
	}
}

// allocated stands in for time, too: none of this work can go on long without allocating.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func named(req Request) Request {
	if strings.HasPrefix(req.Query, "query A ") {
		req.OperationName = "A"
	}
	return req
}

func TestOverLimitRequestsAreRefusedInLittleMemory(t *testing.T) {
	e, _ := newFake(0)
	for _, c := range abuses() {
		t.Run(c.name, func(t *testing.T) {
			bytes := allocated(func() { require.Contains(t, refused(t, e, named(c.request), c.code), c.message) })
			require.Less(t, bytes, uint64(16<<20))
		})
	}
}

// BenchmarkRefusal times each over-limit request; the promise is 50 ms.
func BenchmarkRefusal(b *testing.B) {
	for _, c := range abuses() {
		b.Run(c.name, func(b *testing.B) {
			e, _ := newFake(0)
			b.ReportAllocs()
			for b.Loop() {
				e.plans.entries.Purge()
				refused(b, e, named(c.request), c.code)
			}
		})
	}
}

func TestRequestsAtTheLimitsAreServed(t *testing.T) {
	e, _ := newFake(10)
	for _, query := range []string{
		"{" + numbered(MaxAliases, " a#: item(id: #) { id tags { name } }") + "}",
		"{ __schema { queryType {" + strings.Repeat(" ofType {", MaxDepth-3) + " name " + strings.Repeat("}", MaxDepth),
		"{ item(id: 1) {" + strings.Repeat(" id", MaxFields-1) + "} }",
		"{ items(ids: [" + numbered(100, " #") + "]) { tags { name itemCount } } }",
		`mutation { addTags(itemId: 1, tags: [` + numbered(5000, ` "tag number #"`) + `]) { added } }`,
	} {
		_, codes := answer(t, e, request(query, ""))
		require.Empty(t, codes)
	}
}

func TestErrorsInAReplyAreCapped(t *testing.T) {
	e, _ := newFake(0)
	got, codes := answer(t, e, request("{ items(ids: ["+strings.Repeat(` "down"`, 100)+"]) { a: tags { id } b: tags { id } } }", ""))
	require.Len(t, codes, MaxErrors+1)
	require.Contains(t, got, `{"message":"100 more fields failed, and are null without an error of their own","extensions":{"code":"UNAVAILABLE"}}]}`)
}

func TestAReplyThatIsTooLongIsReplacedByAnError(t *testing.T) {
	e, _ := newFake(0)
	query := "query($id: ID!) { item(id: $id) {" + numbered(MaxAliases, " a#: id") + "} }"
	var got string
	var codes []problem.Code
	bytes := allocated(func() { got, codes = answer(t, e, request(query, `{"id":"`+strings.Repeat("x", 1<<20)+`"}`)) })
	require.Equal(t, []problem.Code{problem.TooComplex}, codes)
	require.Contains(t, got, `{"data":null,"errors":[{"message":"the reply would be longer than 8 MiB`)
	require.Less(t, bytes, uint64(8*MaxReplyBytes))
}
