package graph

import (
	"context"
	"encoding/json"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/graph/generated"
	"tagwell/graph/model"
	"tagwell/problem"
	"tagwell/tagging"
)

// fake stands in for the resolvers. Every item has the same tags, every tag a
// full page of items, and an item's id can ask for a failure.
type fake struct {
	tags  []model.Tag
	loads []int // how many lookups each had
	load  Loader
}

type (
	fakeQuery struct {
		generated.QueryResolver
	}
	fakeMutation struct {
		generated.MutationResolver
	}
	fakeItem struct {
		generated.ItemResolver
		*fake
	}
	fakeTag struct {
		generated.TagResolver
		*fake
	}
)

func (f *fake) Query() generated.QueryResolver       { return fakeQuery{} }
func (f *fake) Mutation() generated.MutationResolver { return fakeMutation{} }
func (f *fake) Item() generated.ItemResolver         { return fakeItem{fake: f} }
func (f *fake) Tag() generated.TagResolver           { return fakeTag{fake: f} }
func (f *fake) User() generated.UserResolver         { return struct{ generated.UserResolver }{} }
func (f *fake) Product() generated.ProductResolver   { return struct{ generated.ProductResolver }{} }

func (fakeQuery) Item(_ context.Context, id string) (*model.Item, error) {
	return &model.Item{ID: id}, nil
}

func (fakeQuery) Items(_ context.Context, ids []string) (items []model.Item, _ error) {
	for _, id := range ids {
		items = append(items, model.Item{ID: id})
	}
	return items, nil
}

func (fakeQuery) Tag(_ context.Context, name string) (*model.Tag, error) {
	return &model.Tag{ID: name, Name: name}, nil
}

// AddTags shows what it was given.
func (fakeMutation) AddTags(_ context.Context, id string, tags []string, at *time.Time) (*model.ItemPayload, error) {
	payload := &model.ItemPayload{Item: model.Item{ID: id}, Added: tags}
	if at != nil {
		payload.Removed = []string{at.UTC().Format(time.RFC3339Nano)}
	}
	return payload, nil
}

func (f fakeItem) Tags(ctx context.Context, item *model.Item) ([]model.Tag, error) {
	if item.ID == "panic before" {
		panic("secret detail")
	}
	return Await(ctx, f.load, &tagging.NamesLookup{Item: item.ID}, func() ([]model.Tag, error) {
		switch item.ID {
		case "panic after":
			panic("secret detail")
		case "down":
			return nil, problem.New(problem.Unavailable, "down")
		}
		return f.tags, nil
	})
}

func (f fakeTag) ItemCount(ctx context.Context, _ *model.Tag) (*int64, error) {
	lookup := &tagging.CountLookup{}
	return Await(ctx, f.load, lookup, func() (*int64, error) { return &lookup.Count, nil })
}

func (f fakeTag) Items(ctx context.Context, _ *model.Tag, first *int, _ *string, _ *model.Order, _, _ *time.Time) (*model.ItemConnection, error) {
	lookup := &tagging.PageLookup{Page: tagging.ItemPage{Edges: make([]tagging.ItemEdge, *first)}}
	return Await(ctx, f.load, lookup, func() (*model.ItemConnection, error) { return &model.ItemConnection{Page: &lookup.Page}, nil })
}

func newFake(tagsPerItem int) (*Executor, *fake) {
	f := &fake{tags: []model.Tag{}}
	for i := range tagsPerItem {
		name := "tag" + strconv.Itoa(i)
		f.tags = append(f.tags, model.Tag{ID: name, Name: name})
	}
	f.load = func(_ context.Context, lookups ...tagging.Lookup) { f.loads = append(f.loads, len(lookups)) }
	return NewExecutor(f, slog.New(slog.DiscardHandler)), f
}

func request(query, variables string) Request {
	return Request{Query: query, Variables: json.RawMessage(variables)}
}

func prepared(tb testing.TB, e *Executor, req Request) *Operation {
	tb.Helper()
	op, refusal := e.Prepare(tb.Context(), "photos", req)
	if refusal != nil {
		require.Fail(tb, "refused", "%s", refusal.Body)
	}
	return op
}

func answer(tb testing.TB, e *Executor, req Request) (string, []problem.Code) {
	tb.Helper()
	body, codes := prepared(tb, e, req).Execute(tb.Context(), nil)
	require.True(tb, json.Valid(body), "%s", body)
	return string(body), codes
}

// refused returns the first message of a refusal with the code.
func refused(tb testing.TB, e *Executor, req Request, code problem.Code) string {
	tb.Helper()
	_, refusal := e.Prepare(tb.Context(), "photos", req)
	require.NotNil(tb, refusal)
	var body struct {
		Errors []struct {
			Message    string
			Extensions struct{ Code problem.Code }
		}
	}
	require.NoError(tb, json.Unmarshal(refusal.Body, &body))
	require.Equal(tb, code, refusal.Code, "%s", refusal.Body)
	for _, fault := range body.Errors {
		require.Equal(tb, code, fault.Extensions.Code)
	}
	require.Less(tb, len(refusal.Body), 8<<10)
	require.GreaterOrEqual(tb, refusal.Cost, 1)
	return body.Errors[0].Message
}

// numbered repeats a pattern, with # as its number and ^ as the next.
func numbered(n int, pattern string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.NewReplacer("#", strconv.Itoa(i), "^", strconv.Itoa(i+1)).Replace(pattern))
	}
	return all.String()
}
