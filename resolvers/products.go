package resolvers

import (
	"context"

	"tagwell/graph"
	"tagwell/graph/model"
	"tagwell/names"
	"tagwell/problem"
	"tagwell/tenancy"
)

func (r queryResolver) Product(ctx context.Context, id *string) (*model.Product, error) {
	visible, err := visibleProduct(ctx, id)
	if err != nil {
		return nil, err
	}
	return productOrError(r.Tenants.Product(ctx, visible))
}

// visibleProduct returns the product that the operator names, or that of a key with READ or ADMIN.
func visibleProduct(ctx context.Context, id *string) (string, error) {
	caller := tenancy.CallerFrom(ctx)
	if caller != nil && caller.Operator {
		if id == nil {
			return "", problem.New(problem.BadInput, "the operator's token belongs to no product; use a product's key, or in GraphQL ask for product(id:)")
		}
		return *id, names.ProductID(*id)
	}
	if err := caller.Require(ctx, tenancy.ScopeRead); err != nil {
		if problem.CodeOf(err) != problem.Forbidden || caller.Require(ctx, tenancy.ScopeAdmin) != nil {
			return "", err
		}
	}
	if valueOr(id, caller.Product) != caller.Product {
		return "", problem.New(problem.Forbidden, "only the operator can name another product; leave id out")
	}
	return caller.Product, nil
}

func (r queryResolver) Products(ctx context.Context) ([]model.Product, error) {
	if err := tenancy.CallerFrom(ctx).RequireOperator(); err != nil {
		return nil, err
	}
	products, err := r.Tenants.Products(ctx)
	return each(products, productOf), err
}

func (r productResolver) LinkCount(ctx context.Context, product *model.Product) (int64, error) {
	id, err := visibleProduct(ctx, &product.ID)
	if err != nil {
		return 0, err
	}
	if err := r.chargePartitions(ctx, id); err != nil {
		return 0, err
	}
	return r.Tagging.LinkCount(ctx, id)
}

// chargePartitions is for a field that reads every partition.
func (r *root) chargePartitions(ctx context.Context, id string) error {
	product, err := r.Tenants.Product(ctx, id)
	if err == nil {
		graph.ChargeReads(ctx, product.Partitions())
	}
	return err
}

func (r mutationResolver) CreateProduct(ctx context.Context, id string, partitions *int, quota *model.QuotaInput) (*model.ProductPayload, error) {
	if err := tenancy.CallerFrom(ctx).RequireOperator(); err != nil {
		return nil, err
	}
	change := quotaChange(valueOr(quota, model.QuotaInput{}))
	product, secret, err := r.Tenants.CreateProduct(ctx, id, valueOr(partitions, defaultPartitions), change)
	if err != nil {
		return nil, err
	}
	return &model.ProductPayload{Product: productOf(product), Secret: secret}, nil
}

func (r mutationResolver) SetQuota(ctx context.Context, productID string, quota model.QuotaInput) (*model.Product, error) {
	if err := tenancy.CallerFrom(ctx).RequireOperator(); err != nil {
		return nil, err
	}
	return productOrError(r.Tenants.SetQuota(ctx, productID, quotaChange(quota)))
}

func quotaChange(quota model.QuotaInput) tenancy.QuotaChange {
	return tenancy.QuotaChange{RequestsPerSecond: quota.RequestsPerSecond, MaxLinks: quota.MaxLinks, MaxTagsPerItem: quota.MaxTagsPerItem}
}

func productOrError(product *tenancy.Product, err error) (*model.Product, error) {
	if err != nil {
		return nil, err
	}
	return new(productOf(product)), nil
}

func productOf(p *tenancy.Product) model.Product {
	return model.Product{ID: p.ID(), Partitions: p.Partitions(), Quota: model.Quota{
		RequestsPerSecond: p.Quota.RequestsPerSecond,
		MaxLinks:          nullIfZero(p.Quota.MaxLinks),
		MaxTagsPerItem:    p.Quota.MaxTagsPerItem,
	}}
}
