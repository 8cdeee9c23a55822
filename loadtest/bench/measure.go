package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tagwell/loadtest/load"
	"tagwell/loadtest/rig"
)

// trial is one kind of request to one server, and what its runs measured.
type trial struct {
	name   string
	server rig.Server
	source load.Source
	// warmAfter is how many requests the server needs to reach its speed.
	warmAfter int

	load.Result
	own, total []float64 // CPU microseconds per request, for each round
}

// cpu is the CPU time of a request in the server and its database together.
func (t *trial) cpu() float64    { return median(t.total) }
func (t *trial) ownCPU() float64 { return median(t.own) }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// interleave warms the trials up, then runs them in turns at saturation, so
// that a slow spell of the machine falls on all alike.
func (b *bench) interleave(ctx context.Context, warmUp time.Duration, trials ...*trial) error {
	if b.rounds < 1 || b.connections < 1 {
		return fmt.Errorf("--rounds and --connections must be at least 1")
	}
	for _, t := range trials {
		for sent := 0; sent <= t.warmAfter; {
			result, err := b.saturate(ctx, t, warmUp)
			if err != nil {
				return err
			}
			sent += max(result.Accepted(), 1)
		}
	}
	for range b.rounds {
		for _, t := range trials {
			var result load.Result
			used, err := t.server.CPUDuring(func() (err error) {
				result, err = b.saturate(ctx, t, b.duration)
				return err
			})
			if err != nil {
				return err
			}
			each := 1e6 / float64(result.Accepted())
			t.own = append(t.own, used.Own.Seconds()*each)
			t.total = append(t.total, used.Total.Seconds()*each)
			t.Add(result)
		}
	}
	return nil
}

func (b *bench) saturate(ctx context.Context, t *trial, duration time.Duration) (load.Result, error) {
	result, err := load.Run(ctx, load.Plan{URLs: []string{t.server.URL}, Connections: b.connections, Duration: duration, Source: t.source})
	if err != nil {
		return result, fmt.Errorf("%s: %w", t.name, err)
	}
	return result, ctx.Err()
}
