package storage

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/redis/rueidis"
)

// source says which nodes may answer a read.
type source int

const (
	fromPrimary source = iota
	fromAny            // replicas too, under ReplicaReads
)

// read runs single-key commands that are safe to repeat. Those of one slot see
// its data in the order given. Each result has its own error.
func (s *Store) read(ctx context.Context, from source, cmds ...rueidis.Completed) []rueidis.RedisResult {
	if len(cmds) == 0 {
		return nil
	}
	span := startSpan(ctx, cmds[0].Commands()[0], len(cmds))
	p := readPlans.Get().(*readPlan)
	p.record(s, from, cmds)

	// The heartbeat bounds the first attempt, so it need not watch a context
	// whose deadline lies beyond that bound.
	deadline := time.Now().Add(s.readTimeout())
	attemptCtx := ctx
	if limit, ok := ctx.Deadline(); ok && limit.After(deadline) && ctx.Err() == nil {
		attemptCtx = context.Background()
	}
	results := p.send(attemptCtx, cmds)
	if slices.ContainsFunc(results, worthRereading) {
		// A pipeline that was given up on may still be sent from p's slices, so p is not used again.
		p.mend(ctx, deadline, results)
	} else {
		p.reset()
		readPlans.Put(p)
	}
	if span != nil {
		endSpan(span, slices.ContainsFunc(results, func(r rueidis.RedisResult) bool {
			return r.Error() != nil && !rueidis.IsRedisNil(r.Error())
		}))
	}
	return results
}

func (s *Store) readTimeout() time.Duration { return s.options.Timeout * 49 / 100 }

func worthRereading(result rueidis.RedisResult) bool {
	err := result.Error()
	return err != nil && (result.NonRedisError() != nil || turnedAway(err))
}

// readPlan remembers a pipeline. rueidis recycles a command once it is
// answered, even by a redirection, so a retry builds it again from here.
type readPlan struct {
	store  *Store
	from   source
	words  []string
	steps  []readStep
	groups []readGroup

	slotGroups map[int]int // each slot's place in groups
}

type readStep struct {
	slot     int
	from, to int // in words
}

// readGroup is the part of a pipeline that goes to one shard.
type readGroup struct {
	owner, node *redisNode
	cmds        []rueidis.Completed
	places      []int
}

var readPlans = sync.Pool{New: func() any { return &readPlan{slotGroups: map[int]int{}} }}

func (p *readPlan) record(s *Store, from source, cmds []rueidis.Completed) {
	p.store, p.from = s, from
	for i := range cmds {
		start := len(p.words)
		p.words = append(p.words, cmds[i].Commands()...)
		p.steps = append(p.steps, readStep{slot: int(cmds[i].Slot()) % slotCount, from: start, to: len(p.words)})
	}
}

func (p *readPlan) reset() {
	clear(p.words)
	clear(p.slotGroups)
	p.words, p.steps, p.groups = p.words[:0], p.steps[:0], p.groups[:0]
}

// send makes the first attempt, on all nodes side by side.
func (p *readPlan) send(ctx context.Context, cmds []rueidis.Completed) []rueidis.RedisResult {
	s := p.store
	s.roundTrips.Add(1)
	if slot := p.steps[0].slot; !slices.ContainsFunc(p.steps, func(step readStep) bool { return step.slot != slot }) {
		owner, _ := s.ownerOf(slot)
		return p.choose(owner).do(ctx, cmds)
	}
	for i := range p.steps {
		group := p.groupOf(p.steps[i].slot)
		group.cmds, group.places = append(group.cmds, cmds[i]), append(group.places, i)
	}
	if len(p.groups) == 1 {
		return p.groups[0].node.do(ctx, cmds)
	}
	return p.fanOut(ctx)
}

func (p *readPlan) fanOut(ctx context.Context) []rueidis.RedisResult {
	results := make([]rueidis.RedisResult, len(p.steps))
	run := func(group *readGroup) {
		for i, result := range group.node.do(ctx, group.cmds) {
			results[group.places[i]] = result
		}
	}
	var others sync.WaitGroup
	for i := 1; i < len(p.groups); i++ {
		others.Go(func() { run(&p.groups[i]) })
	}
	run(&p.groups[0])
	others.Wait()
	return results
}

// groupOf keeps a slot's steps together, even if it changes hands just now.
func (p *readPlan) groupOf(slot int) *readGroup {
	if i, ok := p.slotGroups[slot]; ok {
		return &p.groups[i]
	}
	owner, _ := p.store.ownerOf(slot)
	for i := range p.groups {
		if p.groups[i].owner == owner {
			p.slotGroups[slot] = i
			return &p.groups[i]
		}
	}
	p.slotGroups[slot] = len(p.groups)
	p.groups = slices.Grow(p.groups, 1)[:len(p.groups)+1]
	group := &p.groups[len(p.groups)-1]
	*group = readGroup{owner: owner, node: p.choose(owner), cmds: group.cmds[:0], places: group.places[:0]}
	return group
}

// choose picks at random among the nodes of owner's shard that may answer.
func (p *readPlan) choose(owner *redisNode) *redisNode {
	if owner == nil || p.from == fromPrimary || !p.store.options.ReplicaReads {
		return owner
	}
	listed := owner.listed.Load()
	if listed == nil {
		return owner
	}
	chosen, fit := owner, 0
	ownerUp := owner.health.Load().up()
	if ownerUp {
		fit++
	}
	for _, replica := range listed.replicas {
		if health := replica.health.Load(); health.servesCopies && health.up() && (health.linked || !ownerUp) {
			if fit++; rand.IntN(fit) == 0 {
				chosen = replica
			}
		}
	}
	return chosen
}

// do sends a pipeline on the shared connection. A nil node serves nothing.
func (n *redisNode) do(ctx context.Context, cmds []rueidis.Completed) []rueidis.RedisResult {
	if n == nil {
		return failAll(len(cmds), errNoOwner)
	}
	conn, err := n.reader()
	if err != nil {
		return failAll(len(cmds), err)
	}
	if !n.store.Embedded() {
		conn.socket.readers.Add(1)
		defer conn.socket.readers.Add(-1)
	}
	if len(cmds) == 1 {
		return []rueidis.RedisResult{conn.Do(ctx, cmds[0])}
	}
	return conn.DoMulti(ctx, cmds...)
}

func failAll(count int, err error) []rueidis.RedisResult {
	return slices.Repeat([]rueidis.RedisResult{rueidis.NewErrorResult(err)}, count)
}
