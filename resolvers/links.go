package resolvers

import (
	"context"
	"time"

	"tagwell/graph/model"
	"tagwell/tagging"
	"tagwell/tenancy"
)

func (r mutationResolver) AddTags(ctx context.Context, itemID string, tags []string, taggedAt *time.Time) (*model.ItemPayload, error) {
	return changeItem(ctx, itemID, func(product string) (tagging.Change, error) {
		return r.Tagging.Add(ctx, product, tagging.Tags, itemID, tags, taggedAt)
	})
}

func (r mutationResolver) RemoveTags(ctx context.Context, itemID string, tags []string) (*model.ItemPayload, error) {
	return changeItem(ctx, itemID, func(product string) (tagging.Change, error) {
		return r.Tagging.Remove(ctx, product, tagging.Tags, itemID, tags)
	})
}

func (r mutationResolver) SetTags(ctx context.Context, itemID string, tags []string) (*model.ItemPayload, error) {
	return changeItem(ctx, itemID, func(product string) (tagging.Change, error) {
		return r.Tagging.Set(ctx, product, tagging.Tags, itemID, tags)
	})
}

func (r mutationResolver) AddUsers(ctx context.Context, itemID string, userIDs []string) (*model.ItemPayload, error) {
	return changeItem(ctx, itemID, func(product string) (tagging.Change, error) {
		return r.Tagging.Add(ctx, product, tagging.Users, itemID, userIDs, nil)
	})
}

func (r mutationResolver) RemoveUsers(ctx context.Context, itemID string, userIDs []string) (*model.ItemPayload, error) {
	return changeItem(ctx, itemID, func(product string) (tagging.Change, error) {
		return r.Tagging.Remove(ctx, product, tagging.Users, itemID, userIDs)
	})
}

func (r mutationResolver) DeleteItem(ctx context.Context, id string) (*model.ItemPayload, error) {
	return changeItem(ctx, id, func(product string) (tagging.Change, error) {
		return r.Tagging.DeleteItem(ctx, product, id)
	})
}

func changeItem(ctx context.Context, itemID string, write func(product string) (tagging.Change, error)) (*model.ItemPayload, error) {
	product, err := authorize(ctx, tenancy.ScopeWrite)
	if err != nil {
		return nil, err
	}
	change, err := write(product)
	return &model.ItemPayload{Item: itemOf(itemID), Added: change.Added, Removed: change.Removed}, err
}
