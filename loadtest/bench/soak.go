package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"tagwell/loadtest/dataset"
	"tagwell/loadtest/load"
)

type soakOptions struct {
	products, links int
	rate            float64
	duration        time.Duration
}

func soakCommand() *cobra.Command {
	var o soakOptions
	cmd, _ := scenario("soak", "Many products at a steady rate, watching the gateway's memory and goroutines",
		func(ctx context.Context, b *bench) error { return b.soak(ctx, o) })
	cmd.Flags().IntVar(&o.products, "products", 50, "how many products; every fifth has four partitions")
	cmd.Flags().IntVar(&o.links, "links", 5000, "links in each product")
	cmd.Flags().Float64Var(&o.rate, "rate", 1000, "requests a second, over all products")
	cmd.Flags().DurationVar(&o.duration, "duration", 10*time.Minute, "how long to send them")
	return cmd
}

func (b *bench) soak(ctx context.Context, o soakOptions) error {
	redis, err := b.Redis(ctx, 3)
	if err != nil {
		return err
	}
	gateway, err := b.Gateway(ctx, redis)
	if err != nil {
		return err
	}
	log.Printf("loading %d products", o.products)
	set := dataset.New(dataset.Standard(o.links))
	var products []*workload
	for i := range o.products {
		partitions := 1
		if i%5 == 4 {
			partitions = 4
		}
		d := &deployment{}
		if d.product, err = gateway.Operator.NewProduct(ctx, "soak-"+strconv.Itoa(i), partitions, 10_000); err != nil {
			return err
		}
		if err := d.product.Load(ctx, set); err != nil {
			return err
		}
		d.workload = newWorkload(set, d.product.Key)
		if err := d.awaitSuggestions(ctx); err != nil {
			return err
		}
		products = append(products, d.workload)
	}

	const samples = 20
	plan := load.Plan{URLs: []string{gateway.URL}, Connections: 32, Duration: o.duration / samples, Rate: o.rate,
		Source: func(rng *rand.Rand, r *load.Request) { pick(rng, products).busyHour(rng, r) }}
	// The next collection's goal follows the live heap, without its sawtooth.
	gauges := []string{"process_resident_memory_bytes", "go_memstats_next_gc_bytes", "go_goroutines"}
	history := make([][]float64, len(gauges))
	table(fmt.Sprintf("%d products at %s requests a second", o.products, whole(o.rate)),
		"After", "Requests", "p99 ms", "Resident MiB", "Heap goal MiB", "Goroutines")
	for i := range samples {
		var result load.Result
		if err := runInto(ctx, &result, plan); err != nil {
			return err
		}
		now, err := gateway.Gauges(ctx, gauges...)
		if err != nil {
			return err
		}
		for g, value := range now {
			history[g] = append(history[g], value)
		}
		row((plan.Duration * time.Duration(i+1)).String(), whole(result.Accepted()), millis(result.Percentile(99)),
			mebibytes(int64(now[0])), mebibytes(int64(now[1])), whole(now[2]))
	}
	table("Growth, after a first quarter to warm up", "Metric", "Last quarter's median / second's, at most 1.1x")
	for g, values := range history {
		quarters := slices.Collect(slices.Chunk(values, samples/4))
		row(gauges[g], atMost(median(quarters[3])/median(quarters[1]), 1.1))
	}
	return nil
}

var (
	retagOp       = newOperation(`mutation Retag($id: ID!, $tags: [String!]!) { setTags(itemId: $id, tags: $tags) { item { id tags { name } } } }`, "id")
	anySearchesOp = newOperation(`query Searches($prefix: String!) { suggestQueries(prefix: $prefix) { text } }`)
)

// busyHour is the everyday mix. Its writes keep to a fixed stock of items and
// tags apart from the data set's, so the data neither grows nor spoils answers.
func (w *workload) busyHour(rng *rand.Rand, r *load.Request) {
	switch n := rng.IntN(100); {
	case n < 70:
		w.itemTags(rng, r)
	case n < 80:
		w.restItemTags(rng, r)
	case n < 90:
		w.tagPage(rng, r)
	case n < 94:
		w.suggestTags(rng, r)
	case n < 95: // which searches are public by now is not known
		anySearchesOp.fill(r, w.key, `{"prefix":%q}`, w.TagNames[pick(rng, w.used)][:1])
	case n < 96:
		w.recordQuery(rng, r)
	default:
		for _, kind := range []string{"0 colour ", "1 place ", "2 mood "} {
			r.Want = append(r.Want, kind+strconv.Itoa(rng.IntN(10)))
		}
		id := "N" + strconv.Itoa(rng.IntN(100))
		w.change(r, retagOp, id)
		r.Want = append(r.Want[:0], id) // another connection may have changed its tags again
	}
}
