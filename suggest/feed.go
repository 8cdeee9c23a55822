package suggest

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"tagwell/problem"
	"tagwell/storage"
	"tagwell/suggest/index"
	"tagwell/tenancy"
)

// The places of a shelf's feeds.
const (
	tagFeed = iota
	queryFeed
)

// feed keeps one index of a shelf current: from the copy on disk, from the live
// snapshot, or by building the next one.
type feed struct {
	*shelf
	source source

	served    atomic.Pointer[index.Index] // base, without what is blocked
	currentAt atomic.Pointer[time.Time]
	failure   atomic.Pointer[error] // of the last pass
	loaded    chan struct{}         // closed once something is served
	settled   chan struct{}         // closed once waiting would bring nothing newer

	base     *index.Index
	checksum uint64 // of base's snapshot
	damaged  int64  // the last version that could not be read
}

func newFeed(sh *shelf, from source) *feed {
	f := &feed{shelf: sh, source: from, loaded: make(chan struct{}), settled: make(chan struct{})}
	f.currentAt.Store(&sh.opened)
	return f
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// index waits only while the shelf is new: briefly if it has an index that may
// be out of date, and else for as long as a request may take.
func (f *feed) index(ctx context.Context) (*index.Index, error) {
	if !isClosed(f.settled) {
		ctx, cancel := context.WithTimeout(ctx, f.store.Timeout())
		defer cancel()
		select {
		case <-f.settled:
		case <-ctx.Done():
		case <-time.After(f.patience - time.Since(f.opened)):
		}
		select {
		case <-f.settled:
		case <-ctx.Done():
		case <-f.loaded:
		}
	}
	if x := f.served.Load(); x != nil {
		return x, nil
	}
	if err := f.failure.Load(); err != nil && *err != nil {
		return nil, *err
	}
	return nil, errLoading
}

var errLoading = &problem.Error{
	Code:       problem.Unavailable,
	Message:    "the product's suggestions are still loading; try again in a moment",
	RetryAfter: time.Second,
}

func (f *feed) run(ctx context.Context) {
	if err := f.restore(); err != nil {
		f.log.WarnContext(ctx, "ignoring a snapshot on disk", "product", f.id, "kind", f.source.kind(), "error", err)
	}
	for {
		err := f.pass(ctx)
		overtaken := errors.Is(err, storage.ErrOvertaken)
		if overtaken {
			err = nil
		}
		if f.failure.Store(&err); !isDeleted(err) {
			f.warn(ctx, "updating suggestions", f.id, err)
		}

		wait := f.feedEvery
		switch {
		case isClosed(f.settled):
		case overtaken && (f.base == nil || time.Since(f.opened) < f.patience):
			wait = f.awaitEvery
		default:
			close(f.settled)
		}
		if tenancy.Sleep(ctx, wait) != nil {
			return
		}
	}
}

func (f *feed) restore() error {
	snapshot, savedAt, err := f.disk.loadSnapshot(f.life, f.source.kind())
	if snapshot == nil {
		return err
	}
	f.currentAt.Store(&savedAt)
	return f.load(snapshot)
}

// pass loads the live snapshot, and replaces it if it is damaged, or out of date
// and rested. It gives storage.ErrOvertaken if another gateway is doing that.
func (f *feed) pass(ctx context.Context) error {
	started := time.Now()
	p, state, err := f.look(ctx)
	if err != nil {
		return err
	}
	live := state.Snapshot(f.source.kind())
	if err := f.fetch(ctx, p.Space, live); err != nil {
		return err
	}
	revision, err := f.source.revision(ctx, p)
	if err != nil {
		return err
	}
	usable := live.Version != 0 && live.Version != f.damaged
	if usable && live.Source != revision && f.rests(live) {
		return nil
	}
	if !usable || live.Source != revision {
		if err := f.build(ctx, p, live, revision); err != nil {
			return err
		}
	}
	f.currentAt.Store(&started)
	return nil
}

// fetch loads the live snapshot if it is not the one in use. One that was
// replaced meanwhile also reads as damaged, but no draft can be claimed over it.
func (f *feed) fetch(ctx context.Context, space storage.Space, live storage.Snapshot) error {
	if live.Version == 0 || live.Version == f.damaged || f.base != nil && live.Checksum == f.checksum {
		return nil
	}
	snapshot, err := f.store.ReadSnapshot(ctx, space, live)
	if err != nil {
		return err
	}
	if whole := index.Checksum(snapshot) == live.Checksum && f.load(snapshot) == nil; !whole {
		f.damaged = live.Version
		return nil
	}
	f.currentAt.Store(&live.BuiltAt)
	f.save(ctx, snapshot)
	return nil
}

func (f *feed) load(snapshot []byte) error {
	terms, err := index.Decode(snapshot)
	if err == nil {
		f.use(index.Build(terms), index.Checksum(snapshot))
	}
	return err
}

func (f *feed) save(ctx context.Context, snapshot []byte) {
	f.warn(ctx, "keeping a snapshot on disk", f.id, f.disk.saveSnapshot(f.life, f.source.kind(), snapshot))
}

func (f *feed) use(x *index.Index, checksum uint64) {
	f.serving.Lock()
	defer f.serving.Unlock()
	f.base, f.checksum = x, checksum
	f.serve()
}

// serve swaps in the index that keystrokes use. The caller holds serving.
func (f *feed) serve() {
	if f.base != nil && f.blocklist != nil && f.served.Swap(f.base.Without(f.blocklist.Texts)) == nil {
		close(f.loaded)
	}
}
