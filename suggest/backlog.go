package suggest

import (
	"sync"
	"time"

	"tagwell/storage"
)

type shardID struct {
	life
	partition int
}

// backlogs is the shards that may have uncounted searches. Only those are
// looked at between sweeps, so an idle product costs the aggregator nothing.
type backlogs struct {
	mu      sync.Mutex
	due     map[shardID]storage.SearchShard
	arrived chan struct{}
	last    backlog // all that the last pass left

	// When the first of due was marked, and the first of the pass under way; zero for none.
	dueSince, takenSince time.Time
}

type backlog struct {
	entries int64
	oldest  time.Time
}

func (b *backlogs) mark(shard storage.SearchShard) {
	b.mu.Lock()
	if len(b.due) == 0 {
		b.dueSince = time.Now()
	}
	b.due[shardID{lifeOf(shard.Space), shard.Partition}] = shard
	b.mu.Unlock()
	signal(b.arrived)
}

func (b *backlogs) take() map[shardID]storage.SearchShard {
	b.mu.Lock()
	defer b.mu.Unlock()
	due := b.due
	b.due = map[shardID]storage.SearchShard{}
	b.takenSince, b.dueSince = b.dueSince, time.Time{}
	return due
}

func (b *backlogs) report(left backlog) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.last, b.takenSince = left, time.Time{}
}

// seen counts the wait for a pass as lag too, so that one that is stuck shows.
func (b *backlogs) seen() (entries int64, lag time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, since := range []time.Time{b.last.oldest, b.takenSince, b.dueSince} {
		if !since.IsZero() {
			lag = max(lag, time.Since(since))
		}
	}
	return b.last.entries, lag
}
