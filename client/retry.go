package client

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v7"

	"tagwell/problem"
)

// retry calls try again while the quota refuses it, and, as long as repeatable
// holds, while the server is away.
func (c *Client) retry(ctx context.Context, repeatable func() bool, try func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 100*time.Millisecond, 2*time.Second
	var giveUp time.Time
	for {
		err := try()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		refused, ok := errors.AsType[*problem.Error](err)
		if !ok || refused.Code != problem.RateLimited && (refused.Code != problem.Unavailable || !repeatable()) {
			return err
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(c.Patience)
			c.OnWait(err)
		}
		if !time.Now().Before(giveUp) {
			return err
		}
		if err := pause(ctx, min(max(pauses.NextBackOff(), refused.RetryAfter), time.Until(giveUp))); err != nil {
			return err
		}
	}
}

func always() bool { return true }
func never() bool  { return false }

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
