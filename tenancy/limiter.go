package tenancy

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"tagwell/storage"
)

// Limiter holds each product to its request quota, across all gateways.
//
// A gateway leases a share of the product's bucket, spends it from memory, and
// settles up with Redis in the background, in batches. So no request waits for
// Redis, and while Redis is away the last share simply goes on filling.
//
// A request is let in while there is a token, and may overdraw the bucket: the
// requests behind it wait until the debt is paid. That way a query that costs
// more than the bucket holds can run, but gains nothing over many small ones.
type Limiter struct {
	settle  settleFunc // nil when no other gateway can share the store
	leases  sync.Map   // product id -> *lease
	pending sync.WaitGroup
}

type settleFunc func(product string, rate int, spent storage.Tokens) (storage.Bucket, error)

// NewLimiter returns a limiter whose buckets are in store.
func NewLimiter(store *storage.Store) *Limiter {
	if store.Embedded() {
		return &Limiter{}
	}
	gateway := rand.Text()[:12]
	return &Limiter{settle: func(product string, rate int, spent storage.Tokens) (storage.Bucket, error) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		return store.SettleBucket(ctx, product, gateway, rate, spent)
	}}
}

// Close waits for the settlements under way. Call it after the last request.
func (l *Limiter) Close() { l.pending.Wait() }

// Admit takes one token and returns 0, or takes none and returns how long the
// caller should wait. The operator has no quota.
func (l *Limiter) Admit(c *Caller) time.Duration {
	return l.use(c, func(held *lease, browser bool) time.Duration {
		return held.take(1, 0, browser)
	})
}

// Charge takes further tokens for a request that was admitted.
func (l *Limiter) Charge(c *Caller, cost int) {
	l.use(c, func(held *lease, browser bool) time.Duration {
		held.spend(float64(cost), browser)
		return 0
	})
}

// Pace waits until the quota has paid for cost. It draws only while the bucket
// is half full, so that bulk work yields to the product's other requests.
func (l *Limiter) Pace(ctx context.Context, c *Caller, cost int) error {
	for owed := float64(cost); owed > 0 && !c.Operator; {
		wait := l.use(c, func(held *lease, browser bool) time.Duration {
			part := min(owed, held.share()/4)
			wait := held.take(part, 0.5, browser)
			if wait == 0 {
				owed -= part
			}
			return wait
		})
		if wait == 0 {
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(wait+time.Millisecond, settleWhenShort)):
		}
	}
	return nil
}

// use runs fn on the caller's lease, brought up to date, and then starts a
// settlement if one is due.
func (l *Limiter) use(c *Caller, fn func(held *lease, browser bool) time.Duration) time.Duration {
	if c.Operator {
		return 0
	}
	found, ok := l.leases.Load(c.Product)
	if !ok {
		found, _ = l.leases.LoadOrStore(c.Product, &lease{gateways: 1})
	}
	held := found.(*lease)

	held.mu.Lock()
	defer held.mu.Unlock()
	held.refill(time.Now(), c.RequestsPerSecond)
	wait := fn(held, len(c.Key.Origins) > 0)
	if l.settle != nil && held.due(wait > 0) {
		l.startSettlement(c.Product, held)
	}
	return wait
}

// startSettlement needs held.mu. Spending whose report fails is not reported
// again: the local share has paid for it.
func (l *Limiter) startSettlement(product string, held *lease) {
	rate, spent := held.rate, held.unsettled
	held.unsettled, held.settling = storage.Tokens{}, true
	l.pending.Go(func() {
		bucket, err := l.settle(product, rate, spent)
		held.mu.Lock()
		defer held.mu.Unlock()
		held.settling, held.settled, held.failed = false, time.Now(), err != nil
		if err == nil && rate == held.rate {
			held.renew(bucket)
		}
	})
}
