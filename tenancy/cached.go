package tenancy

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
)

// dated is a value that was current at some moment after asOf.
type dated[T any] struct {
	value T
	asOf  time.Time
}

// cached is a value that any number of callers refresh with one read.
type cached[T any] struct {
	load    func(ctx context.Context, last *dated[T]) (T, error)
	latest  atomic.Pointer[dated[T]]
	failing atomic.Bool // the last read failed, or was slow
	flight  singleflight.Group
}

// since returns a value that was current at some moment after t.
func (c *cached[T]) since(ctx context.Context, t time.Time) (T, error) {
	for {
		if latest := c.latest.Load(); latest != nil && !latest.asOf.Before(t) {
			return latest.value, nil
		}
		var err error
		select {
		case result := <-c.refresh():
			err = result.Err
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			var none T
			return none, err
		}
	}
}

// refresh starts a read, unless one is under way. The read is shared, so no one
// caller's context may end it.
func (c *cached[T]) refresh() <-chan singleflight.Result {
	return c.flight.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		started := time.Now()
		value, err := c.load(ctx, c.latest.Load())
		if c.failing.Store(err != nil); err == nil {
			c.latest.Store(&dated[T]{value, started})
		}
		return nil, err
	})
}
