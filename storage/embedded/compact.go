package embedded

import (
	"slices"
	"time"
)

const (
	// A journal is compacted once it is twice the size of its data, and this much more.
	compactionSlack = 1 << 20
	// compactionStep bounds how long one step holds up the store.
	compactionStep = 256 << 10
	// compactionRest follows a failure, which is most likely for lack of room.
	compactionRest = 30 * time.Second
	// After so many of its keys were deleted, a compaction also renews miniredis.
	renewalDeletions = 10_000
)

// compaction rewrites the journal as the data it adds up to, a step between
// every two commits. The first step copies all that miniredis holds; each step
// copies some buckets of sorted sets; commits meanwhile go to both files. An
// effect on a sorted set states its result, so it does no harm before the copy.
type compaction struct {
	draft      *journal
	nextBucket int
	miniBytes  int64 // what miniredis's keys took last time
	notBefore  time.Time
}

// step is a copy of some data, as it stands after the commit that goes with it.
type step struct {
	data        effects
	first, last bool
}

// nextStep returns nil if no compaction is due. The caller holds the lock.
func (s *Server) nextStep() *step {
	c, k := &s.compaction, s.db.keyspace
	next := &step{first: c.draft == nil}
	if next.first {
		if s.journal.size < 2*(k.sortedBytes+c.miniBytes)+compactionSlack || time.Now().Before(c.notBefore) {
			return nil
		}
		k.copyMini(&next.data)
		c.nextBucket, c.miniBytes = 0, int64(len(next.data))
		if k.miniDeletions >= renewalDeletions {
			if err := k.renewMini(next.data); err != nil {
				s.log.Warn("could not free the memory of deleted keys", "error", err)
			}
		}
	}
	for ; c.nextBucket < bucketCount && len(next.data) < compactionStep; c.nextBucket++ {
		for key, set := range k.sorted[c.nextBucket] {
			next.data.setScores(key, set.slice(0, set.len()))
		}
	}
	next.last = c.nextBucket == bucketCount
	return next
}

// compact carries out a step. A failure costs only the draft, unless it is returned.
func (s *Server) compact(next *step, committed effects) error {
	c := &s.compaction
	if err := c.write(s.journal.dir, next, committed); err != nil {
		s.log.Warn("could not compact the journal; will try again", "error", err)
		c.abandon()
		c.notBefore = time.Now().Add(compactionRest)
		return nil
	}
	if !next.last {
		return nil
	}
	s.log.Debug("compacted the journal", "from_bytes", s.journal.size, "to_bytes", c.draft.size)
	_ = s.journal.file.Close() // synced, and already replaced
	s.journal, c.draft = c.draft, nil
	return syncFolder(s.journal.dir)
}

func (c *compaction) write(dir string, next *step, committed effects) (err error) {
	record := next.data
	if !next.first {
		record = append(committed, next.data...)
	} else if c.draft, err = draftJournal(dir); err != nil {
		return err
	}
	if err := c.draft.append(record); err != nil || !next.last {
		return err
	}
	return c.draft.install()
}

func (c *compaction) abandon() {
	if c.draft != nil {
		c.draft.discard()
		c.draft = nil
	}
}

// copyMini writes the commands that make every key of miniredis again.
func (k *keyspace) copyMini(out *effects) {
	for _, key := range k.mini.Keys() {
		switch k.mini.Type(key) {
		case "string":
			value, _ := k.mini.Get(key)
			out.command("SET", key, value)
		case "hash":
			out.command(slices.Concat([]string{"HSET", key}, texts(k.ask("HGETALL", key)))...)
		case "set":
			out.command(slices.Concat([]string{"SADD", key}, texts(k.ask("SMEMBERS", key)))...)
		case "list":
			out.command(slices.Concat([]string{"RPUSH", key}, texts(k.ask("LRANGE", key, "0", "-1")))...)
		case "stream":
			k.copyStream(out, key)
		}
	}
}

func (k *keyspace) copyStream(out *effects, key string) {
	entries, _ := k.mini.Stream(key)
	for _, e := range entries {
		out.command(slices.Concat([]string{"XADD", key, e.ID}, e.Values)...)
	}
	if len(entries) == 0 { // unlike other types, a stream outlives its entries
		out.command("XADD", key, "MAXLEN", "0", "0-1", "", "")
	}
}

func elements(answer reply) []reply {
	list, _ := answer.([]reply)
	return list
}

func texts(answer reply) []string {
	list := make([]string, len(elements(answer)))
	for i, element := range elements(answer) {
		list[i], _ = element.(string)
	}
	return list
}
