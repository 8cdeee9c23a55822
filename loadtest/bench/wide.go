package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tagwell/loadtest/dataset"
)

// column is one store at one size.
type column struct {
	*deployment
	store string
	large bool
	took  time.Duration // to import
}

func (c *column) title() string { return c.store + ", " + whole(c.workload.Links()) }

type wideOptions struct {
	stores                      []string
	small, large, embeddedLarge int
	partitions                  int
	seed                        uint64
	patience                    time.Duration
}

func wideCommand() *cobra.Command {
	var o wideOptions
	cmd, b := scenario("wide", "Every feature, at two sizes, on one partition, on many, and on the embedded store",
		func(ctx context.Context, b *bench) error { return b.wide(ctx, o) })
	b.addCaseFlag(cmd, "findItems, ^REST or ^CLI")
	b.addRunFlags(cmd, 200*time.Millisecond, 5)
	cmd.Flags().StringSliceVar(&o.stores, "stores", []string{"one", "many", "packed", "embedded"}, `the stores to measure; "packed" is "many" on a single node`)
	cmd.Flags().IntVar(&o.small, "small", 100_000, "links at the smaller size")
	cmd.Flags().IntVar(&o.large, "large", 10_000_000, "links at the larger size on Redis; 0 skips it")
	cmd.Flags().IntVar(&o.embeddedLarge, "embedded-large", 1_000_000, "links at the larger size on the embedded store; 0 skips it")
	cmd.Flags().IntVar(&o.partitions, "partitions", 48, `partitions of the store "many"`)
	cmd.Flags().Uint64Var(&o.seed, "seed", 1, "another seed gives other names")
	cmd.Flags().DurationVar(&o.patience, "patience", 3*time.Second, "stop export and verify after this long, and rate what they did")
	return cmd
}

func (b *bench) wide(ctx context.Context, o wideOptions) error {
	columns, err := b.loadColumns(ctx, o)
	if err != nil {
		return err
	}
	if err := printLoading(ctx, columns); err != nil {
		return err
	}
	for _, c := range columns {
		if err := c.awaitSuggestions(ctx); err != nil {
			return err
		}
		if err := c.awaitSearches(ctx); err != nil {
			return err
		}
	}
	ratios, err := b.measureFeatures(ctx, "Lookups", lookups, columns)
	if err != nil {
		return err
	}
	printGrowth(columns, ratios)
	if _, err := b.measureFeatures(ctx, "Writes", writes, columns); err != nil {
		return err
	}
	return b.measureCommands(ctx, columns, o.patience)
}

// loadColumns gives each column its own gateway and store, so that CPU and
// memory are its alone.
func (b *bench) loadColumns(ctx context.Context, o wideOptions) ([]*column, error) {
	const fewest = 10_000 // links that give every lookup full pages
	layouts := map[string]layout{"one": {3, 1}, "many": {3, o.partitions}, "packed": {1, o.partitions}, "embedded": {0, 1}}
	sets := map[int]*dataset.Set{}
	var columns []*column
	for _, store := range o.stores {
		l, known := layouts[store]
		if !known {
			return nil, fmt.Errorf("--stores takes one, many, packed and embedded, not %q", store)
		}
		sizes := []int{o.small, o.large}
		if l.primaries == 0 {
			sizes[1] = o.embeddedLarge
		}
		for i, links := range sizes {
			if i == 1 && links == 0 {
				continue
			}
			if links < fewest {
				return nil, fmt.Errorf("a size must be at least %s links", whole(fewest))
			}
			if sets[links] == nil {
				sets[links] = dataset.New(dataset.Varied(links, o.seed))
			}
			c, err := b.loadColumn(ctx, l, sets[links])
			if err != nil {
				return nil, err
			}
			c.store, c.large = store, i == 1
			columns = append(columns, c)
		}
	}
	return columns, nil
}

func (b *bench) loadColumn(ctx context.Context, l layout, set *dataset.Set) (c *column, err error) {
	c = &column{}
	if _, err := b.Files(set); err != nil { // before the clock starts
		return nil, err
	}
	if c.deployment, err = b.deploy(ctx, l); err != nil {
		return nil, err
	}
	if c.took, err = timed(func() error { return c.load(ctx, set) }); err != nil {
		return nil, err
	}
	if err := c.importSynonyms(ctx, "alias"); err != nil {
		return nil, err
	}
	return c, c.importSearches(ctx)
}

func printLoading(ctx context.Context, columns []*column) error {
	table("Loading", "Store, links", "Import s", "Links/s", "MiB on each primary", "Fullest / emptiest, at most 1.15x")
	for _, c := range columns {
		var memory []string
		balance := ""
		if c.redis != nil {
			used, err := c.redis.Memory(ctx)
			if err != nil {
				return err
			}
			for _, bytes := range used {
				memory = append(memory, mebibytes(bytes))
			}
			if c.store == "many" {
				balance = atMost(float64(slices.Max(used))/float64(slices.Min(used)), 1.15)
			}
		}
		row(c.title(), seconds(c.took), whole(float64(c.workload.Links())/c.took.Seconds()), strings.Join(memory, ", "), balance)
	}
	return nil
}

// featureCost is one feature's CPU per request, in each column.
type featureCost struct {
	name string
	cpu  []float64
}

func titles(first string, columns []*column) []string {
	all := []string{first}
	for _, c := range columns {
		all = append(all, c.title())
	}
	return all
}

func (b *bench) measureFeatures(ctx context.Context, kind string, features []feature, columns []*column) ([]featureCost, error) {
	table(kind+": CPU µs per request, gateway and store together", titles("Feature", columns)...)
	var costs []featureCost
	for _, f := range features {
		if !b.only.MatchString(f.name) {
			continue
		}
		var trials []*trial
		for _, c := range columns {
			trials = append(trials, &trial{name: f.name + " on " + c.title(), server: c.Server, source: sourceOf(c.workload, f.source)})
		}
		if err := b.interleave(ctx, b.duration/3, trials...); err != nil {
			return nil, err
		}
		cost, cells := featureCost{name: f.name}, []string{f.name}
		for _, t := range trials {
			cost.cpu, cells = append(cost.cpu, t.cpu()), append(cells, tenths(t.cpu()))
		}
		costs = append(costs, cost)
		row(cells...)
	}
	return costs, nil
}

func printGrowth(columns []*column, costs []featureCost) {
	type ratio struct {
		over, under int
		target      float64
	}
	var ratios []ratio
	header := []string{"Lookup"}
	for i, c := range columns {
		if c.large {
			ratios, header = append(ratios, ratio{i, i - 1, 1.3}), append(header, c.store+": large / small")
		}
	}
	for i, c := range columns {
		one := slices.IndexFunc(columns, func(d *column) bool { return d.store == "one" && d.large == c.large })
		if (c.store == "many" || c.store == "packed") && one >= 0 {
			ratios, header = append(ratios, ratio{i, one, 1.1}), append(header, c.store+" / one, "+whole(c.workload.Links()))
		}
	}
	table("Ratios: large / small at most 1.3x, many / one at most 1.1x", header...)
	for _, cost := range costs {
		cells := []string{cost.name}
		for _, r := range ratios {
			cells = append(cells, atMost(cost.cpu[r.over]/cost.cpu[r.under], r.target))
		}
		row(cells...)
	}
}
