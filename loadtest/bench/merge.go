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
	gateways [2]*rig.Gateway
	clients  [2]rig.Product
	doomed   atomic.Int32 // 1 + the index of the gateway that is killed, once it is chosen

	mu     sync.Mutex
	tagged []string // items whose link was acknowledged; only ever appended to
}

func (b *bench) merge(ctx context.Context, items, partitions int) error {
	d, err := b.deploy(ctx, layout{primaries: 3, partitions: partitions})
	if err != nil {
		return err
	}
	m := &crashingMerge{gateways: [2]*rig.Gateway{d.Gateway}, clients: [2]rig.Product{d.product}}
	if m.gateways[1], err = b.Gateway(ctx, d.redis); err != nil {
		return err
	}
	if m.clients[1], err = b.Connect(m.gateways[1].URL, d.product.Key); err != nil {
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
		if killedAt, err = m.killHalfWay(running, job); err != nil {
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
	table("A merge through a crash: each item was listed once throughout", "Items before", "Added meanwhile", "Killed after", "Whole listings checked", "Final count")
	row(whole(items), whole(listed-items), whole(killedAt.Done)+" of "+whole(killedAt.Total), whole(passes.Load()), whole(listed))
	return nil
}

func (m *crashingMerge) survivor() rig.Product { return m.clients[2-m.doomed.Load()] }

func (m *crashingMerge) acknowledged() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clip(m.tagged)
}

// via calls fn with gateway i, and again with the other if i has been killed.
func (m *crashingMerge) via(i int, fn func(rig.Product) error) error {
	err := fn(m.clients[i])
	if err != nil && !errors.Is(err, errMislisted) && int(m.doomed.Load()) == i+1 {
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

// killHalfWay kills the gateway that holds the job, and returns the job as that
// gateway left it.
func (m *crashingMerge) killHalfWay(ctx context.Context, job client.Job) (client.Job, error) {
	worker := -1
	err := await(ctx, "the merge to get half-way", time.Millisecond, func() (done bool, err error) {
		for i := 0; i < len(m.gateways) && worker < 0; i++ {
			running, err := m.gateways[i].Gauges(ctx, "tagwell_jobs_running")
			if err != nil {
				return false, err
			}
			if running[0] > 0 {
				worker = i
			}
		}
		job, err = m.clients[0].Job(ctx, job.ID)
		return job.State != "RUNNING" || worker >= 0 && job.Done > 0 && job.Done >= job.Total/2, err
	})
	if err != nil {
		return job, err
	}
	if job.State == "RUNNING" {
		m.doomed.Store(int32(worker + 1))
		m.gateways[worker].Kill()
		job, err = m.survivor().Job(ctx, job.ID)
		log.Printf("killed the merging gateway after %d of %d links", job.Done, job.Total)
	}
	if err == nil && job.State != "RUNNING" {
		err = fmt.Errorf("the merge was %s before the crash, which proves nothing; raise --items", job.State)
	}
	return job, err
}
