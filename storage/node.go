package storage

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
)

const (
	heartbeatEvery = 250 * time.Millisecond
	// downGrace is how long calls wait for a node that has just gone. After it
	// they fail at once, so that a dead shard does not fill the gateway with
	// waiting requests.
	downGrace = 500 * time.Millisecond
	// maxReplicaLag is for how many seconds a replica may be silent towards its
	// primary and still count as live. A healthy one reports every second.
	maxReplicaLag = 3
	// maxLinkDown is for how many seconds a replica that is cut off from its
	// primary counts as live. It may be about to take over, so this is longer
	// than Redis's default node timeout.
	maxLinkDown = 20
)

// redisNode is one server: a connection that all reads share, and a writer for
// each lane.
type redisNode struct {
	store   *Store
	addr    string
	stop    context.CancelFunc
	tried   chan struct{} // closed after the first attempt to connect
	writers [laneCount]*laneWriter

	health   atomic.Pointer[nodeHealth]
	listed   atomic.Pointer[nodeListing] // nil if the cluster gives it no slots to serve
	wantedAt time.Time                   // guarded by topology.mu
}

// nodeHealth is what the last heartbeat found. It is immutable.
type nodeHealth struct {
	at time.Time

	conn      *redisConn // nil while the node is down
	err       error      // why it is down
	downSince time.Time  // zero before the first attempt has ended

	replication
	clock        time.Time // the node's own time, no later than at
	servesCopies bool      // the connection is in READONLY mode
}

func (h *nodeHealth) up() bool { return h.conn != nil && !h.conn.broken() }

// replication is a node's own view of its role.
type replication struct {
	isPrimary    bool
	linked       bool // a replica that is following its primary
	adrift       bool // a replica that needs a full sync, or has long been cut off
	liveReplicas int
}

func parseReplication(result rueidis.RedisResult) (replication, error) {
	info, err := parseInfo(result)
	r := replication{isPrimary: info["role"] == "master", linked: info["master_link_status"] == "up"}
	if seconds, err := strconv.Atoi(info["master_link_down_since_seconds"]); err == nil {
		r.adrift = seconds < 0 || seconds > maxLinkDown || info["master_sync_in_progress"] == "1"
	}
	for i := 0; info["slave"+strconv.Itoa(i)] != ""; i++ {
		line := info["slave"+strconv.Itoa(i)]
		_, lag, _ := strings.Cut(line, ",lag=")
		lag, _, _ = strings.Cut(lag, ",")
		if seconds, _ := strconv.Atoi(lag); strings.Contains(line, "state=online") && seconds <= maxReplicaLag {
			r.liveReplicas++
		}
	}
	return r, err
}

// nodeDownError means that a command was not sent.
type nodeDownError struct {
	addr   string
	health *nodeHealth
}

func (e nodeDownError) Error() string { return fmt.Sprintf("%s is down: %v", e.addr, e.health.err) }
func (e nodeDownError) Unwrap() error { return e.health.err }

// lasting reports whether the node is no longer worth waiting for.
func (e nodeDownError) lasting() bool {
	return !e.health.downSince.IsZero() && time.Since(e.health.downSince) > downGrace
}

// startNode is called with topology.mu held.
func (s *Store) startNode(addr string) *redisNode {
	ctx, stop := context.WithCancel(s.life)
	n := &redisNode{store: s, addr: addr, stop: stop, tried: make(chan struct{})}
	n.health.Store(&nodeHealth{err: errNotConnected})
	for l := range n.writers {
		n.writers[l] = newLaneWriter(n, lane(l))
	}
	if ctx.Err() == nil {
		s.workers.Go(func() { n.watch(ctx) })
		for _, w := range n.writers {
			s.workers.Go(func() { w.run(ctx) })
		}
	}
	return n
}

// reader returns the shared connection, without ever waiting for one.
func (n *redisNode) reader() (*redisConn, error) {
	health := n.health.Load()
	if health.conn == nil {
		return nil, nodeDownError{n.addr, health}
	}
	return health.conn, nil
}

// watch keeps the node connected until ctx ends.
func (n *redisNode) watch(ctx context.Context) {
	for {
		err := n.stayConnected(ctx)
		last := n.health.Load()
		down := &nodeHealth{at: time.Now(), err: err, downSince: last.downSince}
		if last.conn != nil {
			down.downSince = last.at
		} else if down.downSince.IsZero() {
			down.downSince = down.at
		}
		n.publish(down)
		if ctx.Err() != nil {
			return
		}
		if last.conn != nil {
			n.store.log.Warn("lost a Redis node", "node", n.addr, "error", err)
		}
		if last.conn != nil || n.listed.Load() != nil {
			n.store.doubtTopology()
		}
		if last.conn == nil && !sleepFor(ctx, heartbeatEvery/2) {
			return
		}
	}
}

func (n *redisNode) publish(health *nodeHealth) {
	if n.health.Swap(health).at.IsZero() {
		close(n.tried)
	}
}

// stayConnected serves from one connection until that fails. Heartbeats queue
// behind the reads, and a late one breaks the connection: that is what bounds
// every read, without a timer for each.
func (n *redisNode) stayConnected(ctx context.Context) error {
	s := n.store
	conn, err := s.connect(ctx, n.addr, true)
	if err != nil {
		return err
	}
	defer conn.drop()
	defer context.AfterFunc(ctx, func() { _ = conn.socket.Close() })()
	if err := n.greet(ctx, conn); err != nil {
		return err
	}
	tick := time.NewTicker(min(heartbeatEvery, s.options.Timeout/10+time.Millisecond))
	defer tick.Stop()
	for {
		health, err := n.heartbeat(conn)
		if err != nil {
			return err
		}
		if last := n.health.Load(); last.conn == nil && !last.downSince.IsZero() {
			s.log.Info("a Redis node is back", "node", n.addr)
		}
		n.publish(health)
		select {
		case <-tick.C:
		case <-conn.socket.closed:
			return errConnLost
		}
	}
}

func (n *redisNode) greet(ctx context.Context, conn *redisConn) error {
	s := n.store
	if s.Embedded() {
		return nil
	}
	info, err := parseInfo(conn.exchange(s.patience(), conn.B().Info().Build())[0])
	if err != nil {
		return err
	}
	if info["loading"] == "1" {
		return errLoading
	}
	conn.runID = info["run_id"]
	if err := checkServer(n.addr, info); err != nil && s.commands.Load() != nil {
		s.log.Error("a Redis node is not fit to hold the data", "error", err)
	}
	if !n.health.Load().downSince.IsZero() {
		// It may have been replaced while it was away, and not know yet.
		s.refreshTopology(ctx)
	}
	return nil
}

func (n *redisNode) heartbeat(conn *redisConn) (*nodeHealth, error) {
	s, b := n.store, conn.B()
	health := &nodeHealth{conn: conn}
	if s.Embedded() {
		err := conn.exchange(s.patience(), b.Ping().Build())[0].Error()
		health.at, health.isPrimary = time.Now(), true
		return health, err
	}

	cmds := []rueidis.Completed{b.Time().Build(), b.Info().Section("replication").Build()}
	if s.options.ReplicaReads {
		// Only a known replica may answer for a primary. A primary that was
		// demoted a moment ago must redirect the reads that need to be fresh.
		listed := n.listed.Load()
		if health.servesCopies = listed != nil && !listed.isPrimary; health.servesCopies {
			cmds = append(cmds, b.Readonly().Build())
		} else {
			cmds = append(cmds, b.Readwrite().Build())
		}
	}
	results := conn.exchange(s.patience(), cmds...)
	health.at = time.Now()
	clock, err := results[0].AsIntSlice()
	if err != nil {
		return nil, err
	}
	health.clock = time.Unix(clock[0], clock[1]*1000)
	if health.replication, err = parseReplication(results[1]); err != nil {
		return nil, err
	}
	if !health.isPrimary && !s.topology.clustered.Load() {
		// Dialling again finds the new primary behind a managed service's name.
		return nil, errors.New("it has become a replica")
	}
	return health, nil
}
