package suggest

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"tagwell/storage"
)

// expiriesPerSweep lets other products have their turn while a huge one expires an hour.
const expiriesPerSweep = 200

// sweep does what no request prompts: it finds searches that a dead gateway
// left uncounted, expires hours, and sees to the copies on disk. It writes
// nothing unless there is such work.
func (s *Service) sweep(ctx context.Context) {
	copies := s.disk.lives() // before the outlines, so that none is of a product too new for them
	ids, err := s.tenants.ProductIDs(ctx)
	s.warn(ctx, "listing products", "", err)
	for _, l := range copies {
		if !slices.Contains(ids, l.id) {
			ids = append(ids, l.id)
		}
	}
	outlines, err := s.store.Outlines(ctx, ids...)
	s.warn(ctx, "listing products", "", err)

	var products errgroup.Group
	products.SetLimit(shardsAtOnce)
	for _, c := range outlines {
		products.Go(func() error {
			for _, l := range copies {
				if l.id == c.ID() {
					s.warn(ctx, "updating suggestions on disk", l.id, s.sweepCopy(ctx, l, c))
				}
			}
			if c.State == storage.Live {
				s.warn(ctx, "expiring searches", c.ID(), s.sweepSearches(ctx, c.Space))
			}
			return nil
		})
	}
	_ = products.Wait()
}

// sweepCopy removes a deleted product's copy, and keeps the block list of one
// that is not loaded current.
func (s *Service) sweepCopy(ctx context.Context, l life, c *storage.Catalog) error {
	if c.State != storage.Live || c.Born() != l.born {
		return s.disk.remove(l)
	}
	if s.shelves.find(l.id) != nil {
		return nil
	}
	state, err := s.store.SuggestState(ctx, c.Space)
	if err != nil || s.disk.hasBlocklist(l, state.BlockedVersion) {
		return err
	}
	texts, err := s.store.BlockedTexts(ctx, c.Space)
	if err != nil {
		return err
	}
	return s.disk.saveBlocklist(l, &blocklist{Version: state.BlockedVersion, Texts: texts})
}

func (s *Service) sweepSearches(ctx context.Context, space storage.Space) error {
	states, err := s.store.SearchStates(ctx, space)
	for _, state := range states {
		if state.Logged > state.Counted {
			s.backlogs.mark(state.SearchShard)
		}
		if state.Held > 0 {
			err = errors.Join(err, s.expire(ctx, state.SearchShard))
		}
	}
	return err
}

func (s *Service) expire(ctx context.Context, shard storage.SearchShard) error {
	first := s.firstHourKept()
	for range expiriesPerSweep {
		texts, err := s.store.SearchesBefore(ctx, shard, first)
		if len(texts) == 0 {
			return err
		}
		if _, err := s.revise(ctx, shard, texts, func(r *storage.SearchRecord) { dropHoursBefore(r, first) }); err != nil {
			return err
		}
	}
	return nil
}

// dropRarest frees a tenth of a shard that is over its cap, so that a new search
// has time to gather counts before it must compete with the old.
func (s *Service) dropRarest(ctx context.Context, shard storage.SearchShard, held int64) error {
	if held <= s.searches {
		return nil
	}
	for keep := s.searches - s.searches/10; held > keep; {
		texts, err := s.store.RarestSearches(ctx, shard, keep, entriesPerRead)
		if len(texts) == 0 {
			return err
		}
		held, err = s.revise(ctx, shard, texts, func(r *storage.SearchRecord) { r.Hours, r.Imported = nil, nil })
		if err != nil {
			return err
		}
	}
	return nil
}

// revise changes the records of some distinct texts, starting over if another
// writer changes one first. It returns how many searches the shard then holds.
func (s *Service) revise(ctx context.Context, shard storage.SearchShard, texts []string, change func(*storage.SearchRecord)) (int64, error) {
	for {
		records, err := s.store.SearchRecords(ctx, shard, texts)
		if err != nil {
			return 0, err
		}
		for _, r := range records {
			change(r)
		}
		if held, err := s.store.SaveSearches(ctx, shard, records); !errors.Is(err, storage.ErrOvertaken) {
			return held, err
		}
	}
}
