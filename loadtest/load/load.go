// Package load is a light HTTP/1.1 load generator that checks every reply.
package load

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"
)

// replyTimeout is longer than any deadline of the servers under test.
const replyTimeout = 40 * time.Second

// streams seeds each connection of each run differently, yet repeatably.
var streams atomic.Uint64

// Source fills in the next request. It is called from every connection at once.
type Source func(*rand.Rand, *Request)

// Plan describes one run.
type Plan struct {
	URLs        []string // connections are dealt out over these
	Connections int
	Duration    time.Duration
	Rate        float64 // requests a second in all; 0 sends as fast as replies come
	Source      Source
	Throttling  bool // count 429 replies, which otherwise fail the run
}

// Result is what a run saw.
type Result struct {
	Elapsed   time.Duration
	Latencies []time.Duration // of the accepted requests
	Throttled int
}

// Add joins another run to r.
func (r *Result) Add(other Result) {
	r.Elapsed += other.Elapsed
	r.Latencies = append(r.Latencies, other.Latencies...)
	r.Throttled += other.Throttled
}

// Accepted counts the requests that were answered correctly.
func (r Result) Accepted() int { return len(r.Latencies) }

// PerSecond is the rate of accepted requests.
func (r Result) PerSecond() float64 { return float64(r.Accepted()) / r.Elapsed.Seconds() }

// Percentile returns the latency that p in 100 accepted requests stayed within.
func (r Result) Percentile(p int) time.Duration {
	if len(r.Latencies) == 0 {
		return 0
	}
	slices.Sort(r.Latencies)
	return r.Latencies[(len(r.Latencies)*p+99)/100-1]
}

// Run sends requests until the plan's time is up or ctx ends. The first wrong
// reply ends it with an error.
func Run(ctx context.Context, plan Plan) (Result, error) {
	connections := make([]*connection, plan.Connections)
	for i := range connections {
		host := strings.TrimPrefix(plan.URLs[i%len(plan.URLs)], "http://")
		conn, err := net.DialTimeout("tcp", host, replyTimeout)
		if err != nil {
			return Result{}, err
		}
		defer conn.Close()
		connections[i] = &connection{Plan: plan, index: i, host: host, conn: conn, reader: bufio.NewReaderSize(conn, 32<<10)}
	}

	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, plan.Duration)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range connections {
		group.Go(func() error { return c.run(ctx, start) })
	}
	err := group.Wait()
	total := Result{Elapsed: time.Since(start)}
	for _, c := range connections {
		total.Add(c.result)
	}
	return total, err
}

type connection struct {
	Plan
	index  int
	host   string
	conn   net.Conn
	reader *bufio.Reader
	result Result

	request Request
	wire    []byte
	reply   fasthttp.Response
}

func (c *connection) run(ctx context.Context, start time.Time) error {
	if err := c.conn.SetDeadline(start.Add(c.Duration + replyTimeout)); err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(streams.Add(1), 0))
	serial := rng.Uint64() >> 16 << 1
	for turn := c.index; ctx.Err() == nil; turn += c.Connections {
		c.request = Request{Serial: serial, Body: c.request.Body[:0], Want: c.request.Want[:0]}
		serial++
		c.Source(rng, &c.request)
		sent := time.Now()
		if c.Rate > 0 {
			// A request that a slow reply held back has been waiting since it was
			// due. One that slept has not, however late the timer woke it.
			due := start.Add(time.Duration(float64(turn) / c.Rate * float64(time.Second)))
			if sent.After(due) {
				sent = due
			} else {
				select {
				case <-ctx.Done():
					return nil
				case <-time.After(due.Sub(sent)):
					sent = time.Now()
				}
			}
		}
		if err := c.exchange(sent); err != nil {
			return fmt.Errorf("%s %s%s %.600s: %w", c.request.Method, c.host, c.request.Path, c.request.Body, err)
		}
	}
	return nil
}

func (c *connection) exchange(sent time.Time) error {
	c.wire = c.request.appendWire(c.wire[:0], c.host)
	if _, err := c.conn.Write(c.wire); err != nil {
		return err
	}
	if err := c.reply.Read(c.reader); err != nil {
		return err
	}
	latency := time.Since(sent)
	switch status := c.reply.StatusCode(); {
	case status == http.StatusTooManyRequests && c.Throttling:
		c.result.Throttled++
		return nil
	case status/100 != 2:
		return fmt.Errorf("status %d: %.600s", status, c.reply.Body())
	}
	if err := c.request.check(c.reply.Body()); err != nil {
		return fmt.Errorf("%w: %.600s", err, c.reply.Body())
	}
	c.result.Latencies = append(c.result.Latencies, latency)
	return nil
}
