package suggest

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tenancy"
)

// life is a product, as apart from a deleted one that had its id.
type life struct {
	id   string
	born int64
}

func lifeOf(space storage.Space) life { return life{space.ID(), space.Born()} }

// shelf is what a gateway holds for one product in use.
type shelf struct {
	life
	*Service
	feeds  [2]*feed
	opened time.Time
	used   atomic.Bool // since the last look

	syncing sync.Mutex // held while the block list is fetched
	serving sync.Mutex // guards blocklist, and each feed's base
	// blocklist is nil until it is known, and nothing is served till then.
	blocklist *blocklist
}

// shelves has the latest life of each product in use.
type shelves struct {
	mu       sync.RWMutex
	open     map[string]*shelf
	starting []*shelf
	arrived  chan struct{}
}

func (all *shelves) find(product string) *shelf {
	all.mu.RLock()
	defer all.mu.RUnlock()
	return all.open[product]
}

func (all *shelves) all() []*shelf {
	all.mu.RLock()
	defer all.mu.RUnlock()
	return slices.Collect(maps.Values(all.open))
}

func (all *shelves) takeNew() []*shelf {
	all.mu.Lock()
	defer all.mu.Unlock()
	starting := all.starting
	all.starting = nil
	return starting
}

func (all *shelves) remove(sh *shelf) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open[sh.id] == sh {
		delete(all.open, sh.id)
	}
}

// shelfOf finds or opens a product's shelf. The caller's key says which life of
// the product is meant, even in an outage; without a caller it is the latest known.
func (s *Service) shelfOf(ctx context.Context, product string) (*shelf, error) {
	var born int64
	if caller := tenancy.CallerFrom(ctx); caller != nil && caller.Product == product {
		born = caller.Born
	}
	if sh := s.shelves.find(product); sh != nil && (sh.born == born || born == 0) {
		if !sh.used.Load() {
			sh.used.Store(true)
		}
		return sh, nil
	}
	if born == 0 {
		p, err := s.tenants.Product(ctx, product)
		if err != nil {
			return nil, err
		}
		born = p.Born()
	}
	return s.openShelf(life{strings.Clone(product), born})
}

func (s *Service) openShelf(l life) (*shelf, error) {
	s.shelves.mu.Lock()
	defer s.shelves.mu.Unlock()
	switch sh := s.shelves.open[l.id]; {
	case sh != nil && sh.born == l.born:
		return sh, nil
	case sh != nil && sh.born > l.born:
		return nil, storage.ErrProductGone
	}
	sh := &shelf{life: l, Service: s, opened: time.Now()}
	sh.feeds = [2]*feed{tagFeed: newFeed(sh, tagSource{s}), queryFeed: newFeed(sh, querySource{s})}
	s.shelves.open[l.id] = sh
	s.shelves.starting = append(s.shelves.starting, sh)
	signal(s.shelves.arrived)
	return sh, nil
}

// run keeps the shelf current until its product is idle or deleted. It watches
// the block list itself, so that a long build cannot hold that up.
func (sh *shelf) run(ctx context.Context) {
	if saved, err := sh.disk.loadBlocklist(sh.life); err != nil {
		sh.log.WarnContext(ctx, "ignoring a block list on disk", "product", sh.id, "error", err)
	} else if saved != nil {
		sh.useBlocklist(saved)
	}

	var feeds sync.WaitGroup
	defer feeds.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for _, f := range sh.feeds {
		feeds.Go(func() { f.run(ctx) })
	}

	for usedAt := time.Now(); tenancy.Sleep(ctx, sh.watchEvery) == nil; {
		if sh.used.Swap(false) {
			usedAt = time.Now()
		}
		_, _, err := sh.look(ctx)
		if isDeleted(err) || time.Since(usedAt) > sh.idleAfter {
			sh.shelves.remove(sh)
			return
		}
		sh.warn(ctx, "reading the block list", sh.id, err)
	}
}

// isDeleted knows how tenancy and storage each say that a product is no more.
func isDeleted(err error) bool {
	code := problem.CodeOf(err)
	return code == problem.BadInput || code == problem.Unauthenticated
}

// look reads the product's state, and brings the block list up to it.
func (sh *shelf) look(ctx context.Context) (*tenancy.Product, storage.SuggestState, error) {
	p, err := sh.tenants.Product(ctx, sh.id)
	if err != nil {
		return nil, storage.SuggestState{}, err
	}
	if p.Born() != sh.born {
		return nil, storage.SuggestState{}, storage.ErrProductGone
	}
	state, err := sh.store.SuggestState(ctx, p.Space)
	if err != nil {
		return nil, state, err
	}
	return p, state, sh.syncBlocklist(ctx, p.Space, state.BlockedVersion)
}

// syncBlocklist fetches the list unless it is held at the given version. The
// version was read first, so the texts are never older than it says.
func (sh *shelf) syncBlocklist(ctx context.Context, space storage.Space, version int64) error {
	sh.syncing.Lock()
	defer sh.syncing.Unlock()
	list := sh.blocklist
	if list == nil || list.Version != version {
		texts, err := sh.store.BlockedTexts(ctx, space)
		if err != nil {
			return err
		}
		list = &blocklist{Version: version, Texts: texts}
		sh.useBlocklist(list)
	}
	if !sh.disk.hasBlocklist(sh.life, version) {
		sh.warn(ctx, "keeping a block list on disk", sh.id, sh.disk.saveBlocklist(sh.life, list))
	}
	return nil
}

func (sh *shelf) useBlocklist(list *blocklist) {
	sh.serving.Lock()
	defer sh.serving.Unlock()
	sh.blocklist = list
	for _, f := range sh.feeds {
		f.serve()
	}
}
