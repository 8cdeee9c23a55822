package resolvers

import (
	"context"

	"tagwell/graph/model"
	"tagwell/problem"
	"tagwell/tenancy"
)

func (r productResolver) APIKeys(ctx context.Context, product *model.Product) ([]model.APIKey, error) {
	id, err := tenancy.CallerFrom(ctx).Administer(ctx, product.ID)
	if err != nil {
		return nil, err
	}
	// Not the cached copy: a key made or revoked on another gateway must show at once.
	current, err := r.Tenants.Refresh(ctx, id)
	if err != nil {
		return nil, err
	}
	return each(current.Keys(), apiKeyOf), nil
}

func (r mutationResolver) CreateAPIKey(ctx context.Context, productID *string, scopes []model.Scope, origins []string) (*model.APIKeyPayload, error) {
	product, err := tenancy.CallerFrom(ctx).Administer(ctx, valueOr(productID, ""))
	if err != nil {
		return nil, err
	}
	granted := each(scopes, func(scope model.Scope) tenancy.Scope { return tenancy.Scope(scope) })
	key, secret, err := r.Tenants.CreateKey(ctx, product, granted, origins)
	return &model.APIKeyPayload{APIKey: apiKeyOf(key), Secret: secret}, err
}

func (r mutationResolver) RevokeAPIKey(ctx context.Context, productID *string, id string) (*bool, error) {
	product, err := tenancy.CallerFrom(ctx).Administer(ctx, valueOr(productID, ""))
	if err != nil {
		return nil, err
	}
	existed, err := r.Tenants.RevokeKey(ctx, product, id)
	if err == nil && !existed {
		// A plain false would pass for "already revoked", while a leaked key goes on working.
		if holder, wrong := r.Tenants.Authenticate(ctx, id); wrong == nil && holder.Product == product {
			return nil, problem.New(problem.BadInput, "that is a key's secret, and the key still works; revoke it by its id, %s", holder.Key.ID)
		}
	}
	return &existed, err
}

func apiKeyOf(key tenancy.Key) model.APIKey {
	return model.APIKey{
		ID:        key.ID,
		Scopes:    each(key.Scopes, func(scope tenancy.Scope) model.Scope { return model.Scope(scope) }),
		Origins:   key.Origins,
		CreatedAt: key.CreatedAt,
	}
}
