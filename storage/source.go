package storage

import (
	"context"
	"fmt"
	"strconv"

	"github.com/redis/rueidis"
)

// StaleError says that a partition has a newer catalog than the one a write was
// made under. That part of the write changed nothing.
type StaleError struct{ Version int64 }

func (e *StaleError) Error() string {
	return fmt.Sprintf("a partition is at catalog version %d", e.Version)
}

// newSourceScript loads a script that is framed by lua/lib/source.lua.
func newSourceScript(name string) *script {
	return newScript(name, "keys", "partition", "meta", "order", "shards", "lists", "source")
}

// places tells a source script the partition of each name that it may send to.
// A product of one partition needs none.
type places map[string]string

func (s Space) place(known places, name string) places {
	if len(s.tags) == 1 {
		return nil
	}
	if known == nil {
		known = places{}
	}
	known[name] = strconv.Itoa(s.partitionOf(name))
	return known
}

func (c *Catalog) sourceCall(script *script, partition int, known places, args ...string) call {
	placed := ""
	if len(known) > 0 {
		placed = toJSON(known)
	} else if len(c.tags) > 1 {
		placed = "{}"
	}
	return call{script, c.tags[partition], append([]string{decimal(c.Version), strconv.Itoa(partition), placed}, args...)}
}

// sourceReply is what a source script answered.
type sourceReply struct {
	results  []rueidis.RedisMessage
	ends     []outboxEnd
	unplaced []string
}

func parseSourceReply(partition int, r reply) (sourceReply, error) {
	if r.err != nil {
		return sourceReply{}, r.err
	}
	parts, err := r.msg.ToArray()
	if err != nil {
		return sourceReply{}, fmt.Errorf("reading the reply to a link write: %w", err)
	}
	var parsed sourceReply
	switch status, _ := parts[0].ToString(); status {
	case "stale":
		version, err := parts[1].AsInt64()
		if err == nil {
			err = &StaleError{version}
		}
		return parsed, err
	case "unplaced":
		all, err := r.msg.AsStrSlice()
		if err == nil {
			parsed.unplaced = all[1:]
		}
		return parsed, err
	}
	if parsed.ends, err = parseOutboxEnds(partition, parts[1]); err != nil {
		return parsed, err
	}
	parsed.results, err = parts[2].ToArray()
	return parsed, err
}

// runSources runs one source script in each of some partitions, and drains
// what they sent.
func (s *Store) runSources(ctx context.Context, c *Catalog, calls map[int]call) error {
	partitions, batch := make([]int, 0, len(calls)), make([]call, 0, len(calls))
	for partition, call := range calls {
		partitions, batch = append(partitions, partition), append(batch, call)
	}
	var ends []outboxEnd
	for i, r := range s.write(ctx, bulk, batch...) {
		parsed, err := parseSourceReply(partitions[i], r)
		if err != nil {
			return err
		}
		ends = append(ends, parsed.ends...)
	}
	return s.drain(ctx, bulk, c.Space, ends)
}
