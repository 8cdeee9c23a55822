package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"tagwell/loadtest/cluster"
	"tagwell/loadtest/process"
)

// rig is the system under test: two gateways, a cluster, and two products.
type rig struct {
	settings
	dir    string
	random *mathrand.Rand

	redis    *cluster.Cluster
	newShard *cluster.Node // the fourth primary, once added
	gateways []*process.Gateway
	solo     *product // one partition
	wide     *product // many

	standing      map[link]bool // the links that the last round left
	probes        int
	slowestResume time.Duration
}

type product struct{ id, key string }

func (r *rig) products() []*product { return []*product{r.solo, r.wide} }

func (r *rig) start(ctx context.Context) (err error) {
	r.redis, err = cluster.Start(ctx, cluster.Options{
		Dir: r.dir, Server: r.server, Primaries: 3, Replicas: 1, Proxied: true,
		Settings: []string{
			fmt.Sprint("cluster-node-timeout ", r.nodeTimeout.Milliseconds()),
			"cluster-allow-replica-migration no", // a primary that loses its last slot stays one
			"appendfsync no",                     // processes die here, not machines
		},
	})
	if err != nil {
		return err
	}
	operator := rand.Text() + rand.Text()
	for i := range 2 {
		dir := filepath.Join(r.dir, "gateway-"+strconv.Itoa(i))
		gateway, err := process.StartGateway(ctx, r.binary, dir, "--redis", r.redis.URL(), "--operator-token", operator)
		if err != nil {
			return err
		}
		r.gateways = append(r.gateways, gateway)
	}
	if r.solo, err = createProduct(ctx, r.gateways[0].URL, operator, "solo", 1); err != nil {
		return err
	}
	r.wide, err = createProduct(ctx, r.gateways[0].URL, operator, "wide", 12)
	return err
}

func (r *rig) stop() {
	for _, gateway := range r.gateways {
		gateway.Kill()
	}
	if r.redis != nil {
		r.redis.Stop()
	}
}

// playRound injects one fault under load, lets the system heal, and checks it.
func (r *rig) playRound(ctx context.Context, f fault) (tally, string, error) {
	load := startLoad(ctx, r)
	pause(ctx, 300*time.Millisecond)
	note, err := f.inject(r, ctx, load)
	pause(ctx, 200*time.Millisecond)
	if err := errors.Join(err, load.stop(), ctx.Err()); err != nil {
		return tally{}, "", err
	}
	counts := load.tally()
	switch {
	case counts.acknowledged == 0:
		return counts, "", errors.New("no write was acknowledged, so the round shows nothing")
	case f.readsGoOn && counts.failedReads > 0:
		return counts, "", fmt.Errorf("%d reads failed, the last with: %w", counts.failedReads, load.lastReadError)
	case f.writesGoOn && counts.failedWrites > 0:
		return counts, "", fmt.Errorf("%d writes failed, the last with: %w", counts.failedWrites, load.lastWriteError)
	}
	if err := r.heal(ctx); err != nil {
		return counts, "", err
	}
	if err := r.compare(ctx, load.history); err != nil {
		return counts, "", err
	}
	return counts, note, r.verify(ctx)
}

func (r *rig) heal(ctx context.Context) error {
	if err := r.redis.AwaitHealthy(ctx); err != nil {
		return err
	}
	return r.awaitWrites(ctx)
}

// awaitWrites returns once each gateway has written to every shard: a new item
// with so many tags reaches all partitions.
func (r *rig) awaitWrites(ctx context.Context) error {
	var tags []string
	for i := range 48 {
		tags = append(tags, "probe-"+strconv.Itoa(i))
	}
	for _, gateway := range r.gateways {
		for _, p := range r.products() {
			err := process.Poll(ctx, func() error {
				r.probes++
				return p.change(ctx, gateway.URL, "addTags", "probe-"+strconv.Itoa(r.probes), tags)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

var errUnclean = errors.New("tagwell verify is not clean")

// verify runs the program's own check on both products.
func (r *rig) verify(ctx context.Context, flags ...string) error {
	for _, p := range r.products() {
		cmd := process.Tagwell(r.binary, append([]string{"verify", "--url", r.gateways[0].URL, "--key", p.key}, flags...)...)
		output, err := cmd.CombinedOutput()
		if _, exited := errors.AsType[*exec.ExitError](err); exited && ctx.Err() == nil {
			return fmt.Errorf("%w for %s:\n%s", errUnclean, p.id, output)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
