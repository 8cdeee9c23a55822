package storage

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/redis/rueidis"
)

// mend reads again every slot that has a failed result: whole, to keep its
// order, and side by side, so that a dead shard does not hold up a moved one.
func (p *readPlan) mend(ctx context.Context, deadline time.Time, results []rueidis.RedisResult) {
	if ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	places, failed := map[int][]int{}, map[int]bool{}
	for i, step := range p.steps {
		places[step.slot] = append(places[step.slot], i)
		if worthRereading(results[i]) {
			failed[step.slot] = true
		}
	}
	var slots sync.WaitGroup
	for slot := range failed {
		slots.Go(func() {
			for failures := 1; sleepFor(ctx, retryPause(failures)); failures++ {
				fresh := p.readSlot(ctx, slot, places[slot])
				for i, place := range places[slot] {
					results[place] = fresh[i]
				}
				if !slices.ContainsFunc(fresh, worthRereading) || lastingOutage(fresh[0].Error()) {
					return
				}
			}
		})
	}
	slots.Wait()
}

// readSlot reads one slot's steps from its shard, and follows ASK for the keys
// that a migration has already taken away.
func (p *readPlan) readSlot(ctx context.Context, slot int, places []int) []rueidis.RedisResult {
	s := p.store
	s.roundTrips.Add(1)
	owner, _ := s.ownerOf(slot)
	node := owner
	if owner != nil && !owner.health.Load().up() {
		node = p.choose(owner)
	}
	cmds := make([]rueidis.Completed, len(places))
	for i, place := range places {
		cmds[i] = p.rebuild(place)
	}
	results := node.do(ctx, cmds)

	var target *redisNode
	var asked []int
	stayed := -1
	cmds = nil
	for i, result := range results {
		s.noteMoved(node, slot, result.Error())
		if to := s.askedTo(node, result.Error()); to != nil {
			target, asked = to, append(asked, i)
			cmds = append(cmds, s.commands.Load().Asking().Build(), p.rebuild(places[i]))
		} else if target != nil {
			stayed = i
		}
	}
	if target == nil {
		return results
	}
	answers := target.do(ctx, cmds)
	for i, at := range asked {
		results[at] = answers[2*i+1]
	}
	// Those answers came out of order. That is harmless while the migration
	// lasts, since no script runs then; a key that is still here proves it does.
	if stayed >= 0 && !worthRereading(results[stayed]) {
		results[stayed] = node.do(ctx, []rueidis.Completed{p.rebuild(places[stayed])})[0]
	}
	return results
}

func (p *readPlan) rebuild(place int) rueidis.Completed {
	step := p.steps[place]
	return p.store.commands.Load().Arbitrary(p.words[step.from:step.to]...).Build()
}
