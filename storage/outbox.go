package storage

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/rueidis"
)

var (
	deliverScript      = newScript("deliver", "keys", "partition", "meta", "order", "shards", "lists")
	trimOutboxesScript = newScript("trim_outboxes", "keys")
)

const (
	entriesPerRead   = 32
	bytesPerDelivery = 20 << 10 // about linksPerScript changes
)

// outbox carries changes from an item's partition to a name's.
type outbox struct{ source, target int }

// outboxEnd is an entry that the source's replica has. Nothing later may be
// delivered on its strength: a failover could still take that back.
type outboxEnd struct {
	outbox
	id int64
}

func parseOutboxEnds(source int, msg rueidis.RedisMessage) ([]outboxEnd, error) {
	pairs, err := msg.AsIntMap()
	if err != nil {
		return nil, fmt.Errorf("reading a partition's outboxes: %w", err)
	}
	var ends []outboxEnd
	for field, id := range pairs {
		target, err := strconv.Atoi(field)
		if err != nil {
			return nil, fmt.Errorf("reading a partition's outboxes: %w", err)
		}
		ends = append(ends, outboxEnd{outbox{source, target}, id})
	}
	return ends, nil
}

// entryID returns an entry's id: the microsecond of its making, or just after.
func entryID(entry string) int64 {
	digits, _, _ := strings.Cut(entry, " ")
	id, _ := strconv.ParseInt(digits, 10, 64)
	return id
}

// drain delivers outboxes up to their ends. Any number of gateways may drain the
// same outbox at once. An outbox that fails does not hold up the others.
func (s *Store) drain(ctx context.Context, l lane, space Space, ends []outboxEnd) error {
	if len(ends) == 0 {
		return nil
	}
	d := drainer{store: s, lane: l, space: space, due: map[outbox]int64{}}
	for _, end := range ends {
		d.due[end.outbox] = max(d.due[end.outbox], end.id)
	}
	for len(d.due) > 0 {
		deliveries, err := d.readHeads(ctx)
		if err != nil {
			return err
		}
		d.trim(ctx, d.deliver(ctx, deliveries))
	}
	return d.err
}

type drainer struct {
	store *Store
	lane  lane
	space Space
	due   map[outbox]int64
	err   error
}

func (d *drainer) giveUp(box outbox, err error) {
	delete(d.due, box)
	d.err = err
}

// delivery is one script's worth of entries for one target.
type delivery struct {
	target int
	args   []string
	bytes  int
	last   map[outbox]int64
}

// readHeads plans the delivery of each due outbox's first entries. An outbox is
// in one delivery only, since two scripts might run in either order.
func (d *drainer) readHeads(ctx context.Context) ([]*delivery, error) {
	b, err := d.store.builder()
	if err != nil {
		return nil, err
	}
	boxes, cmds := make([]outbox, 0, len(d.due)), make(rueidis.Commands, 0, len(d.due))
	for box := range d.due {
		key := outboxKey(d.space.tags[box.source], box.target)
		boxes, cmds = append(boxes, box), append(cmds, b.Lrange().Key(key).Start(0).Stop(entriesPerRead-1).Build())
	}
	var deliveries []*delivery
	open := map[int]*delivery{}
	for i, result := range d.store.read(ctx, fromPrimary, cmds...) {
		box := boxes[i]
		entries, err := result.AsStrSlice()
		if err != nil {
			d.giveUp(box, unavailable("reading an outbox", err))
			continue
		}
		if len(entries) == 0 || entryID(entries[0]) > d.due[box] {
			delete(d.due, box) // another gateway has delivered it
			continue
		}
		next := open[box.target]
		if next == nil || next.bytes >= bytesPerDelivery {
			next = &delivery{target: box.target, args: []string{decimal(d.space.born)}, last: map[outbox]int64{}}
			open[box.target], deliveries = next, append(deliveries, next)
		}
		for _, entry := range entries {
			if next.bytes >= bytesPerDelivery || entryID(entry) > d.due[box] {
				break
			}
			next.args = append(next.args, strconv.Itoa(box.source), entry)
			next.bytes, next.last[box] = next.bytes+len(entry), entryID(entry)
		}
	}
	return deliveries, nil
}

// deliver returns the last entry of each outbox that its target's replica now has.
func (d *drainer) deliver(ctx context.Context, deliveries []*delivery) map[outbox]int64 {
	calls := make([]call, len(deliveries))
	for i, next := range deliveries {
		calls[i] = call{deliverScript, d.space.tags[next.target], next.args}
	}
	delivered := map[outbox]int64{}
	for i, r := range d.store.write(ctx, d.lane, calls...) {
		for box, id := range deliveries[i].last {
			if r.err != nil {
				d.giveUp(box, r.err)
				continue
			}
			delivered[box] = id
			if id == d.due[box] {
				delete(d.due, box)
			}
		}
	}
	return delivered
}

// trim waits only for the outboxes that are to be read again.
func (d *drainer) trim(ctx context.Context, delivered map[outbox]int64) {
	args, awaited := map[int][]string{}, map[int]bool{}
	for box, id := range delivered {
		args[box.source] = append(args[box.source], strconv.Itoa(box.target), decimal(id))
		if _, more := d.due[box]; more {
			awaited[box.source] = true
		}
	}
	var calls []call
	for source, pairs := range args {
		if c := (call{trimOutboxesScript, d.space.tags[source], pairs}); awaited[source] || d.lane == bulk {
			calls = append(calls, c)
		} else {
			d.store.post(c)
		}
	}
	for _, r := range d.store.write(ctx, unconfirmed, calls...) {
		if r.err != nil {
			clear(d.due)
			d.err = r.err
		}
	}
}
