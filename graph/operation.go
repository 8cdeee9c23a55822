package graph

import (
	"context"
	"log/slog"

	"tagwell/problem"
)

// Operation is one request that is ready to run, once.
type Operation struct {
	plan      *plan
	variables []input
	estimate  float64 // in points
	spent     int     // in points
	log       *slog.Logger

	// These live here to save an allocation each. Services may keep a context,
	// so it cannot live in the pooled run.
	fewVariables [3]input
	context      runContext
}

// Cost returns the estimated cost in quota units: 1 for an ordinary lookup.
func (op *Operation) Cost() int { return units(int(op.estimate)) }

// Surcharge returns, after Execute, how many units the work cost beyond Cost.
// An estimate cannot know how many tags an item has.
func (op *Operation) Surcharge() int { return max(0, units(op.spent)-op.Cost()) }

// IsMutation reports whether the operation writes.
func (op *Operation) IsMutation() bool { return op.plan.mutation }

// Name returns the name that the client gave the operation, or "".
func (op *Operation) Name() string { return op.plan.name }

// Execute appends the whole JSON reply to buf, and returns it with the codes
// of its errors. Resolvers see the values and the deadline of ctx.
func (op *Operation) Execute(ctx context.Context, buf []byte) (reply []byte, codes []problem.Code) {
	r := startRun(ctx, op)
	defer func() {
		op.spent += r.points
		if value := recover(); value != nil {
			reply, codes = failWhole(ctx, op.log, buf, panicked(value))
		}
		r.release()
	}()
	r.resolveAll(op.plan)
	return r.writeReply(op.plan.root, buf)
}
