package storage

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/redis/rueidis"
)

var raiseVersionScript = newScript("raise_version", "keys", "partition")

// RaiseVersion makes every partition refuse writes under an older catalog. If
// the catalog deletes the product, nothing of that product can be written again.
func (s *Store) RaiseVersion(ctx context.Context, c *Catalog) error {
	_, err := s.raise(ctx, c, c.everyPartition())
	return err
}

// Settle is RaiseVersion, and then delivers all that earlier writes left in the outboxes.
func (s *Store) Settle(ctx context.Context, c *Catalog) error {
	ends, err := s.raise(ctx, c, c.everyPartition())
	if err != nil {
		return err
	}
	return s.drain(ctx, interactive, c.Space, ends)
}

func (s Space) everyPartition() []int {
	all := make([]int, len(s.tags))
	for i := range all {
		all[i] = i
	}
	return all
}

// raise returns the outbox ends of the partitions that answered.
func (s *Store) raise(ctx context.Context, c *Catalog, partitions []int) (ends []outboxEnd, err error) {
	args := []string{decimal(c.Version), flag(c.State == Deleting)}
	calls := make([]call, len(partitions), len(partitions)+1)
	for i, partition := range partitions {
		calls[i] = call{raiseVersionScript, c.tags[partition], args}
	}
	if c.State == Deleting && len(c.tags) > 1 {
		calls = append(calls, call{raiseVersionScript, c.home(), args})
	}
	for i, r := range s.write(ctx, interactive, calls...) {
		if r.err == nil && i < len(partitions) && c.State == Live {
			var found []outboxEnd
			found, r.err = parseOutboxEnds(partitions[i], r.msg)
			ends = append(ends, found...)
		}
		err = cmp.Or(err, r.err)
	}
	return ends, err
}

// PartitionVersion returns the catalog version that one partition holds.
func (s *Store) PartitionVersion(ctx context.Context, space Space, partition int) (int64, error) {
	b, err := s.builder()
	if err != nil {
		return 0, err
	}
	version, err := s.read(ctx, fromPrimary, b.Hget().Key(metaKey(space.tags[partition])).Field("version").Build())[0].AsInt64()
	if err != nil && !rueidis.IsRedisNil(err) {
		return 0, unavailable("reading a partition's version", err)
	}
	return version, nil
}

// Swept is what a sweep found.
type Swept struct {
	// Lag is the age of the oldest undelivered change.
	Lag time.Duration
	// Damaged says that a partition has lost writes.
	Damaged bool
}

// abandonedAfter is the age from which an outbox entry is unlikely to have a
// request that is about to deliver it.
const abandonedAfter = 500 * time.Millisecond

// Sweep delivers abandoned outbox entries, and raises partitions that missed a
// catalog version. It does what it can before it returns an error.
func (s *Store) Sweep(ctx context.Context, c *Catalog) (Swept, error) {
	var found Swept
	b, err := s.builder()
	if err != nil {
		return found, err
	}
	cmds := make(rueidis.Commands, 0, 2*len(c.tags))
	for _, tag := range c.tags {
		cmds = append(cmds, b.Hmget().Key(metaKey(tag)).Field("version", "damaged").Build(), b.Hkeys().Key(outboxesKey(tag)).Build())
	}
	results := s.read(ctx, fromPrimary, cmds...)

	due := map[int]bool{}
	var sources []int
	var heads rueidis.Commands
	for partition, tag := range c.tags {
		meta, metaErr := results[2*partition].AsStrSlice()
		targets, targetsErr := results[2*partition+1].AsIntSlice()
		if failure := cmp.Or(metaErr, targetsErr); failure != nil {
			err = unavailable("sweeping outboxes", failure)
			continue
		}
		if version, _ := strconv.ParseInt(meta[0], 10, 64); version < c.Version {
			due[partition] = true
		}
		found.Damaged = found.Damaged || meta[1] != ""
		for _, target := range targets {
			sources, heads = append(sources, partition), append(heads, b.Lindex().Key(outboxKey(tag, int(target))).Index(0).Build())
		}
	}
	for i, result := range s.read(ctx, fromPrimary, heads...) {
		if head, err := result.ToString(); err == nil {
			// A head from the future means that the clocks differ: sweeping is always safe.
			age := time.Since(time.UnixMicro(entryID(head)))
			found.Lag = max(found.Lag, age)
			if age.Abs() >= abandonedAfter {
				due[sources[i]] = true
			}
		}
	}

	partitions := make([]int, 0, len(due))
	for partition := range due {
		partitions = append(partitions, partition)
	}
	ends, raiseErr := s.raise(ctx, c, partitions)
	return found, cmp.Or(s.drain(ctx, bulk, c.Space, ends), raiseErr, err)
}

// ClearDamage forgets that partitions lost writes. Call it as a repair starts.
func (s *Store) ClearDamage(ctx context.Context, space Space) error {
	calls := make([]call, len(space.tags))
	for i, tag := range space.tags {
		calls[i] = runIfCall(tag, metaKey(tag), "damaged", "1", commands{{"HDEL", metaKey(tag), "damaged"}})
	}
	return firstError(s.write(ctx, bulk, calls...))
}

func firstError(replies []reply) error {
	for _, r := range replies {
		if r.err != nil {
			return r.err
		}
	}
	return nil
}
