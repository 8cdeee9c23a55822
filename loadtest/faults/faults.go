package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tagwell/loadtest/cluster"
	"tagwell/loadtest/process"
)

// fault breaks something under load, and mends it again. inject fails if the
// fault did not bite, and returns a note on what it did.
type fault struct {
	name                  string
	inject                func(*rig, context.Context, *load) (string, error)
	readsGoOn, writesGoOn bool
}

const atomicMove = "atomic-move"

var faults = []fault{
	{name: "gateway-kill", inject: (*rig).killGateway},
	{name: "primary-kill", inject: (*rig).killPrimary},
	{name: "primary-freeze", inject: (*rig).freezePrimary},
	{name: "primary-stall", inject: (*rig).stallPrimary},
	{name: "replica-kill", inject: (*rig).killReplica, readsGoOn: true},
	{name: "lost-reply", inject: (*rig).loseReplies, readsGoOn: true},
	{name: "script-flush", inject: (*rig).flushScripts, readsGoOn: true, writesGoOn: true},
	{name: "out-of-memory", inject: (*rig).exhaustMemory, readsGoOn: true},
	{name: "classic-move", inject: (*rig).moveSlotsClassically, readsGoOn: true},
	{name: atomicMove, inject: (*rig).moveSlotsAtomically, readsGoOn: true},
}

func faultNames() (names []string) {
	for _, f := range faults {
		names = append(names, f.name)
	}
	return names
}

// busyShards returns the shards that hold links of the partitioned product.
func (r *rig) busyShards(ctx context.Context) ([]cluster.Shard, error) {
	shards, err := r.redis.Shards(ctx, r.redis.Nodes[0])
	shards = slices.DeleteFunc(shards, func(s cluster.Shard) bool { return len(countKeys(ctx, s.Primary, r.wide.id+":*")) == 0 })
	if err == nil && len(shards) == 0 {
		err = errors.New("no shard holds any links")
	}
	return shards, err
}

// countKeys returns, for each partition on a node that matches, its key of tag counts.
func countKeys(ctx context.Context, node *cluster.Node, partitions string) []string {
	keys, _ := node.Do(ctx, "KEYS", "{"+partitions+"}ct").AsStrSlice()
	slices.Sort(keys)
	return keys
}

// victim returns a shard in use; every other time, that of the unpartitioned product.
func (r *rig) victim(ctx context.Context) (cluster.Shard, error) {
	if r.random.IntN(2) == 0 {
		return r.redis.ShardOf(ctx, r.redis.Nodes[0], "{"+r.solo.id+"}")
	}
	shards, err := r.busyShards(ctx)
	if err != nil {
		return cluster.Shard{}, err
	}
	return pick(r.random, shards), nil
}

// killGateway stalls one primary's scripts, so that requests stand between
// their item's write and their tag's, and kills a gateway there.
func (r *rig) killGateway(ctx context.Context, l *load) (string, error) {
	for range 30 {
		shards, err := r.busyShards(ctx)
		if err != nil {
			return "", err
		}
		at := r.random.IntN(len(r.gateways))
		hold := pick(r.random, shards).Primary.Proxy.HoldScripts()
		pause(ctx, 150*time.Millisecond)
		r.gateways[at].Kill()
		pause(ctx, 30*time.Millisecond)
		halfDone, err := r.countHalfDone(ctx, r.gateways[1-at].URL, l.takeUnanswered())
		hold.Release(false)
		if err := errors.Join(err, r.gateways[at].Restart(ctx)); err != nil {
			return "", err
		}
		if halfDone > 0 {
			return fmt.Sprintf("killed with %d links between their two writes", halfDone), nil
		}
		pause(ctx, lingering)
	}
	return "", errors.New("no gateway was caught between the two writes")
}

func (r *rig) countHalfDone(ctx context.Context, url string, links []link) (count int, err error) {
	for _, l := range links {
		if l.product != r.wide.id {
			continue
		}
		byItem, itemErr := r.wide.linksOfItems(ctx, url, []string{l.item})
		list, tagErr := r.wide.listOfTag(ctx, url, l.tag)
		if err := errors.Join(itemErr, tagErr); err != nil {
			return 0, err
		}
		if byItem[l] != slices.Contains(list.items, l.item) {
			count++
		}
	}
	return count, nil
}

// killPrimary first cuts off replication. On loopback the replica would
// otherwise have every write, whether or not anybody waited for it.
func (r *rig) killPrimary(ctx context.Context, _ *load) (string, error) {
	shard, err := r.victim(ctx)
	if err != nil {
		return "", err
	}
	hold := shard.Primary.Proxy.HoldReplication()
	pause(ctx, 300*time.Millisecond)
	shard.Primary.Kill()
	hold.Release(false)
	note, err := r.awaitFailover(ctx, shard)
	return note, errors.Join(err, shard.Primary.Restart(ctx))
}

func (r *rig) freezePrimary(ctx context.Context, _ *load) (string, error) {
	shard, err := r.victim(ctx)
	if err != nil {
		return "", err
	}
	shard.Primary.Freeze()
	defer shard.Primary.Thaw()
	return r.awaitFailover(ctx, shard)
}

// awaitFailover measures from the replica's promotion until every gateway writes again.
func (r *rig) awaitFailover(ctx context.Context, shard cluster.Shard) (string, error) {
	promoted := time.Now()
	err := process.Poll(ctx, func() error {
		asked := time.Now()
		if shard.Replicas[0].Info(ctx, "role") == "master" {
			return nil
		}
		promoted = asked
		return errors.New("the replica has not taken over")
	})
	if err == nil {
		err = r.awaitWrites(ctx)
	}
	took := time.Since(promoted)
	if r.slowestResume = max(r.slowestResume, took); err == nil && took > 3*time.Second {
		err = fmt.Errorf("writes resumed %s after the failover, not within 3 s", took)
	}
	return fmt.Sprintf("writes resumed %d ms after the failover", took.Milliseconds()), err
}

// stallPrimary thaws a primary before, during or just after its replica's election.
func (r *rig) stallPrimary(ctx context.Context, _ *load) (string, error) {
	shard, err := r.victim(ctx)
	if err != nil {
		return "", err
	}
	stall := r.nodeTimeout/2 + time.Duration(r.random.Int64N(int64(r.nodeTimeout+time.Second)))
	shard.Primary.Freeze()
	pause(ctx, stall)
	shard.Primary.Thaw()
	return fmt.Sprintf("stopped for %d ms", stall.Milliseconds()), r.heal(ctx)
}

func (r *rig) killReplica(ctx context.Context, _ *load) (string, error) {
	shard, err := r.victim(ctx)
	if err != nil {
		return "", err
	}
	shard.Replicas[0].Kill()
	err = r.awaitWrites(ctx)
	return "writes went on without it", errors.Join(err, shard.Replicas[0].Restart(ctx), r.redis.AwaitHealthy(ctx))
}

func (r *rig) loseReplies(ctx context.Context, l *load) (string, error) {
	for lost := 1; lost <= 100; lost++ {
		shard, err := r.victim(ctx)
		if err != nil {
			return "", err
		}
		select {
		case <-shard.Primary.Proxy.LoseReply():
		case <-time.After(20 * time.Second):
			return "", errors.New("no script came whose reply could be lost")
		}
		pause(ctx, 100*time.Millisecond)
		if lost >= 4 && l.tally().failedWrites > 0 {
			return fmt.Sprintf("%d replies lost", lost), nil
		}
	}
	return "", errors.New("no lost reply failed a write")
}

func (r *rig) flushScripts(ctx context.Context, _ *load) (string, error) {
	const times = 10
	for range times {
		for _, node := range r.redis.Nodes {
			if err := node.Do(ctx, "SCRIPT", "FLUSH").Error(); err != nil {
				return "", err
			}
		}
		pause(ctx, 50*time.Millisecond)
	}
	return fmt.Sprintf("flushed %d times on every node", times), nil
}

func (r *rig) exhaustMemory(ctx context.Context, l *load) (string, error) {
	shard, err := r.victim(ctx)
	if err != nil {
		return "", err
	}
	if err := shard.Primary.Do(ctx, "CONFIG", "SET", "maxmemory", "1").Error(); err != nil {
		return "", err
	}
	err = process.Poll(ctx, func() error {
		if last := l.writeError(); last == nil || !strings.Contains(last.Error(), "full") {
			return errors.New("no write was refused as full")
		}
		return nil
	})
	pause(ctx, 500*time.Millisecond)
	return "writes were refused as full", errors.Join(err, shard.Primary.Do(ctx, "CONFIG", "SET", "maxmemory", "0").Error())
}
