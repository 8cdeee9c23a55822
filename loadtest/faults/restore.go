package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"tagwell/loadtest/cluster"
)

// backUpAndRestore follows docs/operations.md: it copies each shard under load,
// wipes every node, and restores the copies.
func (r *rig) backUpAndRestore(ctx context.Context) error {
	shards, err := r.redis.Shards(ctx, r.redis.Nodes[0])
	if err != nil {
		return err
	}
	load := startLoad(ctx, r)
	for _, shard := range shards {
		pause(ctx, 100*time.Millisecond) // so that the copies disagree
		port := strconv.Itoa(shard.Replicas[0].Port)
		if output, failure := exec.CommandContext(ctx, r.cli, "-h", "127.0.0.1", "-p", port, "--rdb", r.backupOf(shard.Primary)).CombinedOutput(); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s --rdb: %w\n%s", r.cli, failure, output))
		}
	}
	if err := errors.Join(err, load.stop()); err != nil {
		return err
	}

	r.stop()
	if err := r.restore(ctx, shards); err != nil {
		return err
	}
	if err := errors.Join(r.verify(ctx, "--repair"), r.verify(ctx)); err != nil {
		return err
	}
	// A backup promises what stood when it began. Later writes may or may not be in it.
	kept := newHistory(r.standing)
	for l, events := range load.history.events {
		for _, e := range events {
			if e.kind != readByItem {
				kept.note(l, event{failedWrite, e.present, e.began, e.ended})
			}
		}
	}
	if err := r.compare(ctx, kept); err != nil {
		return err
	}
	fmt.Printf("A backup taken under load restores %d links on wiped nodes, and is clean after verify --repair.\n", len(r.standing))
	return nil
}

func (r *rig) backupOf(primary *cluster.Node) string {
	return filepath.Join(r.dir, strconv.Itoa(primary.Port)+".rdb")
}

func (r *rig) restore(ctx context.Context, shards []cluster.Shard) error {
	var primaries, others []*cluster.Node
	for _, node := range r.redis.Nodes {
		err := errors.Join(os.RemoveAll(filepath.Join(node.Dir, "appendonlydir")), os.RemoveAll(filepath.Join(node.Dir, "dump.rdb")))
		if slices.ContainsFunc(shards, func(s cluster.Shard) bool { return s.Primary == node }) {
			primaries = append(primaries, node)
			err = errors.Join(err, os.Rename(r.backupOf(node), filepath.Join(node.Dir, "appendonly.aof")))
		} else {
			others = append(others, node)
		}
		if err != nil {
			return err
		}
	}
	for _, node := range append(primaries, others...) {
		if err := node.Restart(ctx); err != nil {
			return err
		}
	}
	if err := r.redis.AwaitHealthy(ctx); err != nil {
		return err
	}
	for _, gateway := range r.gateways {
		if err := errors.Join(os.RemoveAll(gateway.DataDir), gateway.Restart(ctx)); err != nil {
			return err
		}
	}
	return nil
}
