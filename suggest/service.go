// Package suggest completes what people type, from tag names and from past
// searches. It logs and counts the searches, builds snapshots of both, and
// answers keystrokes from indexes in memory.
package suggest

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"tagwell/names"
	"tagwell/storage"
	"tagwell/suggest/index"
	"tagwell/tagging"
	"tagwell/tenancy"
)

// MaxSuggestions is the most that one keystroke can ask for.
const MaxSuggestions = index.MaxMatches

// Suggestion is a tag or a past search, with its count as of the last build.
type Suggestion = index.Match

// Options are a Service's settings. All may be left out.
type Options struct {
	DataDir string // where snapshots and block lists are kept for outages
	Logger  *slog.Logger
}

// tuning is the same everywhere but in tests.
type tuning struct {
	now func() time.Time // decides which hours have expired

	countEvery time.Duration // while searches are arriving
	watchEvery time.Duration // between looks at the block list of a product in use
	feedEvery  time.Duration // between looks at its snapshots, and at what they are built from
	awaitEvery time.Duration // the same, while first keystrokes wait for another gateway's build
	firstSweep time.Duration // after the start
	sweepEvery time.Duration // between looks at every product
	idleAfter  time.Duration // without a keystroke, before a product is unloaded
	patience   time.Duration // how long first keystrokes wait for a newer index than the one at hand
	leastRest  time.Duration // between builds
	lease      time.Duration

	backlog  int64 // uncounted searches in a partition
	searches int64 // distinct searches in a partition
	blocked  int   // texts on a block list
}

var defaultTuning = tuning{
	now:        time.Now,
	countEvery: 100 * time.Millisecond,
	watchEvery: 500 * time.Millisecond,
	feedEvery:  time.Second,
	awaitEvery: 100 * time.Millisecond,
	sweepEvery: 10 * time.Second,
	idleAfter:  30 * time.Minute,
	patience:   time.Second,
	leastRest:  time.Second,
	lease:      4 * time.Second,
	backlog:    1_000_000,
	searches:   2_000_000,
	blocked:    100_000,
}

// Service is one gateway's part in suggestions. It suggests and counts only
// while Run runs.
type Service struct {
	tuning
	store   *storage.Store
	tenants *tenancy.Service
	tags    *tagging.Service
	log     *slog.Logger
	disk    *diskCopies
	name    string // tells this gateway from others

	shelves  shelves
	backlogs backlogs
	warnings rate.Sometimes
}

// New returns a service that has nothing loaded.
func New(store *storage.Store, tenants *tenancy.Service, tags *tagging.Service, o Options) *Service {
	return &Service{
		tuning:   defaultTuning,
		store:    store,
		tenants:  tenants,
		tags:     tags,
		log:      cmp.Or(o.Logger, slog.Default()),
		disk:     newDiskCopies(o.DataDir),
		name:     rand.Text(),
		shelves:  shelves{open: map[string]*shelf{}, arrived: make(chan struct{}, 1)},
		backlogs: backlogs{due: map[shardID]storage.SearchShard{}, arrived: make(chan struct{}, 1)},
		warnings: rate.Sometimes{Interval: 10 * time.Second},
	}
}

// Run counts searches and keeps indexes current until ctx ends. What is loaded
// by then goes on answering.
func (s *Service) Run(ctx context.Context) error {
	var workers sync.WaitGroup
	workers.Go(func() { s.runAggregator(ctx) })
	workers.Go(func() {
		for wait := s.firstSweep; tenancy.Sleep(ctx, wait) == nil; wait = s.sweepEvery {
			s.sweep(ctx)
		}
	})
	for {
		select {
		case <-ctx.Done():
			workers.Wait()
			return nil
		case <-s.shelves.arrived:
			for _, sh := range s.shelves.takeNew() {
				workers.Go(func() { sh.run(ctx) })
			}
		}
	}
}

// Tags returns the product's most used tags that match what was typed.
func (s *Service) Tags(ctx context.Context, product, prefix string, first int) ([]Suggestion, error) {
	return s.suggest(ctx, product, tagFeed, prefix, first)
}

// Queries returns the product's most frequent searches that match what was typed.
func (s *Service) Queries(ctx context.Context, product, prefix string, first int) ([]Suggestion, error) {
	return s.suggest(ctx, product, queryFeed, prefix, first)
}

func (s *Service) suggest(ctx context.Context, product string, feed int, typed string, first int) ([]Suggestion, error) {
	if err := tagging.CheckPageSize(first, MaxSuggestions); err != nil {
		return nil, err
	}
	prefix, err := names.Prefix(typed)
	if err != nil {
		return nil, err
	}
	sh, err := s.shelfOf(ctx, product)
	if err != nil {
		return nil, err
	}
	x, err := sh.feeds[feed].index(ctx)
	if err != nil {
		return nil, err
	}
	return x.Search([]Suggestion{}, prefix, first), nil
}

// Stats is what a gateway knows of its suggestions, without asking the store.
type Stats struct {
	AggregatorLag time.Duration // the age of the oldest search seen uncounted
	Backlog       int64         // searches seen uncounted
	IndexAge      time.Duration // the longest that a loaded index has not been known to be current
	IndexBytes    int64
	Products      int // that are loaded
}

// Stats returns the figures for metrics.
func (s *Service) Stats() Stats {
	var stats Stats
	stats.Backlog, stats.AggregatorLag = s.backlogs.seen()
	for _, sh := range s.shelves.all() {
		stats.Products++
		for _, f := range sh.feeds {
			if x := f.served.Load(); x != nil {
				stats.IndexBytes += int64(x.Bytes())
				stats.IndexAge = max(stats.IndexAge, time.Since(*f.currentAt.Load()))
			}
		}
	}
	return stats
}

// warn logs a failure of background work, which tries again by itself. An
// outage fails all of it alike, so that is logged only now and then.
func (s *Service) warn(ctx context.Context, doing, product string, err error) {
	if err != nil && ctx.Err() == nil {
		s.warnings.Do(func() { s.log.WarnContext(ctx, doing+" failed", "product", product, "error", err) })
	}
}

// signal leaves a note in a channel that has room for one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
