package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"

	"github.com/redis/rueidis"
)

var recountScript = newScript("recount", "keys", "partition", "order", "shards")

// Recount is what counting one list found, as of one moment.
type Recount struct {
	Subject
	Counted, Stored int64
	EmptyShards     int64 // directory entries with no links behind them
	Finished        bool  // false if another recount kept interrupting it
}

// Recount counts lists, and with repair mends their counts and directories.
func (s *Store) Recount(ctx context.Context, space Space, subjects []Subject, repair bool) ([]Recount, error) {
	token := rand.Text()
	step := func(subject Subject, which string) call {
		return call{recountScript, space.tagOf(subject.Name),
			[]string{decimal(space.born), string(subject.Relation), subject.Name, flag(repair), which, token}}
	}
	calls := make([]call, len(subjects))
	for i, subject := range subjects {
		calls[i] = step(subject, "short")
	}
	recounts := make([]Recount, len(subjects))
	for i, r := range s.write(ctx, bulk, calls...) {
		recounts[i].Subject = subjects[i]
		for starts := 0; ; {
			status, err := recounts[i].take(r)
			if err != nil {
				return nil, err
			}
			which := "next"
			if status != "more" {
				which, starts = "first", starts+1
			}
			if status == "done" || starts > 3 {
				break
			}
			r = s.write(ctx, bulk, step(subjects[i], which))[0]
		}
	}
	return recounts, nil
}

func (c *Recount) take(r reply) (status string, err error) {
	if r.err != nil {
		return "", r.err
	}
	parts, err := r.msg.ToArray()
	if err != nil {
		return "", fmt.Errorf("reading a recount: %w", err)
	}
	var numbers [3]int64
	for i, part := range parts[1:] {
		numbers[i], _ = part.AsInt64()
	}
	status, err = parts[0].ToString()
	c.EmptyShards, c.Counted, c.Stored, c.Finished = c.EmptyShards+numbers[0], numbers[1], numbers[2], status == "done"
	return status, err
}

// WalkCounts takes one step through the names that one partition has counts for.
func (s *Store) WalkCounts(ctx context.Context, space Space, partition int, r Relation, cursor string) (subjects []Subject, next string, err error) {
	pairs, next, err := s.scanKey(ctx, "ZSCAN", countsKey(space.tags[partition], r), cursor)
	for i := 0; i < len(pairs); i += 2 {
		subjects = append(subjects, Subject{r, pairs[i]})
	}
	return subjects, next, err
}

// PartitionTotals is how many links a partition's items have, which the quota
// is checked against.
type PartitionTotals struct {
	TagLinks  int64 `json:"t"`
	UserLinks int64 `json:"u"`
	Writes    int64 `json:"w"` // the same in two readings only if no link changed between them
}

// PartitionOfItem returns the partition that holds an item.
func (s Space) PartitionOfItem(item string) int { return s.partitionOf(item) }

// SetTotals corrects a partition's totals, unless it has been written since Writes was read.
func (s *Store) SetTotals(ctx context.Context, space Space, partition int, t PartitionTotals) (bool, error) {
	tag := space.tags[partition]
	set := commands{{"HSET", metaKey(tag), "links:t", decimal(t.TagLinks), "links:u", decimal(t.UserLinks)}}
	return s.runIf(ctx, tag, metaKey(tag), "writes", decimal(t.Writes), set)
}

// Listless returns the subjects that have neither a short list nor a directory.
func (s *Store) Listless(ctx context.Context, space Space, subjects []Subject) ([]Subject, error) {
	b, err := s.builder()
	if err != nil {
		return nil, err
	}
	cmds := make(rueidis.Commands, 0, 2*len(subjects))
	for _, subject := range subjects {
		tag := space.tagOf(subject.Name)
		cmds = append(cmds,
			b.Exists().Key(shortListKey(tag, subject.Relation, subject.Name)).Build(),
			b.Exists().Key(directoryKey(tag, subject.Relation, subject.Name)).Build())
	}
	results := s.read(ctx, fromPrimary, cmds...)
	var listless []Subject
	for i, subject := range subjects {
		short, shortErr := results[2*i].AsBool()
		long, longErr := results[2*i+1].AsBool()
		if err := cmp.Or(shortErr, longErr); err != nil {
			return nil, unavailable("looking for lists", err)
		}
		if !short && !long {
			listless = append(listless, subject)
		}
	}
	return listless, nil
}
