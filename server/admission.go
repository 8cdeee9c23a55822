package server

import (
	"sync"
	"sync/atomic"
	"time"

	"tagwell/problem"
	"tagwell/telemetry"
)

const (
	// bodyBudget bounds the memory of all large request bodies together.
	bodyBudget = 64 << 20
	// maxStreams bounds imports, exports and checks, which each hold a batch in memory.
	maxStreams = 32
)

var errOverloaded = &problem.Error{
	Code:       problem.Unavailable,
	Message:    "the server has too many requests in flight, and did not start this one; send it again in a moment",
	RetryAfter: time.Second,
}

func (s *Server) shed() error {
	s.Metrics.Shed.Inc()
	return errOverloaded
}

// places counts the requests in flight, with streams apart.
type places struct{ requests, streams atomic.Int64 }

func (p *places) of(r *route) *atomic.Int64 {
	if r.streams {
		return &p.streams
	}
	return &p.requests
}

func (p *places) total() int64 { return p.requests.Load() + p.streams.Load() }

// admission bounds the work in flight.
type admission struct {
	inFlight  places
	bodyBytes atomic.Int64
	accounts  sync.Map // product id -> *account
}

// account is what the server keeps for each product that has called.
type account struct {
	telemetry.ProductMetrics
	inFlight places
}

func (s *Server) accountOf(product string) *account {
	found, ok := s.admission.accounts.Load(product)
	if !ok {
		label := product
		if product == "" {
			label = "(operator)"
		}
		found, _ = s.admission.accounts.LoadOrStore(product, &account{ProductMetrics: s.Metrics.Product(label)})
	}
	return found.(*account)
}

// admit takes a place in flight and one unit of quota. A quarter of the places
// are closed to any one product, so that one whose shard hangs cannot shut out
// the others.
func (s *Server) admit(c *call) error {
	c.account = s.accountOf(c.caller.Product)
	most := int64(s.options.MaxInFlight)
	if c.route.streams {
		most = min(most, maxStreams)
	}
	all, own := s.admission.inFlight.of(c.route).Add(1), c.account.inFlight.of(c.route).Add(1)
	if all > most || own > most-most/4 {
		return s.shed()
	}
	if wait := s.Limiter.Admit(c.caller); wait > 0 {
		c.account.Throttled.Inc()
		return &problem.Error{
			Code:       problem.RateLimited,
			Message:    "this product is over its request quota; wait as long as Retry-After says, or have the operator raise the quota",
			RetryAfter: wait,
		}
	}
	c.account.QuotaUsed.Inc()
	return nil
}

// charge takes quota beyond the one unit that admitted the request.
func (c *call) charge(more int) {
	if more > 0 {
		c.server.Limiter.Charge(c.caller, more)
		c.account.QuotaUsed.Add(float64(more))
	}
}

// pace waits until the quota has room for cost more units of bulk work.
func (c *call) pace(cost int) error {
	if err := c.server.Limiter.Pace(c.ctx, c.caller, cost); err != nil {
		return err
	}
	c.account.QuotaUsed.Add(float64(cost))
	return nil
}

func (a *admission) holdBody(c *call, bytes int) bool {
	c.bodyBytes += int64(bytes)
	return a.bodyBytes.Add(int64(bytes)) <= bodyBudget
}

func (a *admission) release(c *call) {
	if c.account != nil {
		a.inFlight.of(c.route).Add(-1)
		c.account.inFlight.of(c.route).Add(-1)
	}
	if c.bodyBytes > 0 {
		a.bodyBytes.Add(-c.bodyBytes)
	}
}
