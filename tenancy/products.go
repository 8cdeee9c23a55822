package tenancy

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"tagwell/problem"
	"tagwell/storage"
)

// Quota is what a product may use.
type Quota = storage.Quota

// QuotaChange names the parts of a quota to change. A MaxLinks of 0 lifts that limit.
type QuotaChange struct {
	RequestsPerSecond, MaxTagsPerItem *int
	MaxLinks                          *int64
}

var defaultQuota = Quota{RequestsPerSecond: 10_000, MaxTagsPerItem: 1_000}

const (
	mostRequestsPerSecond = 100_000_000
	mostLinks             = 1_000_000_000_000
	// Deleting an item removes all its links in one script.
	mostTagsPerItem = 5_000
)

func (change QuotaChange) applyTo(quota Quota) (Quota, error) {
	if err := setWithin(&quota.RequestsPerSecond, change.RequestsPerSecond, "requestsPerSecond", 1, mostRequestsPerSecond); err != nil {
		return quota, err
	}
	if err := setWithin(&quota.MaxTagsPerItem, change.MaxTagsPerItem, "maxTagsPerItem", 1, mostTagsPerItem); err != nil {
		return quota, err
	}
	return quota, setWithin(&quota.MaxLinks, change.MaxLinks, "maxLinks", 0, mostLinks)
}

func setWithin[T int | int64](setting, value *T, name string, least, most T) error {
	if value == nil {
		return nil
	}
	if *value < least || *value > most {
		return problem.New(problem.BadInput, "%s is %d; it must be from %d to %d", name, *value, least, most)
	}
	*setting = *value
	return nil
}

// CreateProduct makes a product, and returns it with the secret of a first key
// that has every scope.
func (s *Service) CreateProduct(ctx context.Context, id string, partitions int, change QuotaChange) (*Product, string, error) {
	if err := setWithin(&partitions, &partitions, "partitions", 1, storage.MaxPartitions); err != nil {
		return nil, "", err
	}
	quota, err := change.applyTo(defaultQuota)
	if err != nil {
		return nil, "", err
	}
	keyID, key, secret := mintKey(id, AllScopes, nil)
	p, err := s.EditAny(ctx, id, func(p *Product, edit *storage.Edit) error {
		switch p.State {
		case storage.Live:
			return problem.New(problem.Conflict, "product %s exists; choose another id, or make it a new key with createApiKey or `tagwell key create`", id)
		case storage.Deleting:
			return problem.New(problem.Conflict, "product %s is being deleted; try again when that job is done", id)
		}
		edit.Create(partitions, quota)
		edit.AddKey(keyID, key)
		return nil
	})
	if err != nil {
		return nil, "", err
	}
	return p, secret, s.publish(ctx, p)
}

// SetQuota changes a quota. Limits on links hold at once, and the request rate
// as each gateway's cache turns over.
func (s *Service) SetQuota(ctx context.Context, id string, change QuotaChange) (*Product, error) {
	p, err := s.Edit(ctx, id, func(p *Product, edit *storage.Edit) error {
		quota, err := change.applyTo(p.Quota)
		if quota != p.Quota {
			edit.SetQuota(quota)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, s.store.RaiseVersion(ctx, p.Catalog)
}

// Products returns the live products, by id.
func (s *Service) Products(ctx context.Context) ([]*Product, error) {
	now := time.Now()
	if _, err := s.directory.since(ctx, now); err != nil {
		return nil, err
	}
	ids, err := s.ProductIDs(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]*Product, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i, id := range ids {
		group.Go(func() (err error) {
			all[i], err = s.entry(id).since(ctx, now)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(p *Product) bool { return p.State != storage.Live }), nil
}
