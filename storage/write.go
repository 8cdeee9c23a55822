package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
)

// call is one run of a script. KEYS[1] is tag, such as "{photos}", and KEYS[2]
// is another key that never exists, so Redis turns the script away for as long
// as its slot is migrating.
type call struct {
	script *script
	tag    string
	args   []string
}

// reply is a script's answer. err is a *problem.Error; a nil reply is no error.
type reply struct {
	msg rueidis.RedisMessage
	err error
}

// lane is a queue of writes with its own connection to each node.
type lane int

const (
	interactive lane = iota // confirmed by a replica
	bulk                    // the same, but never in interactive's way
	unconfirmed             // waits for no replica, and ignores MinReplicas
	laneCount
)

var errQueueFull = errors.New("too many writes are waiting for the node")

// writeGroup is the calls of one caller.
type writeGroup struct {
	store     *Store
	lane      lane
	deadline  time.Time
	abandoned atomic.Bool
	left      atomic.Int32
	done      chan struct{} // nil if nobody waits
}

func (g *writeGroup) expired() bool { return g.abandoned.Load() || time.Now().After(g.deadline) }

// queuedCall belongs to one goroutine at a time, until answered is set.
type queuedCall struct {
	call
	group    *writeGroup
	slot     int
	failures int
	reply    reply
	answered atomic.Bool
}

// write runs calls side by side, in no promised order, batched with those of
// other callers. A call is sent again only if it surely did not run. One that
// fails may have run, but will not start later.
func (s *Store) write(ctx context.Context, l lane, calls ...call) []reply {
	if len(calls) == 0 {
		return nil
	}
	span := startSpan(ctx, calls[0].script.name, len(calls))
	limit := s.options.Timeout
	if l == bulk {
		limit *= 4 // it may queue behind other large batches
	}
	deadline, bounded := ctx.Deadline()
	if latest := time.Now().Add(limit); !bounded || deadline.After(latest) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, latest)
		defer cancel()
		deadline = latest
	}

	group := &writeGroup{store: s, lane: l, deadline: deadline, done: make(chan struct{})}
	group.left.Store(int32(len(calls)))
	queued := make([]queuedCall, len(calls))
	if ctx.Err() == nil {
		for i, c := range calls {
			queued[i].call, queued[i].group, queued[i].slot = c, group, slotOf(c.tag)
			queued[i].dispatch()
		}
		select {
		case <-group.done:
		case <-ctx.Done():
		case <-s.life.Done():
		}
		group.abandoned.Store(true)
	}

	replies := make([]reply, len(calls))
	for i := range queued {
		if queued[i].answered.Load() {
			replies[i] = queued[i].reply
		} else {
			replies[i].err = unavailable("running "+calls[i].script.name, cmp.Or(ctx.Err(), errConnLost))
		}
	}
	if span != nil {
		endSpan(span, slices.ContainsFunc(replies, func(r reply) bool { return r.err != nil }))
	}
	return replies
}

// post sends a call whose outcome nobody needs. An outage loses it.
func (s *Store) post(c call) {
	group := &writeGroup{store: s, lane: unconfirmed, deadline: time.Now().Add(s.options.Timeout)}
	(&queuedCall{call: c, group: group, slot: slotOf(c.tag)}).dispatch()
}

// dispatch hands the call to the writer of its slot's primary.
func (q *queuedCall) dispatch() {
	s := q.group.store
	if !s.formatKnown.Load() || s.life.Err() != nil {
		q.fail(errNotConnected)
		return
	}
	node, err := s.ownerOf(q.slot)
	if err == nil {
		_, err = node.reader()
	}
	if err != nil {
		q.retry(err)
		return
	}
	select {
	case node.writers[q.group.lane].queue <- q:
	default:
		if q.group.done != nil {
			q.retry(errQueueFull)
		}
	}
}

// retry dispatches again a call that did not run, if there is still time.
func (q *queuedCall) retry(cause error) {
	q.failures++
	pause := retryPause(q.failures)
	switch {
	case lastingOutage(cause), q.group.abandoned.Load(), time.Until(q.group.deadline) <= pause:
		q.fail(cause)
	case pause == 0:
		q.dispatch()
	default:
		time.AfterFunc(pause, q.dispatch)
	}
}

func (q *queuedCall) fail(cause error) {
	q.answer(reply{err: unavailable("running "+q.script.name, cause)})
}

func (q *queuedCall) answer(r reply) {
	q.reply = r
	q.answered.Store(true)
	if q.group.done != nil && q.group.left.Add(-1) == 0 {
		close(q.group.done)
	}
}
