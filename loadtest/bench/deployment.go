package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"tagwell/loadtest/dataset"
	"tagwell/loadtest/rig"
)

// layout is where a product lives. With no primaries, that is the embedded store.
type layout struct{ primaries, partitions int }

// deployment is a gateway with a store of its own, and one product.
type deployment struct {
	*rig.Gateway
	redis    *rig.Redis // nil on the embedded store
	product  rig.Product
	workload *workload
}

func (b *bench) deploy(ctx context.Context, l layout) (d *deployment, err error) {
	d = &deployment{}
	if l.primaries > 0 {
		if d.redis, err = b.Redis(ctx, l.primaries); err != nil {
			return nil, err
		}
	}
	if d.Gateway, err = b.Gateway(ctx, d.redis); err != nil {
		return nil, err
	}
	d.product, err = d.Operator.NewProduct(ctx, "bench", l.partitions, rig.NoThrottling)
	return d, err
}

// load imports the set that the deployment's workload will ask about.
func (d *deployment) load(ctx context.Context, set *dataset.Set) error {
	d.workload = newWorkload(set, d.product.Key)
	log.Printf("importing %s links", whole(set.Links()))
	return d.product.Load(ctx, set)
}

// awaitSuggestions waits until the index has seen the whole import.
func (d *deployment) awaitSuggestions(ctx context.Context) error {
	want := len(d.workload.ItemsOf(d.workload.used[0]))
	return await(ctx, "suggestions to catch up", 100*time.Millisecond, func() (bool, error) {
		var reply struct{ SuggestTags []struct{ ItemCount int } }
		err := d.product.GraphQL(ctx, `{ suggestTags(prefix: "", first: 1) { itemCount } }`, nil, &reply)
		return len(reply.SuggestTags) == 1 && reply.SuggestTags[0].ItemCount == want, err
	})
}

// await polls until done. Five minutes is the longest that Tagwell may take to
// refresh a suggestion index.
func await(ctx context.Context, what string, every time.Duration, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, 6*time.Minute)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		case <-time.After(every):
		}
	}
}

// timed returns how long fn took.
func timed(fn func() error) (time.Duration, error) {
	start := time.Now()
	err := fn()
	return time.Since(start), err
}
