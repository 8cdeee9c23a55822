package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tagwell/loadtest/cluster"
)

func (r *rig) moveSlotsClassically(ctx context.Context, _ *load) (string, error) {
	return r.moveSlots(ctx, func(slot int, from, to *cluster.Node) error {
		// Slowly, so that many requests meet a slot that is on two nodes.
		return r.redis.MoveSlot(ctx, slot, from, to, 25, func() { pause(ctx, 10*time.Millisecond) })
	})
}

func (r *rig) moveSlotsAtomically(ctx context.Context, _ *load) (string, error) {
	return r.moveSlots(ctx, func(slot int, from, to *cluster.Node) error {
		return r.redis.MoveSlotAtomically(ctx, slot, from, to)
	})
}

// moveSlots moves the unpartitioned product and two partitions of the other,
// the first time to a new, fourth primary.
func (r *rig) moveSlots(ctx context.Context, move func(slot int, from, to *cluster.Node) error) (string, error) {
	shards, err := r.redis.Shards(ctx, r.redis.Nodes[0])
	if err != nil {
		return "", err
	}
	to, note := pick(r.random, shards).Primary, "%d slots moved"
	if r.newShard == nil {
		if r.newShard, err = r.redis.AddShard(ctx); err != nil {
			return "", err
		}
		to, note = r.newShard, "a fourth primary added, and %d slots moved to it"
	}
	var partitions []string
	for _, shard := range shards {
		if shard.Primary != to {
			partitions = append(partitions, countKeys(ctx, shard.Primary, r.wide.id+":*")...)
		}
	}
	r.random.Shuffle(len(partitions), func(i, j int) { partitions[i], partitions[j] = partitions[j], partitions[i] })

	moved := 0
	for _, key := range append(partitions[:min(2, len(partitions))], "{"+r.solo.id+"}") {
		slot, err := to.Slot(ctx, key)
		if err != nil {
			return "", err
		}
		from := shards[slices.IndexFunc(shards, func(s cluster.Shard) bool { return s.Has(slot) })].Primary
		if from == to {
			continue
		}
		if err := move(slot, from, to); err != nil {
			return "", fmt.Errorf("moving slot %d from %s to %s: %w", slot, from.Addr, to.Addr, err)
		}
		moved++
	}
	return fmt.Sprintf(note, moved), nil
}
