package rig

import (
	"context"
	"fmt"
	"strconv"

	"tagwell/loadtest/cluster"
)

// Redis is a single node or a cluster, with no replicas.
type Redis struct{ *cluster.Cluster }

// Redis starts that many primaries; one runs outside cluster mode. The
// append-only file is synced every second. It is not rewritten, so that no
// rewrite falls into another server's run.
func (r *Rig) Redis(ctx context.Context, primaries int) (*Redis, error) {
	options := cluster.Options{Server: r.server, Dir: r.Path("redis"), Settings: []string{
		"appendonly yes", "appendfsync everysec", "auto-aof-rewrite-percentage 0", `save ""`, "maxmemory 0",
	}}
	if primaries > 1 {
		options.Primaries = primaries
	}
	started, err := cluster.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	r.stops = append(r.stops, started.Stop)
	return &Redis{started}, nil
}

func (r *Redis) pids() (pids []int) {
	for _, node := range r.Nodes {
		pids = append(pids, node.Pid())
	}
	return pids
}

// Memory returns the bytes that each primary has allocated, without the buffers
// of its clients and its append-only file.
func (r *Redis) Memory(ctx context.Context) ([]int64, error) {
	used := make([]int64, len(r.Nodes))
	for i, node := range r.Nodes {
		for field, sign := range map[string]int64{"used_memory": 1, "mem_clients_normal": -1, "mem_aof_buffer": -1} {
			bytes, err := strconv.ParseInt(node.Info(ctx, field), 10, 64)
			if err != nil {
				return nil, fmt.Errorf("reading %s from %s: %w", field, node.Addr, err)
			}
			used[i] += sign * bytes
		}
	}
	return used, nil
}

// GrowthDuring returns how many bytes of memory fn added, over all primaries.
func (r *Redis) GrowthDuring(ctx context.Context, fn func() error) (int64, error) {
	before, err := r.Memory(ctx)
	if err != nil {
		return 0, err
	}
	if err := fn(); err != nil {
		return 0, err
	}
	after, err := r.Memory(ctx)
	var growth int64
	for i := range after {
		growth += after[i] - before[i]
	}
	return growth, err
}
