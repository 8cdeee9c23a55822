// Package storage holds every Redis key, command and Lua script.
//
// It routes commands itself, over plain rueidis connections that never redial
// or resend. A cluster client would follow ASK with a script, which can split a
// product's keys over two nodes, and could send WAIT on another connection than
// the write that it is meant to confirm.
package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
)

// Options says where the data lives and how safely it must be written.
type Options struct {
	// URL names a Redis cluster or a single node.
	URL string
	// Dial connects to the embedded store, in place of URL.
	Dial func(context.Context) (net.Conn, error)
	// Timeout is for one whole request; one read gets under half of it. The
	// default is 2.8 s on Redis and 30 s on the embedded store.
	Timeout time.Duration
	// ReplicaReads lets lookups go to replicas, which may lag.
	ReplicaReads bool
	// MinReplicas refuses writes to a shard with fewer live replicas.
	MinReplicas int
	// AllowVolatile accepts a primary with no append-only file and no replica.
	AllowVolatile bool
	Logger        *slog.Logger
}

// Store is the connection to Redis or to the embedded store.
type Store struct {
	options  Options
	endpoint endpoint
	log      *slog.Logger

	life    context.Context // ends with Close
	end     context.CancelFunc
	workers sync.WaitGroup

	commands    atomic.Pointer[rueidis.Builder] // nil until the start-up checks have passed
	formatKnown atomic.Bool                     // writes wait for this
	roundTrips  atomic.Uint64

	topology topology
}

// Open connects and runs the start-up checks. A Redis that cannot be reached
// is no error: calls give UNAVAILABLE until Run has connected.
func Open(ctx context.Context, options Options) (*Store, error) {
	s := &Store{options: options, log: cmp.Or(options.Logger, slog.Default())}
	var err error
	switch {
	case options.MinReplicas < 0:
		return nil, fmt.Errorf("--min-replicas is %d; give 0 or more", options.MinReplicas)
	case options.Timeout < 0:
		return nil, fmt.Errorf("--timeout is %s; give a positive time", options.Timeout)
	case s.Embedded() && (options.MinReplicas > 0 || options.ReplicaReads):
		return nil, errors.New("the embedded store has no replicas; drop --min-replicas and --replica-reads, or give --redis")
	case s.Embedded():
		s.options.Timeout = cmp.Or(options.Timeout, 30*time.Second)
		s.endpoint = endpoint{seeds: []string{"embedded"}, embedded: options.Dial}
	default:
		s.options.Timeout = cmp.Or(options.Timeout, 2800*time.Millisecond)
		if s.endpoint, err = parseEndpoint(options.URL); err != nil {
			return nil, err
		}
	}
	s.topology.nodes = map[string]*redisNode{}
	s.topology.doubted = make(chan struct{}, 1)
	s.life, s.end = context.WithCancel(context.Background())

	if err := s.admit(ctx); isMisfit(err) || err != nil && s.Embedded() {
		s.Close()
		return nil, err
	} else if err != nil {
		s.log.Warn("Redis cannot be reached yet; trying again in the background", "error", err)
	}
	return s, nil
}

// Run finishes a start that Open could not, then follows the cluster's
// topology until ctx ends. It fails only if a start-up check does.
func (s *Store) Run(ctx context.Context) error {
	for {
		if s.commands.Load() != nil {
			s.refreshTopology(ctx)
		}
		if !s.formatKnown.Load() {
			if err := s.admit(ctx); isMisfit(err) {
				return err
			} else if err == nil {
				s.log.Info("connected to Redis")
			}
		}
		if !s.awaitDoubt(ctx) {
			return nil
		}
	}
}

// Close drops every connection. Calls in flight give UNAVAILABLE.
func (s *Store) Close() {
	s.topology.mu.Lock() // no node starts its workers from here on
	s.end()
	s.topology.mu.Unlock()
	s.workers.Wait()
}

// Timeout returns how long one whole request may take.
func (s *Store) Timeout() time.Duration { return s.options.Timeout }

// patience is how long a node may be silent before it counts as down.
func (s *Store) patience() time.Duration { return s.options.Timeout / 3 }

// Embedded reports whether the data lives in this process.
func (s *Store) Embedded() bool { return s.options.Dial != nil }

// RoundTrips counts the pipelines sent for reads and writes. One that goes to
// several nodes side by side counts once for a read.
func (s *Store) RoundTrips() uint64 { return s.roundTrips.Load() }

// ShardsWithoutReplica counts the primaries that are down or have no live
// replica. It is 0 on the embedded store.
func (s *Store) ShardsWithoutReplica() int {
	if s.Embedded() {
		return 0
	}
	count := 0
	for _, node := range s.primaries() {
		if health := node.health.Load(); health.conn == nil || health.liveReplicas == 0 {
			count++
		}
	}
	return count
}

// builder returns the command builder, or UNAVAILABLE before the first connection.
func (s *Store) builder() (rueidis.Builder, error) {
	if b := s.commands.Load(); b != nil {
		return *b, nil
	}
	return rueidis.Builder{}, unavailable("connecting", errNotConnected)
}

// sleepFor reports whether all of d passed before ctx ended.
func sleepFor(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
