package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"tagwell/client"
	"tagwell/loadtest/dataset"
	"tagwell/loadtest/rig"
)

func mergeCommand() *cobra.Command {
	var items, partitions int
	cmd, _ := scenario("merge", "Check a merge under two writing gateways, one of them killed half-way",
		func(ctx context.Context, b *bench) error { return b.merge(ctx, items, partitions) })
	cmd.Flags().IntVar(&items, "items", 100_000, "two fifths under javascript, the rest under js")
	cmd.Flags().IntVar(&partitions, "partitions", 1, "the product's partitions")
	return cmd
}

// crashingMerge is the merge of js into javascript, and what was written meanwhile.
type crashingMerge struct {
	clients [2]rig.Product // of the doomed gateway, and of the survivor
	doomed  *rig.Gateway
	killed  atomic.Bool

	mu     sync.Mutex
	tagged []string // items whose link was acknowledged; only ever appended to
}

func (b *bench) merge(ctx context.Context, items, partitions int) error {
	d, err := b.deploy(ctx, layout{primaries: 3, partitions: partitions})
	if err != nil {
		return err
	}
	m := &crashingMerge{doomed: d.Gateway, clients: [2]rig.Product{d.product}}
	second, err := b.Gateway(ctx, d.redis)
	if err != nil {
		return err
	}
	if m.clients[1], err = b.Connect(second.URL, d.product.Key); err != nil {
		return err
	}
	// Both sets span the same months, so the two lists interleave.
	for name, spec := range map[string]dataset.Spec{"javascript": dataset.OneTag(items*2/5, 1), "js": dataset.OneTag(items-items*2/5, 2)} {
		set := dataset.New(spec)
		set.TagNames[0] = name
		if err := d.product.Load(ctx, set); err != nil {
			return err
		}
		for item := range set.Items {
			m.tagged = append(m.tagged, set.ItemID(item))
		}
	}

	group, running := errgroup.WithContext(ctx)
	var merged atomic.Bool
	var passes atomic.Int64
	var killedAt client.Job
	var stalled time.Duration
	for i := range m.clients {
		group.Go(func() error { return m.write(running, i, &merged) })
	}
	group.Go(func() error {
		defer merged.Store(true)
		job, err := d.product.AddSynonym(running, "js", "javascript")
		if err != nil {
			return err
		}
		for i := range m.clients {
			group.Go(func() error { return m.read(running, i, &merged, &passes) })
		}
		if killedAt, stalled, err = m.killHalfWay(running, job.ID); err != nil {
			return err
		}
		return finish(running, m.survivor(), job.ID)
	})
	if err := group.Wait(); err != nil {
		return err
	}

	listed, err := expectListed(ctx, m.survivor(), "JS", m.tagged)
	if err == nil && listed != len(m.tagged) {
		err = fmt.Errorf("JS lists %d items, want %d", listed, len(m.tagged))
	}
	if err := errors.Join(err, expectCount(ctx, m.survivor(), "JS", len(m.tagged)), m.survivor().ExpectLinks(ctx, len(m.tagged))); err != nil {
		return err
	}
	if _, err := rig.Output(m.survivor().Command(ctx, "verify")); err != nil {
		return err
	}
	table("A merge through a crash: each item was listed once throughout", "Items before", "Added meanwhile", "Killed after", "Resumed after s", "Whole listings checked", "Final count")
	row(whole(items), whole(listed-items), whole(killedAt.Done)+" of "+whole(killedAt.Total), seconds(stalled), whole(passes.Load()), whole(listed))
	return nil
}

func (m *crashingMerge) survivor() rig.Product { return m.clients[1] }

func (m *crashingMerge) acknowledged() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clip(m.tagged)
}

// via calls fn with gateway i, and again with the other if i has been killed.
func (m *crashingMerge) via(i int, fn func(rig.Product) error) error {
	err := fn(m.clients[i])
	if err != nil && !errors.Is(err, errMislisted) && i == 0 && m.killed.Load() {
		return fn(m.survivor())
	}
	return err
}

// write tags new items under either name, and gives standing items the name
// that they may lack.
func (m *crashingMerge) write(ctx context.Context, i int, merged *atomic.Bool) error {
	rng := rand.New(rand.NewPCG(uint64(i), 0))
	for n := 0; !merged.Load(); n++ {
		item, fresh := "N"+strconv.Itoa(2*n+i), n%2 == 0
		if !fresh {
			item = pick(rng, m.acknowledged())
		}
		variables := client.Variables{"id": item, "tag": pick(rng, []string{"js", "JS", "JavaScript"})}
		err := m.via(i, func(p rig.Product) error {
			return p.GraphQL(ctx, `mutation($id: ID!, $tag: String!) { addTags(itemId: $id, tags: [$tag]) { added } }`, variables, &struct{}{})
		})
		if err != nil {
			return fmt.Errorf("tagging %s: %w", item, err)
		}
		if fresh {
			m.mu.Lock()
			m.tagged = append(m.tagged, item)
			m.mu.Unlock()
		}
		time.Sleep(time.Millisecond) // or the list would outgrow its readers
	}
	return nil
}

func (m *crashingMerge) read(ctx context.Context, i int, merged *atomic.Bool, passes *atomic.Int64) error {
	for !merged.Load() {
		err := m.via(i, func(p rig.Product) error {
			_, err := expectListed(ctx, p, "JS", m.acknowledged())
			return err
		})
		if err != nil {
			return err
		}
		passes.Add(1)
	}
	return nil
}

// killHalfWay kills the first gateway, which took the job up as it started it.
// It returns the job as that gateway left it, and how long it then stood still.
func (m *crashingMerge) killHalfWay(ctx context.Context, id string) (left client.Job, stalled time.Duration, err error) {
	until := func(what string, reached func(client.Job) bool) (job client.Job, err error) {
		err = await(ctx, what, 5*time.Millisecond, func() (_ bool, err error) {
			job, err = m.survivor().Job(ctx, id)
			return job.State != "RUNNING" || reached(job), err
		})
		return job, err
	}
	// Progress is recorded a little late, so two fifths shown is about half done.
	if _, err := until("the merge to get half-way", func(job client.Job) bool { return job.Done*5 >= job.Total*2 }); err != nil {
		return left, 0, err
	}
	m.killed.Store(true)
	m.doomed.Kill()
	if left, err = m.survivor().Job(ctx, id); err != nil {
		return left, 0, err
	}
	if left.State != "RUNNING" {
		return left, 0, fmt.Errorf("the merge was %s before the crash, which proves nothing; raise --items", left.State)
	}
	log.Printf("killed the merging gateway after %d of %d links", left.Done, left.Total)
	stalled, err = timed(func() error {
		_, err := until("the merge to resume", func(job client.Job) bool { return job.Done > left.Done })
		return err
	})
	return left, stalled, err
}
