package graph

import (
	"context"
	"errors"

	"tagwell/tagging"
)

// Loader fills lookups from the store, each with its own error. It must not keep the slice.
type Loader func(ctx context.Context, lookups ...tagging.Lookup)

// Await is how a resolver reads the store: it must return what Await returns.
// The field's value is what then gives, once load has filled lookup.
//
// Under a plan that happens later, in one call of load for all the lookups of
// a level, so all resolvers must pass the same load. Under gqlgen's executor it
// happens at once.
func Await[V any](ctx context.Context, load Loader, lookup tagging.Lookup, then func() (V, error)) (V, error) {
	running, ok := ctx.(*runContext)
	if !ok {
		load(ctx, lookup)
		return then()
	}
	r := running.run
	r.load = load
	r.lookups = append(r.lookups, lookup)
	r.waiting = append(r.waiting, waiter{slot: r.current, then: continuation[V](then)})
	var later V
	return later, errAwaited
}

var errAwaited = errors.New("the value follows once its level is loaded")

// runContext lets Await find the run that called the resolver.
type runContext struct {
	context.Context
	run *run
}

// waiter is a slot whose value needs a lookup.
type waiter struct {
	slot int
	then interface{ value() (any, error) }
}

type continuation[V any] func() (V, error)

func (c continuation[V]) value() (any, error) { return c() }
