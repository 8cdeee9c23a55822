package storage

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/rueidis"
)

// ListRead finds a stretch of a name's list, with single-key commands, which go
// on working while a slot moves. A short list takes one round trip; a long one
// takes one for its directory and one for its shards, or two if they are sparse.
//
// It is no snapshot: a link added or removed meanwhile may or may not be seen.
// Every link that stands throughout is, because a shard that gives links away
// changes its key (lua/lib/shards.lua), and a missing key starts the read again.
type ListRead struct {
	Subject
	Oldest       bool
	After        *Position // exclusive, in reading order
	Since, Until int64     // inclusive and exclusive; an Until of 0 is no bound
	Limit        int

	Links []Position // fewer than Limit only at the end of the list
	Failure

	start    *Position
	shards   []string // the labels yet to be read; nil before the directory is
	asked    int      // how many of them this round trip reads
	first    bool     // shards[0] is where start lies
	restarts int
}

const (
	timeDigits   = 13
	mostRestarts = 100
)

var errListChurns = errors.New("a list's shards kept changing, or its directory is damaged")

// place spells a position as directories sort it.
func place(p Position) string {
	at := decimal(p.At)
	return strings.Repeat("0", max(0, timeDigits-len(at))) + at + p.Item
}

func (r *ListRead) ask(b rueidis.Builder, space Space, cmds rueidis.Commands) rueidis.Commands {
	tag := space.tagOf(r.Name)
	if r.shards == nil {
		return r.askDirectory(b, tag, cmds)
	}
	for i, label := range r.shards[:r.asked] {
		key := shardKey(tag, r.Relation, label, r.Name)
		cmds = r.askLinks(b, key, r.first && i == 0, cmds)
		if r.mayGiveNothing(i) {
			cmds = append(cmds, b.Exists().Key(key).Build())
		}
	}
	return cmds
}

func (r *ListRead) take(results []rueidis.RedisResult) (bool, error) {
	if r.shards == nil {
		return r.takeDirectory(results)
	}
	for i := range r.asked {
		var err error
		before := len(r.Links)
		if results, err = r.takeLinks(results, r.first && i == 0); err != nil {
			return false, err
		}
		exists := len(r.Links) > before
		if r.mayGiveNothing(i) {
			if exists, err = results[0].AsBool(); err != nil {
				return false, err
			}
			results = results[1:]
		}
		if !exists {
			return r.restart()
		}
		if len(r.Links) >= r.Limit {
			break
		}
	}
	// No shard is empty, so one for each missing link is enough.
	r.shards, r.first = r.shards[r.asked:], false
	r.finish()
	r.asked = min(len(r.shards), r.Limit-len(r.Links))
	return r.asked > 0, nil
}

// mayGiveNothing says whether the i-th shard asked for can exist and yet have no
// link in range. For any other, an empty answer means that its key is gone.
func (r *ListRead) mayGiveNothing(i int) bool {
	return r.Since > 0 || r.Until > 0 || r.start != nil && r.first && i == 0
}

func (r *ListRead) restart() (bool, error) {
	if r.restarts++; r.restarts > mostRestarts {
		return false, errListChurns
	}
	r.shards, r.Links = nil, nil
	return true, nil
}

// finish puts the links in order. They are already, unless a shard's range grew
// between two commands.
func (r *ListRead) finish() {
	slices.SortFunc(r.Links, func(p, q Position) int { return p.Compare(q, r.Oldest) })
	r.Links = slices.Compact(r.Links)
	r.Links = r.Links[:min(len(r.Links), r.Limit)]
}

// findStart returns the position that the read begins beyond, or nil for the
// list's very start. No link has an empty id.
func (r *ListRead) findStart() *Position {
	var bound *Position
	if r.Oldest && r.Since > 0 {
		bound = &Position{At: r.Since}
	} else if !r.Oldest && r.Until > 0 {
		bound = &Position{At: r.Until}
	}
	if r.After == nil || bound != nil && r.After.Compare(*bound, r.Oldest) < 0 {
		return bound
	}
	return r.After
}

// askDirectory reads the list both as a short and as a long one. The order of the
// commands is what lets takeDirectory notice it becoming long in between.
func (r *ListRead) askDirectory(b rueidis.Builder, tag string, cmds rueidis.Commands) rueidis.Commands {
	r.start = r.findStart()
	directory := directoryKey(tag, r.Relation, r.Name)
	cmds = append(cmds, b.Zcard().Key(directory).Build(), b.Zscore().Key(countsKey(tag, r.Relation)).Member(r.Name).Build())
	cmds = r.askLinks(b, shortListKey(tag, r.Relation, r.Name), true, cmds)

	// The first shard may hold nothing beyond start.
	most := int64(r.Limit + 1)
	below, above := "+", "-"
	if r.start != nil {
		seek := place(*r.start) + "\x02"
		below, above = "["+seek, "("+seek
	}
	if !r.Oldest {
		return append(cmds, b.Zrevrangebylex().Key(directory).Max(below).Min("-").Limit(0, most).Build())
	}
	if r.start != nil {
		cmds = append(cmds, b.Zrevrangebylex().Key(directory).Max(below).Min("-").Limit(0, 1).Build())
	}
	return append(cmds, b.Zrangebylex().Key(directory).Min(above).Max("+").Limit(0, most).Build())
}

func (r *ListRead) takeDirectory(results []rueidis.RedisResult) (bool, error) {
	shardCount, err := results[0].AsInt64()
	if err != nil {
		return false, err
	}
	score, _ := results[1].AsFloat64() // only a hint
	if results, err = r.takeLinks(results[2:], true); err != nil {
		return false, err
	}
	var entries []string
	for _, result := range results {
		found, err := result.AsStrSlice()
		if err != nil {
			return false, err
		}
		entries = append(entries, found...)
	}
	if len(entries) == 0 {
		r.finish()
		return false, nil
	}
	if shardCount == 0 {
		return r.restart()
	}

	r.Links, r.shards, r.first = make([]Position, 0, r.Limit), r.labelsInRange(entries), true
	perShard := max(1, -score/float64(shardCount))
	r.asked = min(len(r.shards), int(float64(r.Limit)/perShard)+2)
	return r.asked > 0, nil
}

func (r *ListRead) labelsInRange(entries []string) []string {
	labels := make([]string, 0, len(entries))
	for _, entry := range entries {
		bound, label, _ := strings.Cut(entry, "\x01")
		at, _ := strconv.ParseInt(bound[:min(len(bound), timeDigits)], 10, 64)
		if r.Oldest && r.Until > 0 && at >= r.Until {
			break
		}
		if len(labels) > 0 && label == labels[0] {
			labels = labels[1:] // its bound rose past start between the two commands
		}
		if labels = append(labels, label); !r.Oldest && at < r.Since {
			break
		}
	}
	return labels
}

// hasTies says whether the set in which start lies needs a second command, for
// the links that share its time: a range by score cannot begin among them.
func (r *ListRead) hasTies(holdsStart bool) bool {
	return holdsStart && r.start != nil && r.start.Item != ""
}

func (r *ListRead) askLinks(b rueidis.Builder, key string, holdsStart bool, cmds rueidis.Commands) rueidis.Commands {
	low, high := "-inf", "+inf"
	if r.Since > 0 {
		low = decimal(r.Since)
	}
	if r.Until > 0 {
		high = "(" + decimal(r.Until)
	}
	if r.hasTies(holdsStart) {
		at := decimal(r.start.At)
		cmds = append(cmds, b.Zrangebyscore().Key(key).Min(at).Max(at).Build())
		if r.Oldest {
			low = "(" + at
		} else {
			high = "(" + at
		}
	}
	most := int64(r.Limit - len(r.Links))
	if r.Oldest {
		return append(cmds, b.Zrangebyscore().Key(key).Min(low).Max(high).Withscores().Limit(0, most).Build())
	}
	return append(cmds, b.Zrevrangebyscore().Key(key).Max(high).Min(low).Withscores().Limit(0, most).Build())
}

// takeLinks consumes the results of one askLinks, and returns the rest.
func (r *ListRead) takeLinks(results []rueidis.RedisResult, holdsStart bool) ([]rueidis.RedisResult, error) {
	if r.hasTies(holdsStart) {
		items, err := results[0].AsStrSlice()
		if err != nil {
			return nil, err
		}
		if !r.Oldest {
			slices.Reverse(items)
		}
		for _, item := range items {
			if len(r.Links) < r.Limit {
				r.keep(Position{r.start.At, item})
			}
		}
		results = results[1:]
	}
	links, err := results[0].AsZScores()
	r.Links = slices.Grow(r.Links, len(links))
	for _, link := range links {
		r.keep(Position{int64(link.Score), link.Member})
	}
	return results[1:], err
}

func (r *ListRead) keep(p Position) {
	if (r.start == nil || r.start.Compare(p, r.Oldest) < 0) && p.At >= r.Since && p.At < cmp.Or(r.Until, Never) {
		r.Links = append(r.Links, p)
	}
}
