package storage

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
)

const (
	refreshEvery    = time.Second
	refreshAtMost   = 100 * time.Millisecond
	forgetNodeAfter = time.Minute
)

// topology says which node serves each slot. A single node serves them all.
type topology struct {
	clustered atomic.Bool
	owners    [slotCount]atomic.Pointer[redisNode]
	doubted   chan struct{} // asks Run for an early refresh

	mu    sync.Mutex
	nodes map[string]*redisNode
	epoch int64 // of the view in use
}

// nodeListing is a node's place in the cluster's own view. It is immutable.
type nodeListing struct {
	at        time.Time
	isPrimary bool
	replicas  []*redisNode // without those that the cluster has failed
}

// clusterView is one node's answer to CLUSTER SLOTS.
type clusterView struct {
	at     time.Time
	epoch  int64
	ranges []slotRange
}

type slotRange struct {
	first, last int64
	addrs       []string // the primary, then its replicas
}

// nodeAt returns the node with that address, and starts it if it is new.
func (s *Store) nodeAt(addr string) *redisNode {
	s.topology.mu.Lock()
	defer s.topology.mu.Unlock()
	return s.nodeAtLocked(addr)
}

func (s *Store) nodeAtLocked(addr string) *redisNode {
	node := s.topology.nodes[addr]
	if node == nil {
		node = s.startNode(addr)
		s.topology.nodes[addr] = node
	}
	node.wantedAt = time.Now()
	return node
}

func (s *Store) knownNodes() []*redisNode {
	s.topology.mu.Lock()
	defer s.topology.mu.Unlock()
	return slices.Collect(maps.Values(s.topology.nodes))
}

func (s *Store) primaries() []*redisNode {
	return slices.DeleteFunc(s.knownNodes(), func(n *redisNode) bool {
		listed := n.listed.Load()
		return listed == nil || !listed.isPrimary
	})
}

func (s *Store) ownerOf(slot int) (*redisNode, error) {
	if node := s.topology.owners[slot].Load(); node != nil {
		return node, nil
	}
	s.doubtTopology()
	return nil, errNoOwner
}

// noteMoved follows a MOVED reply from a node, if err is one.
func (s *Store) noteMoved(from *redisNode, slot int, err error) {
	if refusal, ok := errors.AsType[*rueidis.RedisError](err); ok {
		if addr, moved := refusal.IsMoved(); moved {
			s.topology.owners[slot].Store(s.nodeAt(from.resolve(addr)))
			s.doubtTopology()
		}
	}
}

// askedTo returns where an ASK reply from a node points, or nil if err is none.
func (s *Store) askedTo(from *redisNode, err error) *redisNode {
	if refusal, ok := errors.AsType[*rueidis.RedisError](err); ok {
		if addr, asked := refusal.IsAsk(); asked {
			return s.nodeAt(from.resolve(addr))
		}
	}
	return nil
}

// resolve completes an address that n gave: no host means n's own.
func (n *redisNode) resolve(addr string) string {
	if host, port, _ := net.SplitHostPort(addr); host == "" {
		host, _, _ = net.SplitHostPort(n.addr)
		return net.JoinHostPort(host, port)
	}
	return addr
}

func (s *Store) doubtTopology() {
	select {
	case s.topology.doubted <- struct{}{}:
	default:
	}
}

// awaitDoubt waits until the next refresh is due. It reports false at the end.
func (s *Store) awaitDoubt(ctx context.Context) bool {
	if !sleepFor(ctx, refreshAtMost) {
		return false
	}
	wait := refreshEvery
	if !s.formatKnown.Load() || slices.ContainsFunc(s.primaries(), func(n *redisNode) bool { return n.health.Load().conn == nil }) {
		wait = refreshAtMost
	}
	select {
	case <-time.After(wait):
	case <-s.topology.doubted:
	case <-ctx.Done():
		return false
	case <-s.life.Done():
		return false
	}
	return true
}

// refreshTopology asks nodes in random order until one knows as much as we do.
// If none does, the cluster was built anew, and the best answer stands.
func (s *Store) refreshTopology(ctx context.Context) {
	if !s.topology.clustered.Load() {
		return
	}
	s.topology.mu.Lock()
	known := s.topology.epoch
	s.topology.mu.Unlock()

	nodes := s.knownNodes()
	rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	var best clusterView
	for _, node := range nodes {
		conn, err := node.reader()
		if err != nil {
			continue
		}
		view, err := s.fetchView(ctx, node, conn)
		if err == nil && len(view.ranges) > 0 && view.epoch >= best.epoch {
			if best = view; view.epoch >= known {
				break
			}
		}
	}
	s.topology.mu.Lock()
	defer s.topology.mu.Unlock()
	if len(best.ranges) > 0 && (best.epoch >= s.topology.epoch || known == s.topology.epoch) {
		s.adoptLocked(best)
	}
}

func (s *Store) fetchView(ctx context.Context, from *redisNode, conn *redisConn) (clusterView, error) {
	ctx, cancel := context.WithTimeout(ctx, s.patience())
	defer cancel()
	view := clusterView{at: time.Now()}
	results := conn.DoMulti(ctx, conn.B().ClusterInfo().Build(), conn.B().ClusterSlots().Build())
	info, infoErr := parseInfo(results[0])
	entries, err := results[1].ToArray()
	if err := cmp.Or(infoErr, err); err != nil {
		return view, err
	}
	view.epoch, _ = strconv.ParseInt(info["cluster_current_epoch"], 10, 64)
	for _, entry := range entries {
		fields, _ := entry.ToArray()
		if len(fields) < 3 {
			continue
		}
		var r slotRange
		r.first, _ = fields[0].AsInt64()
		r.last, _ = fields[1].AsInt64()
		for _, member := range fields[2:] {
			if parts, _ := member.ToArray(); len(parts) >= 2 {
				host, _ := parts[0].ToString()
				port, _ := parts[1].AsInt64()
				r.addrs = append(r.addrs, from.resolve(net.JoinHostPort(host, strconv.FormatInt(port, 10))))
			}
		}
		if len(r.addrs) > 0 && r.first >= 0 && r.last < slotCount {
			view.ranges = append(view.ranges, r)
		}
	}
	return view, nil
}

// adoptLocked routes by view. A slot that view lacks keeps its last owner, who
// will redirect.
func (s *Store) adoptLocked(view clusterView) {
	t := &s.topology
	t.epoch = view.epoch
	listings := map[*redisNode]*nodeListing{}
	for _, r := range view.ranges {
		primary := s.nodeAtLocked(r.addrs[0])
		listing := &nodeListing{at: view.at, isPrimary: true}
		for _, addr := range r.addrs[1:] {
			replica := s.nodeAtLocked(addr)
			listing.replicas = append(listing.replicas, replica)
			listings[replica] = &nodeListing{at: view.at}
		}
		listings[primary] = listing
		for slot := r.first; slot <= r.last; slot++ {
			if t.owners[slot].Load() != primary {
				t.owners[slot].Store(primary)
			}
		}
	}
	for addr, node := range t.nodes {
		node.listed.Store(listings[node])
		if time.Since(node.wantedAt) > forgetNodeAfter && !slices.Contains(s.endpoint.seeds, addr) {
			node.stop()
			delete(t.nodes, addr)
		}
	}
}
