package main

import (
	"context"
	"math"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"tagwell/loadtest/dataset"
	"tagwell/loadtest/load"
)

func neighbourCommand() *cobra.Command {
	var quota int
	var rate float64
	cmd, b := scenario("neighbour", "One product offers ten times its quota to two gateways, beside a quiet one",
		func(ctx context.Context, b *bench) error { return b.neighbour(ctx, quota, rate) })
	b.addRunFlags(cmd, 4*time.Second, 3)
	cmd.Flags().IntVar(&quota, "quota", 500, "the noisy product's requests a second")
	cmd.Flags().Float64Var(&rate, "rate", 1000, "requests a second that the quiet product sends")
	return cmd
}

func (b *bench) neighbour(ctx context.Context, quota int, rate float64) error {
	set := dataset.New(dataset.Standard(20_000))
	d, err := b.deploy(ctx, layout{primaries: 1, partitions: 1})
	if err != nil {
		return err
	}
	if err := d.load(ctx, set); err != nil {
		return err
	}
	second, err := b.Gateway(ctx, d.redis)
	if err != nil {
		return err
	}
	noisy, err := d.Operator.NewProduct(ctx, "noisy", 1, quota)
	if err != nil {
		return err
	}
	if err := noisy.Load(ctx, set); err != nil {
		return err
	}

	calm := load.Plan{URLs: []string{d.URL, second.URL}, Connections: b.connections, Duration: b.duration, Rate: rate, Source: d.workload.itemTags}
	flood := calm
	flood.Rate, flood.Throttling, flood.Source = float64(10*quota), true, newWorkload(set, noisy.Key).itemTags
	// A rested bucket holds one second's tokens. That burst is allowed, so it is
	// spent before the quota is measured.
	burst := flood
	burst.Duration = time.Second
	var alone, beside, flooded load.Result
	for range b.rounds {
		if err := runInto(ctx, &alone, calm); err != nil {
			return err
		}
		if _, err := load.Run(ctx, burst); err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return runInto(ctx, &beside, calm) })
		group.Go(func() error { return runInto(ctx, &flooded, flood) })
		if err := group.Wait(); err != nil {
			return err
		}
	}

	share := flooded.PerSecond() / float64(quota)
	table("The noisy product", "Quota/s", "Offered/s", "Accepted/s", "Accepted / quota, within 10%")
	row(whole(quota), whole(float64(flooded.Accepted()+flooded.Throttled)/flooded.Elapsed.Seconds()),
		whole(flooded.PerSecond()), judged(times(share), math.Abs(share-1) <= 0.1))
	printDisturbance("The quiet product, with every reply correct", "beside the flood", alone, beside)
	return nil
}

func runInto(ctx context.Context, total *load.Result, plan load.Plan) error {
	result, err := load.Run(ctx, plan)
	total.Add(result)
	if err != nil {
		return err
	}
	return ctx.Err()
}

func printDisturbance(title, when string, quiet, disturbed load.Result) {
	table(title, "When", "Requests", "p50 ms", "p99 ms", "p99 / quiet, at most 2x")
	row("quiet", whole(quiet.Accepted()), millis(quiet.Percentile(50)), millis(quiet.Percentile(99)), "")
	row(when, whole(disturbed.Accepted()), millis(disturbed.Percentile(50)), millis(disturbed.Percentile(99)),
		atMost(disturbed.Percentile(99).Seconds()/quiet.Percentile(99).Seconds(), 2))
}
