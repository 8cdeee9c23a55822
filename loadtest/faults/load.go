package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Each product has the same few thousand links in every round. A tag soon has
// enough items to be sharded, and most writes are not overwritten in their round.
var (
	items    = numbered("item-", 500)
	tags     = numbered("tag-", 8)
	hotNames = numbered("hot-", 4) // each is an item, and a tag that only this item gets
)

const (
	writers    = 8
	hotWriters = 4
	readers    = 2
	// lingering is how long a dead gateway's write may still start.
	lingering = 1100 * time.Millisecond
)

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}

type tally struct {
	acknowledged, failedWrites, reads, failedReads int
	slowestWrite                                   time.Duration
}

func (t *tally) add(other tally) {
	t.acknowledged += other.acknowledged
	t.failedWrites += other.failedWrites
	t.reads += other.reads
	t.slowestWrite = max(t.slowestWrite, other.slowestWrite)
	t.failedReads += other.failedReads
}

func (t tally) String() string {
	return fmt.Sprintf("%d writes acknowledged, %d failed; %d reads answered, %d failed", t.acknowledged, t.failedWrites, t.reads, t.failedReads)
}

// load is one round's writers and readers, and their record.
type load struct {
	rig     *rig
	history *history
	end     context.CancelFunc
	workers sync.WaitGroup

	mu             sync.Mutex
	counts         tally
	lastReadError  error
	lastWriteError error
	inexcusable    error
	unanswered     []link // written through a gateway that died meanwhile
}

func startLoad(ctx context.Context, r *rig) *load {
	l := &load{rig: r, history: newHistory(r.standing)}
	var running context.Context
	running, l.end = context.WithCancel(ctx)
	start := func(count int, step func(*worker, context.Context)) {
		for range count {
			w := &worker{l, rand.New(rand.NewPCG(r.random.Uint64(), 0))}
			l.workers.Go(func() {
				for running.Err() == nil {
					step(w, ctx) // a request in flight is never cancelled
					pause(running, 2*time.Millisecond)
				}
			})
		}
	}
	start(writers, (*worker).writeAnyItem)
	start(hotWriters, (*worker).contend)
	start(readers, (*worker).readAnything)
	return l
}

// stop returns any error that no fault excuses.
func (l *load) stop() error {
	l.end()
	l.workers.Wait()
	return l.inexcusable
}

func (l *load) tally() tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts
}

func (l *load) writeError() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lastWriteError
}

func (l *load) takeUnanswered() []link {
	l.mu.Lock()
	defer l.mu.Unlock()
	links := l.unanswered
	l.unanswered = nil
	return links
}

type worker struct {
	*load
	random *rand.Rand
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (w *worker) gateway() string { return pick(w.random, w.rig.gateways).URL }

func (w *worker) writeAnyItem(ctx context.Context) {
	p, item := pick(w.random, w.rig.products()), pick(w.random, items)
	mutation := pick(w.random, []string{"addTags", "addTags", "removeTags", "setTags"})
	var some []string
	for _, at := range w.random.Perm(len(tags))[:1+w.random.IntN(4)] {
		some = append(some, tags[at])
	}
	w.write(ctx, p, mutation, item, some)
}

// contend works on the few links that all hot writers share.
func (w *worker) contend(ctx context.Context) {
	p, name := pick(w.random, w.rig.products()), pick(w.random, hotNames)
	hot, adding := link{p.id, name, name}, w.random.IntN(2) == 0
	mutation := map[bool]string{true: "addTags", false: "removeTags"}[adding]
	if began, acknowledged := w.write(ctx, p, mutation, name, []string{name}); acknowledged {
		if list, err := p.listOfTag(ctx, w.gateway(), name); w.countRead(ctx, err) {
			agrees := slices.Contains(list.items, name) == adding && (list.count == 1) == adding
			w.history.noteEcho(hot, echo{began, time.Now(), adding, agrees})
		}
	}
	name = pick(w.random, hotNames)
	w.readItem(ctx, p, name, []string{name})
}

func (w *worker) readAnything(ctx context.Context) {
	p := pick(w.random, w.rig.products())
	if w.random.IntN(10) > 0 {
		w.readItem(ctx, p, pick(w.random, items), tags)
		return
	}
	_, err := p.listOfTag(ctx, w.gateway(), pick(w.random, tags))
	w.countRead(ctx, err)
}

func (w *worker) readItem(ctx context.Context, p *product, item string, itsTags []string) {
	began := time.Now()
	if found, err := p.linksOfItems(ctx, w.gateway(), []string{item}); w.countRead(ctx, err) {
		for _, tag := range itsTags {
			l := link{p.id, item, tag}
			w.history.note(l, event{readByItem, found[l], began, time.Now()})
		}
	}
}

func (w *worker) countRead(ctx context.Context, err error) (ok bool) {
	w.mu.Lock()
	if err == nil {
		w.counts.reads++
	} else {
		w.counts.failedReads++
		w.lastReadError = err
	}
	w.mu.Unlock()
	w.backOff(ctx, err)
	return err == nil
}

func (w *worker) write(ctx context.Context, p *product, mutation, item string, names []string) (began time.Time, acknowledged bool) {
	touched := names
	if mutation == "setTags" {
		touched = tags
	}
	began = time.Now()
	err := p.change(ctx, w.gateway(), mutation, item, names)

	kind, cutOff := acknowledgedWrite, err != nil && !answered(err)
	w.mu.Lock()
	w.counts.slowestWrite = max(w.counts.slowestWrite, time.Since(began))
	if err == nil {
		w.counts.acknowledged++
	} else {
		kind = failedWrite
		w.counts.failedWrites++
		w.lastWriteError = err
	}
	for _, tag := range names {
		if cutOff {
			w.unanswered = append(w.unanswered, link{p.id, item, tag})
		}
	}
	w.mu.Unlock()

	if cutOff {
		pause(ctx, lingering)
	}
	ended := time.Now()
	for _, tag := range touched {
		present := mutation != "removeTags" && slices.Contains(names, tag)
		w.history.note(link{p.id, item, tag}, event{kind, present, began, ended})
	}
	w.backOff(ctx, err)
	return began, err == nil
}

func (w *worker) backOff(ctx context.Context, err error) {
	if err == nil {
		return
	}
	if !outage(err) {
		w.mu.Lock()
		w.inexcusable = fmt.Errorf("a request failed with another code than UNAVAILABLE: %w", err)
		w.mu.Unlock()
	}
	pause(ctx, 20*time.Millisecond)
}
