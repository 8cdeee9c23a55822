package main

import (
	"context"
	"log"
	"time"

	"github.com/spf13/cobra"

	"tagwell/loadtest/dataset"
	"tagwell/loadtest/rig"
)

func importCommand() *cobra.Command {
	var links, factor int
	cmd, b := scenario("import", "tagwell import beside PostgreSQL's COPY, and at ten times the size",
		func(ctx context.Context, b *bench) error { return b.imports(ctx, links, factor) })
	b.addCaseFlag(cmd, "copy or growth")
	cmd.Flags().IntVar(&links, "links", 1_000_000, "the smaller size")
	cmd.Flags().IntVar(&factor, "factor", 10, "how many times bigger the larger size is")
	return cmd
}

type importCost struct {
	took            time.Duration
	gateway, client int64 // peak resident bytes
}

func (b *bench) imports(ctx context.Context, links, factor int) error {
	spec := dataset.Standard(links)
	set := dataset.New(spec)
	table("Importing one CSV file", "Into", "Links", "Seconds", "Links/s", "CPU s", "Gateway's CPU s", "Gateway's peak MiB", "Client's peak MiB")
	small, err := b.timeImport(ctx, set)
	if err != nil {
		return err
	}
	var ratios [][]string
	if b.only.MatchString("copy") {
		took, used, err := b.Copy(ctx, set)
		if err != nil {
			return err
		}
		row("PostgreSQL, by COPY", whole(set.Links()), seconds(took), whole(float64(set.Links())/took.Seconds()), seconds(used), "", "", "")
		ratios = append(ratios, []string{"COPY's time / Tagwell's", atLeast(took.Seconds()/small.took.Seconds(), 1), "at least 1x; aim 2x"})
	}
	if b.only.MatchString("growth") {
		spec.Items *= factor
		large, err := b.timeImport(ctx, dataset.New(spec))
		if err != nil {
			return err
		}
		const same = 1.2 // two peaks of a collected heap never match exactly
		slowest := 1.1 * float64(factor)
		ratios = append(ratios,
			[]string{"time, large / small", atMost(large.took.Seconds()/small.took.Seconds(), slowest), "at most " + times(slowest)},
			[]string{"gateway's memory, large / small", atMost(float64(large.gateway)/float64(small.gateway), same), "at most " + times(same)},
			[]string{"client's memory, large / small", atMost(float64(large.client)/float64(small.client), same), "at most " + times(same)})
	}
	table("Ratios", "Of", "Ratio", "Target")
	for _, cells := range ratios {
		row(cells...)
	}
	return nil
}

// timeImport imports into a fresh gateway and Redis, and prints the row.
func (b *bench) timeImport(ctx context.Context, set *dataset.Set) (cost importCost, err error) {
	files, err := b.Files(set)
	if err != nil {
		return cost, err
	}
	d, err := b.deploy(ctx, layout{primaries: 1, partitions: 1})
	if err != nil {
		return cost, err
	}
	log.Printf("importing %s links", whole(set.Links()))
	var client rig.Usage
	used, err := d.CPUDuring(func() (err error) {
		client, err = rig.Watch(d.product.Command(ctx, "import", files[0]))
		return err
	})
	if err != nil {
		return cost, err
	}
	cost = importCost{took: client.Elapsed, client: client.PeakMemory}
	if cost.gateway, err = d.PeakMemory(); err != nil {
		return cost, err
	}
	row("Tagwell", whole(set.Links()), seconds(cost.took), whole(float64(set.Links())/cost.took.Seconds()),
		seconds(used.Total+client.CPU), seconds(used.Own), mebibytes(cost.gateway), mebibytes(cost.client))
	return cost, d.product.ExpectLinks(ctx, set.Links())
}
