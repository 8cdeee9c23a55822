package resolvers

import (
	"context"

	"tagwell/graph"
	"tagwell/graph/model"
	"tagwell/names"
	"tagwell/problem"
	"tagwell/tagging"
	"tagwell/tenancy"
)

func (queryResolver) Item(ctx context.Context, id string) (*model.Item, error) {
	if _, err := authorize(ctx, tenancy.ScopeRead); err != nil {
		return nil, err
	}
	return new(itemOf(id)), names.ItemID(id)
}

func (queryResolver) Items(ctx context.Context, ids []string) ([]model.Item, error) {
	if _, err := authorize(ctx, tenancy.ScopeRead); err != nil {
		return nil, err
	}
	if len(ids) > tagging.MaxPageSize {
		return nil, problem.New(problem.BadInput, "ids has %d items; ask for at most %d at once", len(ids), tagging.MaxPageSize)
	}
	for _, id := range ids {
		if err := names.ItemID(id); err != nil {
			return nil, err
		}
	}
	return each(ids, itemOf), nil
}

func (r queryResolver) FindItems(ctx context.Context, filter model.ItemFilter, first *int, after *string) (*model.ItemConnection, error) {
	lookup := &tagging.FindLookup{
		Filter: tagging.Filter{AllOf: filter.AllOf, AnyOf: filter.AnyOf, NoneOf: filter.NoneOf, User: filter.UserID},
		First:  valueOr(first, defaultPageSize),
		After:  valueOr(after, ""),
	}
	return read(ctx, r.root, lookup, func() (*model.ItemConnection, error) {
		graph.ChargeReads(ctx, lookup.Page.Examined)
		return &model.ItemConnection{Page: &lookup.Page}, lookup.Err
	})
}

func (r itemResolver) Tags(ctx context.Context, item *model.Item) ([]model.Tag, error) {
	lookup := &tagging.NamesLookup{Relation: tagging.Tags, Item: item.ID}
	return read(ctx, r.root, lookup, func() ([]model.Tag, error) { return each(lookup.Names, tagOf), lookup.Err })
}

func (r itemResolver) Users(ctx context.Context, item *model.Item) ([]model.User, error) {
	lookup := &tagging.NamesLookup{Relation: tagging.Users, Item: item.ID}
	return read(ctx, r.root, lookup, func() ([]model.User, error) { return each(lookup.Names, userOf), lookup.Err })
}
