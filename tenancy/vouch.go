package tenancy

import (
	"context"
	"slices"
	"time"

	"tagwell/storage"
)

// Reached notes that the catalog of a checked product id has had a version, which
// its partitions may not hold yet. No later refresh takes their word for an older one.
func (s *Service) Reached(id string, version int64) { s.entry(id).reach(version) }

func (e *entry) reach(version int64) {
	for {
		known := e.reached.Load()
		if known >= version || e.reached.CompareAndSwap(known, version) {
			return
		}
	}
}

// loadCatalog reads a catalog from its home slot. If that is slow to answer, any
// partition can vouch for the known one: an edit is acknowledged only once the
// partitions hold its version.
func (s *Service) loadCatalog(ctx context.Context, id string, known *storage.Catalog, reached int64) (*storage.Catalog, error) {
	if known == nil || known.State != storage.Live || known.Partitions() == 1 || known.Version < reached {
		return s.store.LoadCatalog(ctx, id, known)
	}
	type answer struct {
		catalog *storage.Catalog
		err     error
	}
	home := make(chan answer, 1)
	go func() {
		catalog, err := s.store.LoadCatalog(ctx, id, known)
		home <- answer{catalog, err}
	}()
	var failure error
	select {
	case a := <-home:
		if failure = a.err; failure == nil {
			return a.catalog, nil
		}
	case <-time.After(s.ttl / 5):
	}

	witnesses := slices.Compact([]int{0, known.Partitions() / 2, known.Partitions() - 1})
	vouched := make(chan bool, len(witnesses))
	for _, partition := range witnesses {
		go func() {
			version, err := s.store.PartitionVersion(ctx, known.Space, partition)
			vouched <- err == nil && version == known.Version
		}()
	}
	for waiting := len(witnesses); waiting > 0 || failure == nil; {
		select {
		case a := <-home:
			if failure = a.err; failure == nil {
				return a.catalog, nil
			}
		case yes := <-vouched:
			if waiting--; yes {
				return known, nil
			}
		}
	}
	return nil, failure
}
