package server

import (
	"context"
	"sync/atomic"
	"time"
)

// deadlines gives requests that start at about the same time one context, and
// so one timer, between them. A request gets at least 98% of the timeout.
type deadlines struct {
	parent  context.Context
	timeout time.Duration
	latest  atomic.Pointer[sharedDeadline]
}

type sharedDeadline struct {
	ctx       context.Context
	cancel    context.CancelFunc // left to the timer: nobody knows which request is the last
	goodUntil time.Time
}

func (d *deadlines) at(now time.Time) context.Context {
	if shared := d.latest.Load(); shared != nil && now.Before(shared.goodUntil) {
		return shared.ctx
	}
	shared := &sharedDeadline{goodUntil: now.Add(d.timeout / 50)}
	shared.ctx, shared.cancel = context.WithDeadline(d.parent, now.Add(d.timeout))
	d.latest.Store(shared)
	return shared.ctx
}
