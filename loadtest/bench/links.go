package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"tagwell/loadtest/dataset"
	"tagwell/loadtest/load"
)

type linksOptions struct {
	links, bigTag, merged int
	rate                  float64
}

func linksCommand() *cobra.Command {
	var o linksOptions
	cmd, b := scenario("links", "Bytes per link, deep pages, allOf with a huge tag, and reads during a merge",
		func(ctx context.Context, b *bench) error { return b.links(ctx, o) })
	b.addCaseFlag(cmd, "memory, merge, deep or allOf")
	b.addRunFlags(cmd, 500*time.Millisecond, 5)
	cmd.Flags().IntVar(&o.links, "links", 1_000_000, "the size of the data set whose memory is measured")
	cmd.Flags().IntVar(&o.bigTag, "big-tag", 5_000_000, "items of the big tag; the deep page lies two fifths of the way down")
	cmd.Flags().IntVar(&o.merged, "merged", 1_000_000, "links that the merge moves")
	cmd.Flags().Float64Var(&o.rate, "rate", 2000, "reads a second beside the merge")
	return cmd
}

// links runs its cases in one product, each adding the data that it needs.
func (b *bench) links(ctx context.Context, o linksOptions) error {
	d, err := b.deploy(ctx, layout{primaries: 1, partitions: 1})
	if err != nil {
		return err
	}
	if b.only.MatchString("memory") || b.only.MatchString("merge") {
		set := dataset.New(dataset.Standard(o.links))
		ours, err := d.redis.GrowthDuring(ctx, func() error { return d.load(ctx, set) })
		if err != nil {
			return err
		}
		if b.only.MatchString("memory") {
			_, theirs, err := b.Textbook(ctx, set)
			if err != nil {
				return err
			}
			table(fmt.Sprintf("Memory for %s links", whole(set.Links())), "Layout", "Bytes per link", "At most")
			row("Tagwell", judged(perLink(ours, set), ours <= 82*int64(set.Links())), "82")
			row("textbook", perLink(theirs, set), "")
		}
	}
	if b.only.MatchString("merge") {
		if err := b.readsDuringMerge(ctx, d, o); err != nil {
			return err
		}
	}
	if !b.only.MatchString("deep") && !b.only.MatchString("allOf") {
		return nil
	}
	if o.bigTag < 1000 {
		return fmt.Errorf("--big-tag must be at least 1,000")
	}
	if err := d.load(ctx, dataset.New(dataset.OneTag(o.bigTag, 3))); err != nil {
		return err
	}
	if b.only.MatchString("deep") {
		if err := b.deepPage(ctx, d); err != nil {
			return err
		}
	}
	if b.only.MatchString("allOf") {
		return b.bigAndSmall(ctx, d)
	}
	return nil
}

func (b *bench) readsDuringMerge(ctx context.Context, d *deployment, o linksOptions) error {
	set := dataset.New(dataset.OneTag(o.merged, 2))
	log.Printf("importing %s links to merge", whole(o.merged))
	if err := d.product.Load(ctx, set); err != nil {
		return err
	}
	// Quiet is measured on both sides of the merge.
	plan := load.Plan{URLs: []string{d.URL}, Connections: b.connections, Duration: b.duration * time.Duration(b.rounds), Rate: o.rate, Source: d.workload.itemTags}
	var quiet, during load.Result
	if err := runInto(ctx, &quiet, plan); err != nil {
		return err
	}
	merge, err := d.product.AddSynonym(ctx, set.TagNames[0], "merged tag")
	if err != nil {
		return err
	}
	group, running := errgroup.WithContext(ctx)
	merging, merged := context.WithCancel(running)
	group.Go(func() error {
		defer merged()
		return finish(running, d.product, merge.ID)
	})
	group.Go(func() (err error) {
		// The merge's end stops it sooner. The duration also bounds the wait for a reply.
		deadline, _ := ctx.Deadline()
		throughout := plan
		throughout.Duration = time.Until(deadline)
		during, err = load.Run(merging, throughout)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if err := runInto(ctx, &quiet, plan); err != nil {
		return err
	}
	printDisturbance("An item's tags, in the product that is merging",
		fmt.Sprintf("while %s links merge, in %s s", whole(o.merged), seconds(during.Elapsed)), quiet, during)
	return expectCount(ctx, d.product, "merged tag", o.merged)
}

var pageAfterOp = newOperation(`query Page($tag: String!, $after: String) { tag(name: $tag) { items(after: $after) `+idPage+` } }`, "id")

func (b *bench) deepPage(ctx context.Context, d *deployment) error {
	w := d.workload
	page := w.Items * 2 / 5 / pageSize
	skip := (page - 1) * pageSize
	log.Printf("paging down to page %s", whole(page))
	var cursor *string
	for left := skip; left > 0; left -= 100 {
		next, err := readPage(ctx, d.product, w.TagNames[0], min(left, 100), cursor)
		if err != nil {
			return err
		}
		cursor = &next.PageInfo.EndCursor
	}
	pageAt := func(name, after string, skip int) *trial {
		return &trial{name: name, server: d.Server, source: func(_ *rand.Rand, r *load.Request) {
			pageAfterOp.fill(r, w.key, `{"tag":%q,"after":%s}`, w.TagNames[0], after)
			w.wantIDs(r, w.Newest(0, skip, pageSize))
		}}
	}
	return b.against(ctx, fmt.Sprintf("Pages of a tag on %s items", whole(w.Items)), 1.2,
		pageAt("page 1", "null", 0), pageAt("page "+whole(page), fmt.Sprintf("%q", *cursor), skip))
}

func (b *bench) bigAndSmall(ctx context.Context, d *deployment) error {
	const small, size = "small tag", 100
	w := d.workload
	var newest []int
	for item := w.Items - 1; len(newest) < size; item -= w.Items / size {
		add := fmt.Sprintf(`mutation { addTags(itemId: %q, tags: [%q], taggedAt: %q) { added } }`,
			w.ItemID(item), small, w.Time(item).Format(time.RFC3339Nano))
		if err := d.product.GraphQL(ctx, add, nil, &struct{}{}); err != nil {
			return err
		}
		newest = append(newest, item)
	}
	find := func(name, tags string) *trial {
		return &trial{name: name, server: d.Server, source: func(_ *rand.Rand, r *load.Request) {
			findOp.fill(r, w.key, `{"filter":{"allOf":[%s]}}`, tags)
			w.wantIDs(r, newest[:pageSize])
		}}
	}
	// "About the same" is read as twice: each candidate must still be looked up.
	return b.against(ctx, "findItems, a page of 20", 2,
		find("a tag on 100 items", fmt.Sprintf("%q", small)),
		find(fmt.Sprintf("that and a tag on %s", whole(w.Items)), fmt.Sprintf("%q,%q", w.TagNames[0], small)))
}

func (b *bench) against(ctx context.Context, title string, target float64, base, other *trial) error {
	if err := b.interleave(ctx, b.duration, base, other); err != nil {
		return err
	}
	table(title, "Request", "CPU µs, with Redis", "Requests/s", "CPU ratio, at most "+times(target))
	row(base.name, tenths(base.cpu()), whole(base.PerSecond()), "")
	row(other.name, tenths(other.cpu()), whole(other.PerSecond()), atMost(other.cpu()/base.cpu(), target))
	return nil
}
