package graph

import (
	"context"
	"reflect"
	"sync"

	"tagwell/problem"
	"tagwell/tagging"
)

const (
	// A longer level is loaded in parts, so that MaxCost can stop it before
	// it has filled the memory.
	maxBatch = 256
	// A run that needed more slots than this is left to the garbage collector.
	maxPooledSlots = 2048
)

var errOverCost = problem.New(problem.TooComplex,
	"the lists in this query were longer than expected, and took it past the cost limit of %d units; ask for smaller pages", MaxCost)

// run is one execution of a plan. It first calls every resolver, breadth
// first, keeping each result in a slot; then it writes the reply, depth first.
type run struct {
	op     *Operation
	points int

	slots   []slot
	current int // the slot whose resolver is running
	next    int // the first slot whose resolver has not run

	load    Loader
	lookups []tagging.Lookup
	waiting []waiter // in step with lookups

	writer
}

// slot is one call of a resolver.
type slot struct {
	field  *field
	parent any
	value  reflect.Value
	err    error
	// below is the first of the slots for the resolvers that value leads to.
	// They follow one another, in the order in which the writer meets them.
	below int
}

var runs = sync.Pool{New: func() any { return new(run) }}

func startRun(ctx context.Context, op *Operation) *run {
	r := runs.Get().(*run)
	r.op = op
	op.context = runContext{Context: ctx, run: r}
	return r
}

func (r *run) release() {
	r.op.context.run = nil
	if cap(r.slots) > maxPooledSlots {
		return
	}
	clear(r.slots)
	r.forgetLookups()
	*r = run{slots: r.slots[:0], lookups: r.lookups, waiting: r.waiting, writer: writer{path: r.path[:0]}}
	runs.Put(r)
}

func (r *run) forgetLookups() {
	clear(r.lookups)
	clear(r.waiting)
	r.lookups, r.waiting = r.lookups[:0], r.waiting[:0]
}

func (r *run) resolveAll(p *plan) {
	r.visitObject(p.root, reflect.Value{})
	roots := len(r.slots)
	r.next = roots
	for i := range roots {
		r.resolve(i)
		if p.mutation {
			r.settle() // each mutation's payload is read before the next one runs
		}
	}
	r.settle()
}

// settle runs the resolvers that are due, and those that their results lead
// to. It loads only when nothing else can go on, so that as many lookups as
// possible share a pipeline.
func (r *run) settle() {
	for {
		for ; r.next < len(r.slots) && len(r.lookups) < maxBatch; r.next++ {
			r.resolve(r.next)
		}
		if len(r.lookups) == 0 {
			return
		}
		err := r.loadLevel()
		for _, w := range r.waiting {
			if r.slots[w.slot].err = err; err == nil {
				r.resume(w)
			}
		}
		r.forgetLookups()
	}
}

func (r *run) loadLevel() (err error) {
	if r.points > maxPoints {
		return errOverCost
	}
	defer func() {
		if value := recover(); value != nil {
			err = panicked(value)
		}
	}()
	r.load(r.op.context.Context, r.lookups...)
	return nil
}

func (r *run) resolve(i int) {
	s := &r.slots[i]
	if r.points > maxPoints {
		s.err = errOverCost
		return
	}
	defer r.contain(i)
	r.current = i
	waiting := len(r.waiting)
	value, err := s.field.source.resolve(&r.op.context, s.parent, arguments{s.field.arguments, r.op.variables})
	if len(r.waiting) == waiting {
		r.fill(i, value, err)
	}
}

func (r *run) resume(w waiter) {
	defer r.contain(w.slot)
	value, err := w.then.value()
	r.fill(w.slot, value, err)
}

// contain lets a panic fail one field and no more.
func (r *run) contain(i int) {
	if value := recover(); value != nil {
		r.slots[i].err = panicked(value)
	}
}

func (r *run) fill(i int, result any, err error) {
	s := &r.slots[i]
	if s.err = err; err != nil {
		return
	}
	below := len(r.slots)
	s.value, s.below = reflect.ValueOf(result), below
	if !r.visit(s.field, s.value) {
		clear(r.slots[below:])
		r.slots = r.slots[:below]
		r.slots[i].err = errOverCost
	}
}

// visit counts the cost of a field's value, and opens a slot for each resolver
// that it leads to. It gives up as soon as the run is over its budget.
func (r *run) visit(f *field, value reflect.Value) (affordable bool) {
	switch {
	case f.source.list:
		length := value.Len()
		r.points += length * valuePoints
		if f.sub == nil {
			break
		}
		if f.sub.flat {
			r.points += length * len(f.sub.fields) * valuePoints
			break
		}
		for i := 0; i < length && r.points <= maxPoints; i++ {
			r.visitObject(f.sub, value.Index(i))
		}
	case f.sub != nil:
		if value = reflect.Indirect(value); value.IsValid() {
			r.visitObject(f.sub, value)
		}
	}
	return r.points <= maxPoints
}

func (r *run) visitObject(sel *selection, object reflect.Value) {
	var parent any
	for _, f := range sel.fields {
		r.points += f.ownPoints(r.op.variables)
		switch {
		case f.source == nil:
		case f.source.resolve == nil:
			r.visit(f, object.Field(f.source.member))
		default:
			if parent == nil && object.IsValid() {
				parent = object.Addr().Interface()
			}
			r.slots = append(r.slots, slot{field: f, parent: parent})
		}
	}
}
