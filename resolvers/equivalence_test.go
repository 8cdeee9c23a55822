package resolvers

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"tagwell/graph"
	"tagwell/graph/generated"
	"tagwell/problem"
	"tagwell/storage/storetest"
	"tagwell/tagging"
	"tagwell/tenancy"
)

// bothExecutors puts the same resolvers behind plans and behind gqlgen's own
// executor, on a store that fails some lookups.
type bothExecutors struct {
	*world
	reference *executor.Executor
	round     int
}

func newBothExecutors(w *world) *bothExecutors {
	b := &bothExecutors{world: w}
	root := newRoot(w.Services)
	load := root.load
	root.load = func(ctx context.Context, lookups ...tagging.Lookup) {
		load(ctx, lookups...)
		for _, lookup := range lookups {
			b.maybeFail(lookup)
		}
	}
	w.executor = graph.NewExecutor(root, w.Logger)
	b.reference = executor.New(generated.NewExecutableSchema(generated.Config{Resolvers: root}))
	b.reference.SetErrorPresenter(func(ctx context.Context, err error) *gqlerror.Error {
		shown := problem.Present(ctx, w.Logger, err)
		return &gqlerror.Error{Message: shown.Message, Path: graphql.GetPath(ctx), Extensions: map[string]any{"code": shown.Code}}
	})
	return b
}

// maybeFail goes by the lookup's subject, so that the order of lookups cannot matter.
func (b *bothExecutors) maybeFail(lookup tagging.Lookup) {
	var subject string
	var err *error
	switch l := lookup.(type) {
	case *tagging.NamesLookup:
		subject, err = l.Item, &l.Err
	case *tagging.CountLookup:
		subject, err = l.Name, &l.Err
	case *tagging.PageLookup:
		subject, err = l.Name, &l.Err
	case *tagging.RelatedLookup:
		subject, err = l.Name, &l.Err
	case *tagging.FindLookup:
		subject, err = fmt.Sprint(l.Filter.AnyOf), &l.Err
	}
	switch crc32.ChecksumIEEE(fmt.Appendf(nil, "%T %s %d", lookup, subject, b.round)) % 13 {
	case 0:
		*err = problem.New(problem.Unavailable, "the shard of %q is down", subject)
	case 1:
		*err = errors.New("an error that no client may see")
	}
}

func (b *bothExecutors) byGqlgen(c client, req graph.Request) reply {
	params := &graphql.RawParams{Query: req.Query}
	decoder := json.NewDecoder(bytes.NewReader(req.Variables))
	decoder.UseNumber()
	require.NoError(b.t, decoder.Decode(&params.Variables))
	ctx := graphql.StartOperationTrace(c.context())
	operation, faults := b.reference.CreateOperationContext(ctx, params)
	require.Empty(b.t, faults, req.Query)
	operation.DisableIntrospection = false
	respond, ctx := b.reference.DispatchOperation(ctx, operation)
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	require.NoError(b.t, encoder.Encode(respond(ctx)))
	return parseReply(b.t, body.Bytes())
}

// compare sends a request through plans as one client and through gqlgen as
// the other. It returns false for one that ran into a limit, which gqlgen lacks.
func (b *bothExecutors) compare(planned, reference client, req graph.Request) (reply, bool) {
	b.round++
	got := planned.do(req)
	if got.Data == nil && (got.codes()[0] == problem.TooComplex || got.Errors[0].Message == "Maximum introspection depth exceeded") {
		return got, false
	}
	want := b.byGqlgen(reference, req)
	about := fmt.Sprintf("round %d\n%s\n%s\n%s", b.round, req.Query, req.Variables, got.body)
	require.Equal(b.t, string(want.Data), string(got.Data), about)
	if len(want.Errors) > graph.MaxErrors {
		require.Subset(b.t, want.Errors, got.Errors[:graph.MaxErrors], about)
	} else {
		require.ElementsMatch(b.t, want.Errors, got.Errors, about) // gqlgen's order is that of its goroutines
	}
	return got, true
}

func TestPlansAndGqlgenGiveTheSameReplyToRandomQueries(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		owner := w.newProduct(3)
		addPhotos(owner, 6)
		job := owner.must(`mutation { addTags(itemId: 7, tags: ["all", "12\" <vinyl> \\ é"]) { added }
			a: addUsers(itemId: "p1", userIds: ["ana", 7]) { added } b: addUsers(itemId: "p2", userIds: "ana") { added }
			addSynonym(from: "pair", to: "even") { job { id } } }`).text("addSynonym.job.id")
		w.run(w.Tagging.Run, w.Suggest.Run)
		owner.until(`{"job":{"state":"DONE"},"suggestTags":[{"name":"even"}]}`, `{ job(id: %q) { state } suggestTags(prefix: "pair") { name } }`, job)
		pages := owner.must(`{ tag(name: "all") { items(first: 2) { pageInfo { endCursor } } } tags(first: 1) { pageInfo { endCursor } } }`)
		cursors := []string{"", "", pages.text("tag.items.pageInfo.endCursor"), pages.text("tags.pageInfo.endCursor")}
		callers := []client{owner, owner, owner, owner, owner.withScopes(tenancy.ScopeRead), owner.withScopes(tenancy.ScopeSuggest)}

		both, random, schema := newBothExecutors(w), rand.New(rand.NewPCG(8, 1)), w.executor.Schema()
		var clean, partial, blank int
		for range 1500 {
			c := callers[random.IntN(len(callers))]
			switch got, compared := both.compare(c, c, randomRequest(random, schema, schema.Query, cursors)); {
			case !compared:
			case len(got.Errors) == 0:
				clean++
			case string(got.Data) == "null":
				blank++
			default:
				partial++
			}
		}
		t.Logf("%d clean, %d partial and %d blank replies", clean, partial, blank)
		require.Greater(t, min(clean, partial, blank), 75)
	})
}

func TestPlansAndGqlgenGiveTheSameReplyToRandomMutations(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		planned, reference := w.newProduct(1), w.newProduct(1)
		both, random, schema := newBothExecutors(w), rand.New(rand.NewPCG(8, 2)), w.executor.Schema()
		changed := 0
		for range 200 {
			// setTags and addUsers stamp links with the clock, so lists of items would differ.
			req := randomRequest(random, schema, schema.Mutation, []string{""})
			if strings.Contains(req.Query, "items") {
				continue
			}
			if got, _ := both.compare(planned, reference, req); bytes.Contains(got.Data, []byte(`ed":["`)) {
				changed++
			}
		}
		require.Greater(t, changed, 20)
	})
}

func TestPlansAndGqlgenGiveTheSameIntrospection(t *testing.T) {
	w := newWorld(t, storetest.Embedded(t))
	got, compared := newBothExecutors(w).compare(w.operator, w.operator, graph.Request{Query: introspection.Query, Variables: []byte("{}")})
	require.True(t, compared)
	require.Equal(t, "Query", got.text("__schema.queryType.name"))
}
