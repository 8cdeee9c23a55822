package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"tagwell/loadtest/load"
	"tagwell/loadtest/rig"
	"tagwell/suggest"
	"tagwell/transfer/wire"
)

func searchesCommand() *cobra.Command {
	cmd, b := scenario("searches", "Whether counting keeps up with a gateway that records searches flat out, and how soon changes are suggested",
		func(ctx context.Context, b *bench) error { return b.searches(ctx) })
	b.addCaseFlag(cmd, "popular, distinct, embedded or fresh")
	cmd.Flags().DurationVar(&b.duration, "duration", 10*time.Second, "how long searches are sent in each case")
	cmd.Flags().IntVar(&b.connections, "connections", 1000, "connections that send searches")
	cmd.Flags().IntVar(&b.rounds, "rounds", 10, "changes of each kind whose delay is measured")
	return cmd
}

// searchMixes number the next search. Where all are distinct, the aggregator
// can add up nothing, and writes a record for each.
var searchMixes = []struct {
	name string
	next func(*rand.Rand) uint64
}{
	{"popular", func(rng *rand.Rand) uint64 { return rand.NewZipf(rng, 1.1, 1, 1_000_000).Uint64() }},
	{"distinct", (*rand.Rand).Uint64},
}

var searchStores = []struct {
	name string
	layout
}{
	{"one Redis", layout{primaries: 1, partitions: 1}},
	{"3 primaries, 12 partitions", layout{primaries: 3, partitions: 12}},
	{"embedded", layout{partitions: 1}},
}

func (b *bench) searches(ctx context.Context) error {
	if b.rounds < 1 || b.connections < 1 {
		return fmt.Errorf("--rounds and --connections must be at least 1")
	}
	started := false
	for _, store := range searchStores {
		for _, mix := range searchMixes {
			name := store.name + ", " + mix.name
			if !b.only.MatchString(name) {
				continue
			}
			if !started {
				started = true
				table(fmt.Sprintf("Searches recorded flat out for %s, each counted once", b.duration),
					"Case", "Accepted/s", "Distinct searches", "Longest backlog", "Longest lag s, at most 1")
			}
			if err := b.keepUp(ctx, name, store.layout, mix.next); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	if b.only.MatchString("fresh") {
		return b.freshness(ctx)
	}
	return nil
}

// keepUp watches the aggregator under load. One that is slower than the gateway
// lags further every second.
func (b *bench) keepUp(ctx context.Context, name string, l layout, next func(*rand.Rand) uint64) error {
	d, err := b.deploy(ctx, l)
	if err != nil {
		return err
	}
	defer func() {
		if d.Kill(); d.redis != nil {
			d.redis.Stop()
		}
	}()
	// A product that is being typed in also has its index rebuilt.
	if _, err := suggestedQueries(ctx, d.product, ""); err != nil {
		return err
	}

	var sent load.Result
	var backlog, lag float64
	group, running := errgroup.WithContext(ctx)
	loading, loaded := context.WithCancel(running)
	group.Go(func() error {
		defer loaded()
		return runInto(running, &sent, load.Plan{URLs: []string{d.URL}, Connections: b.connections, Duration: b.duration,
			Source: func(rng *rand.Rand, r *load.Request) {
				r.Method, r.Path, r.Key = http.MethodPost, "/api/v1/queries", d.product.Key
				r.Body = fmt.Appendf(r.Body, `{"query":"search %x","user":"u%d"}`, next(rng), rng.IntN(10_000_000))
			}})
	})
	group.Go(func() error {
		for loading.Err() == nil {
			seen, err := d.Gauges(running, "tagwell_aggregator_backlog", "tagwell_aggregator_lag_seconds")
			if err != nil {
				return err
			}
			backlog, lag = max(backlog, seen[0]), max(lag, seen[1])
			time.Sleep(100 * time.Millisecond)
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}

	counts, err := searchCounts(ctx, d.product)
	if err != nil {
		return err
	}
	var total int64
	for _, count := range counts {
		total += count
	}
	if total != int64(sent.Accepted()) {
		return fmt.Errorf("%d searches were accepted, and %d counted", sent.Accepted(), total)
	}
	row(name, whole(sent.PerSecond()), whole(len(counts)), whole(backlog), judged(fmt.Sprintf("%.2f", lag), lag <= 1))
	return nil
}

func searchCounts(ctx context.Context, p rig.Product) (map[string]int64, error) {
	counts := map[string]int64{}
	return counts, p.Export(ctx, false, func(_ []byte, r *wire.Record) error {
		if r.Kind != wire.History {
			return nil
		}
		var search suggest.Search
		err := json.Unmarshal([]byte(r.Search), &search)
		counts[search.Text] = 0 // an export may hold a search twice
		for _, hour := range search.Hours {
			counts[search.Text] += hour.Count
		}
		return err
	})
}
