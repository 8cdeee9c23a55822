package storage

import (
	"context"

	"github.com/redis/rueidis"
)

// Read is a lookup that shares its round trips with others. Each has its own
// error, so one dead partition fails only the reads that need it.
type Read interface {
	// ask appends the commands of the read's next round trip.
	ask(b rueidis.Builder, space Space, cmds rueidis.Commands) rueidis.Commands
	// take consumes their results, and says whether another round trip is needed.
	take(results []rueidis.RedisResult) (more bool, err error)
	fail(err error)
}

// Load fills reads for a user: from replicas, if the store allows that.
func (s *Store) Load(ctx context.Context, space Space, reads ...Read) {
	s.load(ctx, fromAny, space, reads)
}

// LoadCurrent fills reads from the primaries, for work that acts on what it reads.
func (s *Store) LoadCurrent(ctx context.Context, space Space, reads ...Read) {
	s.load(ctx, fromPrimary, space, reads)
}

func (s *Store) load(ctx context.Context, from source, space Space, reads []Read) {
	b, err := s.builder()
	if err != nil {
		for _, read := range reads {
			read.fail(err)
		}
		return
	}
	cmds, ends := make(rueidis.Commands, 0, len(reads)), make([]int, 0, 32)
	for len(reads) > 0 {
		cmds, ends = cmds[:0], ends[:0]
		for _, read := range reads {
			cmds = read.ask(b, space, cmds)
			ends = append(ends, len(cmds))
		}
		results := s.read(ctx, from, cmds...)
		var again []Read
		start := 0
		for i, read := range reads {
			if more, err := read.take(results[start:ends[i]]); err != nil {
				read.fail(unavailable("reading links", err))
			} else if more {
				again = append(again, read)
			}
			start = ends[i]
		}
		reads = again
	}
}

// Failure is the error of a Read.
type Failure struct{ Err error }

func (f *Failure) fail(err error) { f.Err = err }

// NamesRead finds an item's names, in no useful order.
type NamesRead struct {
	Relation Relation
	Item     string

	Names []string
	Failure
}

func (r *NamesRead) ask(b rueidis.Builder, space Space, cmds rueidis.Commands) rueidis.Commands {
	return append(cmds, b.Zrange().Key(itemKey(space.tagOf(r.Item), r.Relation, r.Item)).Min("0").Max("-1").Build())
}

func (r *NamesRead) take(results []rueidis.RedisResult) (more bool, err error) {
	r.Names, err = results[0].AsStrSlice()
	return false, err
}

// Never is the time of a link that is not there. It is later than any other.
const Never int64 = 1 << 62

// TimesRead finds when an item got each of some names.
type TimesRead struct {
	Relation Relation
	Item     string
	Names    []string

	Times []int64 // Never for a name that it lacks
	Failure
}

func (r *TimesRead) ask(b rueidis.Builder, space Space, cmds rueidis.Commands) rueidis.Commands {
	return append(cmds, b.Zmscore().Key(itemKey(space.tagOf(r.Item), r.Relation, r.Item)).Member(r.Names...).Build())
}

func (r *TimesRead) take(results []rueidis.RedisResult) (bool, error) {
	scores, err := results[0].ToArray()
	if err != nil {
		return false, err
	}
	r.Times = make([]int64, len(scores))
	for i := range scores {
		if r.Times[i] = Never; !scores[i].IsNil() {
			at, err := scores[i].AsFloat64()
			if err != nil {
				return false, err
			}
			r.Times[i] = int64(at)
		}
	}
	return false, nil
}

// CountRead finds how many items have a name.
type CountRead struct {
	Subject

	Count int64
	Failure
}

func (r *CountRead) ask(b rueidis.Builder, space Space, cmds rueidis.Commands) rueidis.Commands {
	return append(cmds, b.Zscore().Key(countsKey(space.tagOf(r.Name), r.Relation)).Member(r.Name).Build())
}

func (r *CountRead) take(results []rueidis.RedisResult) (bool, error) {
	score, err := results[0].AsFloat64()
	if r.Count = int64(-score); rueidis.IsRedisNil(err) {
		return false, nil
	}
	return false, err
}

// TotalsRead finds what lua/lib/meta.lua keeps for each partition.
type TotalsRead struct {
	Partitions []PartitionTotals
	TagLinks   int64
	TagEdits   int64 // rises whenever a tag's count changes
	Failure
}

func (r *TotalsRead) ask(b rueidis.Builder, space Space, cmds rueidis.Commands) rueidis.Commands {
	for _, tag := range space.tags {
		cmds = append(cmds, b.Hmget().Key(metaKey(tag)).Field("links:t", "links:u", "writes", "edits").Build())
	}
	return cmds
}

func (r *TotalsRead) take(results []rueidis.RedisResult) (bool, error) {
	for _, result := range results {
		n, err := result.AsIntSlice()
		if err != nil {
			return false, err
		}
		r.Partitions = append(r.Partitions, PartitionTotals{n[0], n[1], n[2]})
		r.TagLinks, r.TagEdits = r.TagLinks+n[0], r.TagEdits+n[3]
	}
	return false, nil
}
