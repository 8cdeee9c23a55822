package resolvers

import (
	"context"
	"time"

	"tagwell/graph/model"
	"tagwell/names"
	"tagwell/tagging"
	"tagwell/tenancy"
)

func (r queryResolver) Tag(ctx context.Context, name string) (*model.Tag, error) {
	product, err := authorize(ctx, tenancy.ScopeRead)
	if err != nil {
		return nil, err
	}
	name, err = r.Tagging.Resolve(ctx, product, name)
	return new(tagOf(name)), err
}

func (queryResolver) User(ctx context.Context, id string) (*model.User, error) {
	if _, err := authorize(ctx, tenancy.ScopeRead); err != nil {
		return nil, err
	}
	return new(userOf(id)), names.UserID(id)
}

func (r tagResolver) ItemCount(ctx context.Context, tag *model.Tag) (*int64, error) {
	return r.count(ctx, tagging.Tags, tag.Name)
}

func (r userResolver) ItemCount(ctx context.Context, user *model.User) (*int64, error) {
	return r.count(ctx, tagging.Users, user.ID)
}

func (r *root) count(ctx context.Context, relation tagging.Relation, name string) (*int64, error) {
	lookup := &tagging.CountLookup{Relation: relation, Name: name}
	return read(ctx, r, lookup, func() (*int64, error) { return &lookup.Count, lookup.Err })
}

func (r tagResolver) Items(
	ctx context.Context, tag *model.Tag, first *int, after *string, order *model.Order, since, until *time.Time,
) (*model.ItemConnection, error) {
	return r.page(ctx, tagging.Tags, tag.Name, first, after, order, since, until)
}

func (r userResolver) Items(
	ctx context.Context, user *model.User, first *int, after *string, order *model.Order, since, until *time.Time,
) (*model.ItemConnection, error) {
	return r.page(ctx, tagging.Users, user.ID, first, after, order, since, until)
}

func (r *root) page(
	ctx context.Context, relation tagging.Relation, name string, first *int, after *string, order *model.Order, since, until *time.Time,
) (*model.ItemConnection, error) {
	lookup := &tagging.PageLookup{
		Relation: relation,
		Name:     name,
		First:    valueOr(first, defaultPageSize),
		After:    valueOr(after, ""),
		Oldest:   valueOr(order, model.OrderNewest) == model.OrderOldest,
		Since:    since,
		Until:    until,
	}
	return read(ctx, r, lookup, func() (*model.ItemConnection, error) {
		return &model.ItemConnection{Page: &lookup.Page}, lookup.Err
	})
}

func (r tagResolver) Related(ctx context.Context, tag *model.Tag, first *int) ([]model.Tag, error) {
	lookup := &tagging.RelatedLookup{Name: tag.Name, First: valueOr(first, defaultRelated)}
	return read(ctx, r.root, lookup, func() ([]model.Tag, error) { return each(lookup.Names, tagOf), lookup.Err })
}
