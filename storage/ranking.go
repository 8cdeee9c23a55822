package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/rueidis"
)

// NameCount is a name and how many items have it.
type NameCount struct {
	Name  string
	Count int64
}

// Compare orders by use, most first, and ties by name.
func (n NameCount) Compare(other NameCount) int {
	return cmp.Or(cmp.Compare(other.Count, n.Count), strings.Compare(n.Name, other.Name))
}

// RankedTags returns the most used tags that come after a given one, which may be
// nil. A tag whose count changes between two calls may be missed or repeated.
func (s *Store) RankedTags(ctx context.Context, space Space, after *NameCount, limit int) ([]NameCount, error) {
	// Names are spread evenly, so each partition is first asked for little more
	// than its share. Those that may hold more of the page are then asked for all.
	share := min(limit, 2*limit/len(space.tags)+3)
	ranks, reads := make([]rankRead, len(space.tags)), make([]Read, len(space.tags))
	for i, tag := range space.tags {
		ranks[i] = newRankRead(countsKey(tag, Tags), after, share)
		reads[i] = &ranks[i]
	}
	var page []NameCount
	for len(reads) > 0 {
		s.Load(ctx, space, reads...)
		page, reads = page[:0], reads[:0]
		for _, rank := range ranks {
			if rank.Err != nil {
				return nil, rank.Err
			}
			page = append(page, rank.found...)
		}
		slices.SortFunc(page, NameCount.Compare)
		page = page[:min(len(page), limit)]
		for i, rank := range ranks {
			found := len(rank.found)
			if rank.limit < int64(limit) && found >= share && (len(page) < limit || rank.found[found-1].Compare(page[limit-1]) < 0) {
				ranks[i] = newRankRead(rank.key, after, limit)
				reads = append(reads, &ranks[i])
			}
		}
	}
	return page, nil
}

// rankRead pages one partition's counts. A range by score cannot begin inside a
// run of equal counts, which may be millions long, so it narrows the ranks
// between which the page begins, and then reads across them with a margin for
// ranks that shift meanwhile.
type rankRead struct {
	key           string
	after         *NameCount
	limit, margin int64

	bracketed bool
	low, high int64 // the page's first rank is in low..high
	found     []NameCount
	Failure
}

func newRankRead(key string, after *NameCount, limit int) rankRead {
	return rankRead{key: key, after: after, limit: int64(limit), margin: 4}
}

const (
	narrowEnough = 16
	probeCount   = 7 // each round trip cuts the bracket to an eighth
	widestMargin = 4096
)

var errRanksChurn = errors.New("the tags' ranks kept changing")

func (r *rankRead) probe(i int) int64 { return r.low + (r.high-r.low)*int64(i+1)/(probeCount+1) }

func (r *rankRead) window() (from, to int64) {
	if r.after == nil {
		return 0, r.limit - 1
	}
	return max(0, r.low-r.margin), r.high + r.limit + r.margin
}

func (r *rankRead) ask(b rueidis.Builder, _ Space, cmds rueidis.Commands) rueidis.Commands {
	ranks := func(from, to int64) rueidis.Completed {
		return b.Zrange().Key(r.key).Min(decimal(from)).Max(decimal(to)).Withscores().Build()
	}
	switch {
	case r.after != nil && !r.bracketed:
		score := decimal(-r.after.Count)
		return append(cmds,
			b.Zcount().Key(r.key).Min("-inf").Max("("+score).Build(),
			b.Zcount().Key(r.key).Min("-inf").Max(score).Build(),
			b.Zrank().Key(r.key).Member(r.after.Name).Build())
	case r.high-r.low > narrowEnough:
		for i := range probeCount {
			cmds = append(cmds, ranks(r.probe(i), r.probe(i)))
		}
		return cmds
	}
	return append(cmds, ranks(r.window()))
}

func (r *rankRead) take(results []rueidis.RedisResult) (bool, error) {
	switch {
	case r.after != nil && !r.bracketed:
		return true, r.takeBracket(results)
	case r.high-r.low > narrowEnough:
		return true, r.takeProbes(results)
	}
	rows, err := parseCounts(results[0])
	if r.found = rows; err != nil || r.after == nil {
		return false, err
	}
	from, to := r.window()
	skip, isThere := slices.BinarySearchFunc(rows, *r.after, NameCount.Compare)
	if isThere {
		skip++
	}
	r.found = rows[skip:]
	if (from == 0 || skip > 0) && (int64(len(r.found)) >= r.limit || int64(len(rows)) <= to-from) {
		return false, nil
	}
	if r.margin *= 4; r.margin > widestMargin {
		return false, errRanksChurn
	}
	r.bracketed = false
	return true, nil
}

func (r *rankRead) takeBracket(results []rueidis.RedisResult) error {
	low, lowErr := results[0].AsInt64()
	high, highErr := results[1].AsInt64()
	r.low, r.high, r.bracketed = low, max(low, high), true
	if rank, err := results[2].AsInt64(); err == nil && low <= rank && rank < high {
		r.low, r.high = rank+1, rank+1
	}
	return cmp.Or(lowErr, highErr)
}

func (r *rankRead) takeProbes(results []rueidis.RedisResult) error {
	low := r.low
	for i, result := range results {
		rows, err := parseCounts(result)
		if err != nil {
			return err
		}
		if len(rows) == 0 || rows[0].Compare(*r.after) > 0 {
			r.high = r.probe(i)
			break
		}
		low = r.probe(i) + 1
	}
	r.low = low
	return nil
}

func parseCounts(result rueidis.RedisResult) ([]NameCount, error) {
	scores, err := result.AsZScores()
	rows := make([]NameCount, len(scores))
	for i, score := range scores {
		rows[i] = NameCount{score.Member, int64(-score.Score)}
	}
	return rows, err
}

// EachCount walks a relation's names, each once, in no order. A scan can repeat
// itself, so it remembers the names of one partition at a time.
func (s *Store) EachCount(ctx context.Context, space Space, r Relation, fn func(NameCount) error) error {
	for _, tag := range space.tags {
		seen := map[string]struct{}{}
		err := s.eachPair(ctx, "ZSCAN", countsKey(tag, r), func(name, score string) error {
			if _, again := seen[name]; again {
				return nil
			}
			seen[name] = struct{}{}
			negative, err := strconv.ParseFloat(score, 64)
			if err != nil {
				return err
			}
			return fn(NameCount{name, int64(-negative)})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
