package cluster

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tagwell/loadtest/process"
)

// Shard is a primary with slots, and the replicas that are not known to have failed.
type Shard struct {
	Primary  *Node
	Replicas []*Node
	Ranges   [][2]int // first and last slot
}

// Has reports whether the shard serves slot.
func (s Shard) Has(slot int) bool {
	return slices.ContainsFunc(s.Ranges, func(r [2]int) bool { return r[0] <= slot && slot <= r[1] })
}

// Shards returns the cluster as one node sees it, in the order of the slots.
func (c *Cluster) Shards(ctx context.Context, seenBy *Node) ([]Shard, error) {
	entries, err := seenBy.Do(ctx, "CLUSTER", "SLOTS").ToArray()
	var shards []Shard
	for _, entry := range entries {
		fields, _ := entry.ToArray()
		first, _ := fields[0].AsInt64()
		last, _ := fields[1].AsInt64()
		var members []*Node
		for _, member := range fields[2:] {
			parts, _ := member.ToArray()
			port, _ := parts[1].AsInt64()
			at := slices.IndexFunc(c.Nodes, func(n *Node) bool { return n.Addr == process.Loopback(int(port)) })
			if at < 0 {
				return nil, fmt.Errorf("no node announces port %d", port)
			}
			members = append(members, c.Nodes[at])
		}
		at := slices.IndexFunc(shards, func(s Shard) bool { return s.Primary == members[0] })
		if at < 0 {
			at, shards = len(shards), append(shards, Shard{Primary: members[0], Replicas: members[1:]})
		}
		shards[at].Ranges = append(shards[at].Ranges, [2]int{int(first), int(last)})
	}
	return shards, err
}

// ShardOf returns the shard that serves key, as one node sees it.
func (c *Cluster) ShardOf(ctx context.Context, seenBy *Node, key string) (Shard, error) {
	slot, err := seenBy.Slot(ctx, key)
	if err != nil {
		return Shard{}, err
	}
	shards, err := c.Shards(ctx, seenBy)
	if err != nil {
		return Shard{}, err
	}
	for _, shard := range shards {
		if shard.Has(slot) {
			return shard, nil
		}
	}
	return Shard{}, fmt.Errorf("no shard serves slot %d", slot)
}

// Slot returns the slot of key.
func (n *Node) Slot(ctx context.Context, key string) (int, error) {
	slot, err := n.Do(ctx, "CLUSTER", "KEYSLOT", key).AsInt64()
	return int(slot), err
}

// AwaitHealthy waits until every replica is in step and all nodes agree on the shards.
func (c *Cluster) AwaitHealthy(ctx context.Context) error {
	return process.Poll(ctx, func() error {
		var agreed string
		for _, node := range c.Nodes {
			view, err := c.health(ctx, node)
			if err != nil {
				return fmt.Errorf("%s: %w", node.Addr, err)
			}
			if agreed != "" && view != agreed {
				return fmt.Errorf("the nodes disagree: %s, or %s", agreed, view)
			}
			agreed = view
		}
		return nil
	})
}

// health returns a healthy node's view of the slots.
func (c *Cluster) health(ctx context.Context, node *Node) (string, error) {
	state, err := node.Do(ctx, "INFO", "replication").ToString()
	if err != nil {
		return "", err
	}
	online := strings.Count(state, "state=online")
	if !strings.Contains(state, "master_link_status:up") && (online < c.options.Replicas || !strings.Contains(state, "role:master")) {
		return "", fmt.Errorf("replication is not in step:\n%s", state)
	}
	if c.options.Primaries == 0 {
		return "", nil
	}
	members, _ := node.Do(ctx, "CLUSTER", "NODES").ToString()
	if strings.Count(members, " connected") != len(c.Nodes) || strings.Contains(members, "fail") ||
		strings.Contains(members, "handshake") || node.Info(ctx, "cluster_state") != "ok" {
		return "", fmt.Errorf("the cluster is not whole:\n%s", members)
	}
	shards, err := c.Shards(ctx, node)
	view, slots := "", 0
	for _, shard := range shards {
		if len(shard.Replicas) < c.options.Replicas {
			return "", fmt.Errorf("%s lacks a replica", shard.Primary.Addr)
		}
		view += fmt.Sprint(shard.Primary.Addr, shard.Ranges)
		for _, r := range shard.Ranges {
			slots += r[1] - r[0] + 1
		}
	}
	if err == nil && slots != slotCount {
		err = fmt.Errorf("%d slots are served", slots)
	}
	return view, err
}

// MoveSlot moves a slot the classic way, as redis-cli does, so many keys at a
// time. It calls between, if that is not nil, before each batch and after the last.
func (c *Cluster) MoveSlot(ctx context.Context, slot int, from, to *Node, batch int, between func()) error {
	number, toID := strconv.Itoa(slot), to.ID(ctx)
	if err := to.Do(ctx, "CLUSTER", "SETSLOT", number, "IMPORTING", from.ID(ctx)).Error(); err != nil {
		return err
	}
	if err := from.Do(ctx, "CLUSTER", "SETSLOT", number, "MIGRATING", toID).Error(); err != nil {
		return err
	}
	for {
		if between != nil {
			between()
		}
		keys, err := from.Do(ctx, "CLUSTER", "GETKEYSINSLOT", number, strconv.Itoa(batch)).AsStrSlice()
		if err != nil {
			return err
		}
		if len(keys) == 0 {
			break
		}
		migrate := []string{"MIGRATE", "127.0.0.1", strconv.Itoa(to.Port), "", "0", "20000", "KEYS"}
		if err := from.Do(ctx, append(migrate, keys...)...).Error(); err != nil {
			return err
		}
	}
	if err := to.Do(ctx, "CLUSTER", "SETSLOT", number, "NODE", toID).Error(); err != nil {
		return err
	}
	return from.Do(ctx, "CLUSTER", "SETSLOT", number, "NODE", toID).Error()
}

// MoveSlotAtomically moves a slot with Valkey 9's CLUSTER MIGRATESLOTS.
func (c *Cluster) MoveSlotAtomically(ctx context.Context, slot int, from, to *Node) error {
	number := strconv.Itoa(slot)
	if err := from.Do(ctx, "CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", number, number, "NODE", to.ID(ctx)).Error(); err != nil {
		return err
	}
	return process.Poll(ctx, func() error {
		shards, err := c.Shards(ctx, from)
		if err == nil && !slices.ContainsFunc(shards, func(s Shard) bool { return s.Primary == to && s.Has(slot) }) {
			err = fmt.Errorf("slot %d has not reached %s", slot, to.Addr)
		}
		return err
	})
}
