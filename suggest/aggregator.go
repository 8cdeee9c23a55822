package suggest

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"tagwell/storage"
	"tagwell/tenancy"
)

const (
	entriesPerRead = 3000
	shardsAtOnce   = 16
)

func (s *Service) runAggregator(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.backlogs.arrived:
		}
		if behind := s.aggregate(ctx); !behind {
			_ = tenancy.Sleep(ctx, s.countEvery)
		}
	}
}

// aggregate gives each marked shard one turn, and says whether any has more
// waiting than one turn could take.
func (s *Service) aggregate(ctx context.Context) (behind bool) {
	var turns errgroup.Group
	turns.SetLimit(shardsAtOnce)
	var mu sync.Mutex
	var all backlog
	for _, shard := range s.backlogs.take() {
		turns.Go(func() error {
			left, err := s.takeTurn(ctx, shard)
			if isDeleted(err) {
				return nil
			}
			if err != nil || left.entries > 0 {
				s.backlogs.mark(shard)
			}
			if !errors.Is(err, storage.ErrOvertaken) {
				s.warn(ctx, "counting searches", shard.ID(), err)
			}
			mu.Lock()
			defer mu.Unlock()
			behind = behind || err == nil && left.entries > 0
			if all.entries += left.entries; left.entries > 0 && (all.oldest.IsZero() || left.oldest.Before(all.oldest)) {
				all.oldest = left.oldest
			}
			return nil
		})
	}
	_ = turns.Wait()
	s.backlogs.report(all)
	return behind
}

// takeTurn counts the start of a shard's log, and returns what is left. It
// stands back while another gateway is at work there, only to save effort: the
// checkpoint is what keeps counts exact.
func (s *Service) takeTurn(ctx context.Context, shard storage.SearchShard) (backlog, error) {
	states, err := s.store.SearchStates(ctx, shard.Space, shard.Partition)
	if err != nil || states[0].Logged == states[0].Counted {
		return backlog{}, err
	}
	state, most := states[0], entriesPerRead
	theirs := state.Counter != s.name && time.Since(state.CountedAt).Abs() < 5*s.countEvery
	if theirs {
		most = 1
	}
	entries, err := s.store.UncountedSearches(ctx, shard, most)
	if len(entries) == 0 {
		return backlog{}, err
	}
	left := backlog{entries: state.Logged - state.Counted, oldest: time.UnixMilli(entries[0].At)}
	if theirs {
		return left, storage.ErrOvertaken
	}
	if err := s.count(ctx, shard, entries); err != nil {
		return left, err
	}
	last := entries[len(entries)-1]
	return backlog{entries: max(0, state.Logged-last.Serial), oldest: time.UnixMilli(last.At)}, nil
}

// count adds entries, from the start of the log, to their records.
func (s *Service) count(ctx context.Context, shard storage.SearchShard, entries []storage.LoggedSearch) error {
	held, err := s.store.CountSearches(ctx, shard, entries, s.name, func(r *storage.SearchRecord, entry storage.LoggedSearch) {
		addCount(&r.Hours, hourOf(time.UnixMilli(entry.At)), 1)
		addUser(r, entry.User)
	})
	if err != nil {
		return err
	}
	return s.dropRarest(ctx, shard, held)
}

// catchUp returns once every search logged before the call has been counted.
func (s *Service) catchUp(ctx context.Context, space storage.Space) error {
	states, err := s.store.SearchStates(ctx, space)
	if err != nil {
		return err
	}
	for _, state := range states {
		for state.Counted < state.Logged {
			entries, err := s.store.UncountedSearches(ctx, state.SearchShard, entriesPerRead)
			if err != nil {
				return err
			}
			if len(entries) == 0 || entries[0].Serial > state.Logged {
				break
			}
			if err := s.count(ctx, state.SearchShard, entries); err != nil && !errors.Is(err, storage.ErrOvertaken) {
				return err
			}
		}
	}
	return nil
}
