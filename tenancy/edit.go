package tenancy

import (
	"context"
	"math/rand/v2"
	"time"

	"tagwell/names"
	"tagwell/storage"
)

// Edit applies a change to a live product's current settings, and returns the
// settings that follow. change runs again whenever another edit gets in first,
// and an error from it leaves everything as it was.
func (s *Service) Edit(ctx context.Context, id string, change func(*Product, *storage.Edit) error) (*Product, error) {
	return s.EditAny(ctx, id, func(p *Product, edit *storage.Edit) error {
		if p.State != storage.Live {
			return noProduct(id)
		}
		return change(p, edit)
	})
}

// EditAny is Edit for a product in any state, absent too.
func (s *Service) EditAny(ctx context.Context, id string, change func(*Product, *storage.Edit) error) (*Product, error) {
	if err := names.ProductID(id); err != nil {
		return nil, err
	}
	e := s.entry(id)
	e.editing.Lock()
	defer e.editing.Unlock()
	for attempt := 1; ; attempt++ {
		p, err := e.since(ctx, time.Now())
		if err != nil {
			return nil, err
		}
		edit := storage.NewEdit(p.Catalog)
		if err := change(p, edit); err != nil {
			return p, err
		}
		if !edit.Changed() {
			if stands, err := s.store.ConfirmCatalog(ctx, p.Catalog); stands || err != nil {
				return p, err
			}
		} else if applied, err := s.store.Commit(ctx, edit); err != nil {
			return nil, err
		} else if applied {
			e.reach(edit.Version)
			return e.since(ctx, time.Now())
		}
		e.reach(p.Version + 1)
		if err := Sleep(ctx, rand.N(time.Duration(min(attempt, 10))*5*time.Millisecond)); err != nil {
			return nil, err
		}
	}
}

// Settle returns once no gateway reads or writes under settings older than p,
// and all that was written under those is in both directions.
func (s *Service) Settle(ctx context.Context, p *Product) error {
	if err := s.store.Settle(ctx, p.Catalog); err != nil {
		return err
	}
	return s.outwait(ctx, s.ttl)
}

// publish makes a new key or product usable on every gateway. A partition that
// cannot be told now is raised by the sweeper, and must not cost the caller a
// secret that is shown only once.
func (s *Service) publish(ctx context.Context, p *Product) error {
	raising, cancel := context.WithTimeout(ctx, s.store.Timeout()/3)
	defer cancel()
	if err := s.store.RaiseVersion(raising, p.Catalog); err != nil {
		s.log.WarnContext(ctx, "a partition has yet to learn of new settings", "product", p.ID(), "error", err)
	}
	return s.outwait(ctx, s.missTTL())
}

func (s *Service) outwait(ctx context.Context, caches time.Duration) error {
	if s.alone {
		return nil
	}
	return Sleep(ctx, caches)
}

// Sleep waits for d, or returns the error of a context that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
