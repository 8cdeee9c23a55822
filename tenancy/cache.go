package tenancy

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
)

// idleAfter is how long an unused product's settings are still kept fresh.
const idleAfter = 10 * time.Minute

type entry struct {
	cached[*Product]
	editing sync.Mutex   // edits through one gateway queue, in place of racing
	usedAt  atomic.Int64 // Unix seconds
	reached atomic.Int64 // a version that the catalog is known to have had
	savedAt time.Time    // of the keys on disk; only a refresh touches it
}

func (e *entry) use(now time.Time) {
	if second := now.Unix(); e.usedAt.Load() != second {
		e.usedAt.Store(second)
	}
}

// entry returns the cache entry of a checked id, making it if need be.
func (s *Service) entry(id string) *entry {
	if found, ok := s.products.Load(id); ok {
		return found.(*entry)
	}
	id = strings.Clone(id) // it may be a view of a request's buffer
	e := &entry{}
	e.load = func(ctx context.Context, last *dated[*Product]) (*Product, error) {
		return s.loadProduct(ctx, id, e, last)
	}
	found, _ := s.products.LoadOrStore(id, e)
	return found.(*entry)
}

// knownEntry is entry for an id from outside: it returns nil unless a product has
// had that id, so that made-up ids cost neither memory nor reads.
func (s *Service) knownEntry(ctx context.Context, id string, now time.Time) (*entry, error) {
	if found, ok := s.products.Load(id); ok {
		return found.(*entry), nil
	}
	if latest := s.directory.latest.Load(); latest == nil || !latest.value[id] {
		if ids, err := s.directory.since(ctx, now.Add(-s.missTTL())); err != nil || !ids[id] {
			return nil, err
		}
	}
	return s.entry(id), nil
}

func (s *Service) loadDirectory(ctx context.Context, _ *dated[map[string]bool]) (map[string]bool, error) {
	ids, err := s.store.ProductIDs(ctx)
	known := make(map[string]bool, len(ids))
	for _, id := range ids {
		known[id] = true
	}
	return known, err
}

// ProductIDs returns every id that a product has had. While the store that lists
// them is away, it returns the last list.
func (s *Service) ProductIDs(ctx context.Context) ([]string, error) {
	_, err := s.directory.since(ctx, time.Now().Add(-s.missTTL()))
	latest := s.directory.latest.Load()
	if latest == nil {
		return nil, err
	}
	ids := make([]string, 0, len(latest.value))
	for id := range latest.value {
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return ids, nil
}

func (s *Service) loadProduct(ctx context.Context, id string, e *entry, last *dated[*Product]) (*Product, error) {
	var previous *Product
	var known *storage.Catalog
	if last != nil && last.value.Version != 0 {
		previous, known = last.value, last.value.Catalog
	}
	catalog, err := s.loadCatalog(ctx, id, known, e.reached.Load())
	if err != nil {
		return nil, err
	}
	product := previous
	if catalog != known {
		if previous != nil && previous.SynonymsVersion != catalog.SynonymsVersion && time.Since(last.asOf) > 2*s.ttl {
			previous = nil // too old to say what other gateways may still believe
		}
		product = s.newProduct(catalog, previous)
	}
	if product != previous || time.Since(e.savedAt) > resaveKeysAfter {
		e.savedAt = time.Now()
		if err := s.disk.save(catalog); err != nil {
			s.log.Warn("cannot keep key hashes on disk; suggestions will not outlast a restart during an outage", "error", err)
		}
	}
	return product, nil
}

// Product returns a live product's settings, as they were at most CacheTTL ago.
func (s *Service) Product(ctx context.Context, id string) (*Product, error) {
	now := time.Now()
	return s.productSince(ctx, id, now, now.Add(-s.ttl))
}

// Refresh returns a live product's current settings.
func (s *Service) Refresh(ctx context.Context, id string) (*Product, error) {
	now := time.Now()
	return s.productSince(ctx, id, now, now)
}

func (s *Service) productSince(ctx context.Context, id string, now, since time.Time) (*Product, error) {
	e, err := s.knownEntry(ctx, id, now)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return nil, noProduct(id)
	}
	e.use(now)
	p, err := e.since(ctx, since)
	if err == nil && p.State != storage.Live {
		p, err = e.since(ctx, now.Add(-s.missTTL()))
	}
	if err == nil && p.State != storage.Live {
		return nil, noProduct(id)
	}
	return p, err
}

func noProduct(id string) error {
	return problem.New(problem.BadInput, "there is no product %s; `tagwell product list` shows those there are", names.Quote(id))
}

// Run refreshes the products in use ahead of time, so that requests do not wait
// for it, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	ticker := time.NewTicker(s.ttl / 3)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case now := <-ticker.C:
			for _, value := range s.products.Range {
				if e := value.(*entry); now.Sub(time.Unix(e.usedAt.Load(), 0)) < idleAfter {
					e.refresh()
				}
			}
		}
	}
}
