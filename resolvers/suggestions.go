package resolvers

import (
	"context"

	"tagwell/graph/model"
	"tagwell/suggest"
	"tagwell/tenancy"
)

type clientAddressKey struct{}

// WithClientAddress gives recordQuery the client's IP address, by which it
// tells apart the users of a browser's key.
func WithClientAddress(ctx context.Context, address string) context.Context {
	return context.WithValue(ctx, clientAddressKey{}, address)
}

// SuggestTags must work while the store is down, so it asks no other service.
func (r queryResolver) SuggestTags(ctx context.Context, prefix string, first *int) ([]model.TagSuggestion, error) {
	product, err := authorize(ctx, tenancy.ScopeSuggest)
	if err != nil {
		return nil, err
	}
	found, err := r.Suggest.Tags(ctx, product, prefix, valueOr(first, defaultTagSuggestions))
	return each(found, func(s suggest.Suggestion) model.TagSuggestion {
		return model.TagSuggestion{Name: s.Text, ItemCount: s.Count, MatchedSynonym: nullIfZero(s.MatchedSynonym), Tag: tagOf(s.Text)}
	}), err
}

func (r queryResolver) SuggestQueries(ctx context.Context, prefix string, first *int) ([]model.QuerySuggestion, error) {
	product, err := authorize(ctx, tenancy.ScopeSuggest)
	if err != nil {
		return nil, err
	}
	found, err := r.Suggest.Queries(ctx, product, prefix, valueOr(first, defaultQuerySuggestions))
	return each(found, func(s suggest.Suggestion) model.QuerySuggestion {
		return model.QuerySuggestion{Text: s.Text, Count: s.Count}
	}), err
}

func (r mutationResolver) RecordQuery(ctx context.Context, query string, userID *string) (*bool, error) {
	caller := tenancy.CallerFrom(ctx)
	if err := caller.Require(ctx, tenancy.ScopeRecord); err != nil {
		return nil, err
	}
	address, _ := ctx.Value(clientAddressKey{}).(string)
	by := suggest.Searcher{UserID: userID, Browser: len(caller.Key.Origins) > 0, Address: address}
	return new(true), r.Suggest.Record(ctx, caller.Product, query, by)
}

func (r mutationResolver) BlockSuggestion(ctx context.Context, text string) (*bool, error) {
	return changeList(ctx, r.Suggest.Block, text)
}

func (r mutationResolver) UnblockSuggestion(ctx context.Context, text string) (*bool, error) {
	return changeList(ctx, r.Suggest.Unblock, text)
}
