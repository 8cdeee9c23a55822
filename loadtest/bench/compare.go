package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"

	"tagwell/loadtest/dataset"
	"tagwell/loadtest/load"
	"tagwell/loadtest/rig"
)

// comparison is one kind of request, sent to every server.
type comparison struct {
	name          string
	graphQL, rest func(*workload, *rand.Rand, *load.Request)
	withBare      bool
	// How many times less CPU Tagwell must take.
	thanPostGraphile, thanTextbook float64

	tagwell, textbook, postgraphile, tagwellREST, bare *trial
}

func (c *comparison) trials() (all []*trial) {
	for _, t := range []*trial{c.tagwell, c.tagwellREST, c.textbook, c.postgraphile, c.bare} {
		if t != nil {
			all = append(all, t)
		}
	}
	return all
}

// The write comes last, as it changes the answers to the reads.
var comparisons = []*comparison{
	{name: "an item's tags", graphQL: (*workload).itemTags, rest: (*workload).restItemTags, withBare: true, thanPostGraphile: 10, thanTextbook: 2},
	{name: "a page of 20 items with their tags", graphQL: (*workload).tagPage, thanPostGraphile: 12, thanTextbook: 8},
	{name: "suggestions", graphQL: (*workload).suggestTags, rest: (*workload).restSuggestTags, thanPostGraphile: 12, thanTextbook: 2},
	{name: "add 3 tags", graphQL: (*workload).addTags, thanPostGraphile: 4, thanTextbook: 1},
}

// sourceOf binds a workload's method to the workload.
func sourceOf(w *workload, method func(*workload, *rand.Rand, *load.Request)) load.Source {
	return func(rng *rand.Rand, r *load.Request) { method(w, rng, r) }
}

func compareCommand() *cobra.Command {
	var links int
	var plot string
	var jitRequests int
	cmd, b := scenario("compare", "Tagwell beside PostGraphile and a textbook gqlgen server", func(ctx context.Context, b *bench) error {
		done, err := b.compare(ctx, dataset.New(dataset.Standard(links)), jitRequests)
		if err != nil || plot == "" {
			return err
		}
		return writePlot(plot, done)
	})
	b.addCaseFlag(cmd, "item's, page, suggest or add")
	b.addRunFlags(cmd, time.Second, 5)
	cmd.Flags().IntVar(&links, "links", 1_000_000, "the size of the data set")
	cmd.Flags().IntVar(&jitRequests, "warm-up", 10_000, "requests of each kind that PostGraphile gets first, for Node's compiler")
	cmd.Flags().StringVar(&plot, "plot", "", "also draw CPU per request in this SVG `file`")
	return cmd
}

func (b *bench) compare(ctx context.Context, set *dataset.Set, jitRequests int) ([]*comparison, error) {
	tagwell, err := b.deploy(ctx, layout{primaries: 1, partitions: 1})
	if err != nil {
		return nil, err
	}
	ourBytes, err := tagwell.redis.GrowthDuring(ctx, func() error { return tagwell.load(ctx, set) })
	if err != nil {
		return nil, err
	}
	if err := tagwell.awaitSuggestions(ctx); err != nil {
		return nil, err
	}
	log.Print("loading the textbook server")
	textbook, textbookBytes, err := b.Textbook(ctx, set)
	if err != nil {
		return nil, err
	}
	log.Print("loading PostGraphile")
	postgraphile, postgresBytes, err := b.PostGraphile(ctx, set)
	if err != nil {
		return nil, err
	}
	bare, err := b.Bare(ctx)
	if err != nil {
		return nil, err
	}
	table(fmt.Sprintf("Space for %s links", whole(set.Links())), "Server", "Bytes per link")
	row("Tagwell, in Redis's memory", perLink(ourBytes, set))
	row("textbook gqlgen, in Redis's memory", perLink(textbookBytes, set))
	row("PostgreSQL, tables and indexes", perLink(postgresBytes, set))

	ours := tagwell.workload
	ours.knowSuggestions()
	theirs := *ours
	theirs.dialect = postgraphileDialect
	var done []*comparison
	table("Requests", "Request", "Server", "CPU µs, with database", "CPU µs, server alone", "Requests/s", "p50 ms", "p99 ms")
	for _, c := range comparisons {
		if !b.only.MatchString(c.name) {
			continue
		}
		c.tagwell = &trial{name: "Tagwell", server: tagwell.Server, source: sourceOf(ours, c.graphQL)}
		c.textbook = &trial{name: "textbook gqlgen", server: textbook, source: sourceOf(ours, c.graphQL)}
		c.postgraphile = &trial{name: "PostGraphile", server: postgraphile, source: sourceOf(&theirs, c.graphQL), warmAfter: jitRequests}
		if c.rest != nil {
			c.tagwellREST = &trial{name: "Tagwell REST", server: tagwell.Server, source: sourceOf(ours, c.rest)}
		}
		if c.withBare {
			c.bare = bareTrial(bare, c.tagwell.source)
		}
		if err := b.interleave(ctx, b.duration, c.trials()...); err != nil {
			return nil, err
		}
		for _, t := range c.trials() {
			row(c.name, t.name, tenths(t.cpu()), tenths(t.ownCPU()), whole(t.PerSecond()), millis(t.Percentile(50)), millis(t.Percentile(99)))
		}
		done = append(done, c)
	}
	printRatios(done)
	return done, nil
}

// bareTrial sends the same requests to a handler with a fixed reply.
func bareTrial(server rig.Server, source load.Source) *trial {
	return &trial{name: "bare net/http", server: server, source: func(rng *rand.Rand, r *load.Request) {
		source(rng, r)
		r.Want = append(r.Want[:0], "0123456789", "fixed")
	}}
}

func perLink(bytes int64, set *dataset.Set) string {
	return tenths(float64(bytes) / float64(set.Links()))
}

func printRatios(done []*comparison) {
	table("How many times less CPU Tagwell takes", "Request", "Than PostGraphile", "Target", "Than textbook gqlgen", "Target")
	for _, c := range done {
		row(c.name,
			atLeast(c.postgraphile.cpu()/c.tagwell.cpu(), c.thanPostGraphile), whole(c.thanPostGraphile)+"x",
			atLeast(c.textbook.cpu()/c.tagwell.cpu(), c.thanTextbook), whole(c.thanTextbook)+"x")
	}
	table("Overheads", "CPU of", "Ratio", "At most")
	for _, c := range done {
		if c.bare != nil {
			row(c.name+": the gateway alone / bare net/http", atMost(c.tagwell.ownCPU()/c.bare.ownCPU(), 1.8), "1.8x")
		}
		if c.tagwellREST != nil {
			row(c.name+": REST / GraphQL", atMost(c.tagwellREST.cpu()/c.tagwell.cpu(), 1), "1x")
		}
	}
}
