// Package resolvers turns GraphQL fields into calls of the services, and checks
// the caller's scope on the way.
//
// Every field that reads a product's data checks for itself, because a key
// without READ can reach an Item or a Tag through a payload or a suggestion.
package resolvers

import (
	"context"
	"log/slog"

	"tagwell/graph"
	"tagwell/graph/generated"
	"tagwell/suggest"
	"tagwell/tagging"
	"tagwell/tenancy"
)

// Services is what the resolvers stand on.
type Services struct {
	Tenants *tenancy.Service
	Tagging *tagging.Service
	Suggest *suggest.Service
	Logger  *slog.Logger
}

// NewExecutor serves the whole schema. An operation's context needs
// tenancy.WithCaller, and for recordQuery also WithClientAddress.
func NewExecutor(services Services) *graph.Executor {
	return graph.NewExecutor(newRoot(services), services.Logger)
}

type root struct {
	Services
	load graph.Loader
}

func newRoot(services Services) *root {
	return &root{Services: services, load: func(ctx context.Context, lookups ...tagging.Lookup) {
		services.Tagging.Load(ctx, tenancy.CallerFrom(ctx).Product, lookups...)
	}}
}

type (
	queryResolver    struct{ *root }
	mutationResolver struct{ *root }
	itemResolver     struct{ *root }
	tagResolver      struct{ *root }
	userResolver     struct{ *root }
	productResolver  struct{ *root }
)

func (r *root) Query() generated.QueryResolver       { return queryResolver{r} }
func (r *root) Mutation() generated.MutationResolver { return mutationResolver{r} }
func (r *root) Item() generated.ItemResolver         { return itemResolver{r} }
func (r *root) Tag() generated.TagResolver           { return tagResolver{r} }
func (r *root) User() generated.UserResolver         { return userResolver{r} }
func (r *root) Product() generated.ProductResolver   { return productResolver{r} }

// authorize returns the caller's product, if its key has the scope.
func authorize(ctx context.Context, scope tenancy.Scope) (product string, err error) {
	caller := tenancy.CallerFrom(ctx)
	if err := caller.Require(ctx, scope); err != nil {
		return "", err
	}
	return caller.Product, nil
}

// read is graph.Await for a caller with READ.
func read[V any](ctx context.Context, r *root, lookup tagging.Lookup, then func() (V, error)) (V, error) {
	if _, err := authorize(ctx, tenancy.ScopeRead); err != nil {
		var none V
		return none, err
	}
	return graph.Await(ctx, r.load, lookup, then)
}
