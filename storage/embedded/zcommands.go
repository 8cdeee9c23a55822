package embedded

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

func parseScore(text string) (float64, bool) {
	score, err := strconv.ParseFloat(text, 64)
	return score, err == nil && !math.IsNaN(score)
}

// zaddOptions are those of ZADD that decide which scores change.
type zaddOptions struct{ nx, xx, gt, lt bool }

func (o zaddOptions) allow(score, old float64, exists bool) bool {
	if !exists {
		return !o.xx
	}
	return !o.nx && (score > old && !o.lt || score < old && !o.gt)
}

func (d *database) zadd(args []string) reply {
	var (
		options      zaddOptions
		countChanged bool
	)
	key, pairs := args[1], args[2:]
flags:
	for ; len(pairs) > 0; pairs = pairs[1:] {
		switch strings.ToUpper(pairs[0]) {
		case "NX":
			options.nx = true
		case "XX":
			options.xx = true
		case "GT":
			options.gt = true
		case "LT":
			options.lt = true
		case "CH":
			countChanged = true
		default:
			break flags
		}
	}
	if len(pairs) == 0 || len(pairs)%2 != 0 || options.gt && options.lt || options.nx && options != (zaddOptions{nx: true}) {
		return errSyntax
	}
	entries := make([]entry, 0, 4)
	for pair := range slices.Chunk(pairs, 2) {
		score, ok := parseScore(pair[0])
		if !ok {
			return errNotFloat
		}
		entries = append(entries, entry{score, pair[1]})
	}
	// One at a time, as a member may come twice; but one effect for them all.
	changed, added := entries[:0], 0
	for i, e := range entries {
		old, exists := d.sortedSet(key).score(e.member)
		if !options.allow(e.score, old, exists) {
			continue
		}
		d.keyspace.setScores(key, entries[i:i+1])
		changed = append(changed, e)
		if !exists || countChanged {
			added++
		}
	}
	if len(changed) > 0 {
		d.note(key).setScores(key, changed)
	}
	return added
}

func (d *database) zincrby(args []string) reply {
	old, _ := d.sortedSet(args[1]).score(args[3])
	step, ok := parseScore(args[2])
	if !ok || math.IsNaN(old+step) {
		return errNotFloat
	}
	d.setScores(args[1], []entry{{old + step, args[3]}})
	return old + step
}

func (d *database) zrem(args []string) reply {
	return countIf(args[2:], func(member string) bool { return d.removeMember(args[1], member) })
}

func (d *database) removeEntries(key string, entries []entry) {
	for _, e := range entries {
		d.removeMember(key, e.member)
	}
}

func (d *database) zremrange(args []string) reply {
	list, err := d.readRange(args[0], args[1], args[2:4])
	if err != nil {
		return err
	}
	d.removeEntries(args[1], list.entries)
	return len(list.entries)
}

// zpop replies as RESP2 does, which is what scripts see.
func (d *database) zpop(args []string) reply {
	count := 1
	if len(args) > 2 {
		var err error
		if count, err = strconv.Atoi(args[2]); err != nil || count < 0 {
			return errors.New("ERR value is out of range, must be positive")
		}
	}
	set := d.sortedSet(args[1])
	popped := rangeQuery{reverse: args[0] == "ZPOPMAX", limit: count}.cut(set, 0, set.len())
	d.removeEntries(args[1], popped)
	return flatten(popped)
}

func flatten(entries []entry) []string {
	pairs := make([]string, 0, 2*len(entries))
	for _, e := range entries {
		pairs = append(pairs, e.member, formatNumber(e.score))
	}
	return pairs
}

func (d *database) zrangestore(args []string) reply {
	if d.mini.Exists(args[2]) {
		return errWrongType
	}
	list, err := d.readRange(args[0], args[2], args[3:])
	if err != nil {
		return err
	}
	d.deleteKey(args[1])
	d.setScores(args[1], list.entries)
	return len(list.entries)
}

func (d *database) zcard(args []string) reply { return d.sortedSet(args[1]).len() }

func (d *database) zscore(args []string) reply { return scoreReply(d.sortedSet(args[1]), args[2]) }

func (d *database) zmscore(args []string) reply {
	set, scores := d.sortedSet(args[1]), make([]reply, len(args)-2)
	for i, member := range args[2:] {
		scores[i] = scoreReply(set, member)
	}
	return scores
}

func scoreReply(set *sortedSet, member string) reply {
	if score, ok := set.score(member); ok {
		return score
	}
	return nil
}

func (d *database) zrank(args []string) reply {
	set := d.sortedSet(args[1])
	score, ok := set.score(args[2])
	if !ok {
		return nil
	}
	rank := set.rank(entry{score, args[2]})
	if args[0] == "ZREVRANK" {
		return set.len() - 1 - rank
	}
	return rank
}

func (d *database) zcount(args []string) reply {
	from, to, err := rangeQueryOf(args[0]).ranks(d.sortedSet(args[1]), args[2], args[3])
	if err != nil {
		return err
	}
	return max(0, to-from)
}

// zscan gives the whole set in its first step, as Redis does for a small one.
func (d *database) zscan(args []string) reply {
	pattern, _, err := scanOptions(args[3:])
	if err != nil {
		return err
	}
	set := d.sortedSet(args[1])
	entries := slices.DeleteFunc(set.slice(0, set.len()), func(e entry) bool { return !matchesGlob(pattern, e.member) })
	return []reply{"0", flatten(entries)}
}

func (d *database) zrange(args []string) reply {
	list, err := d.readRange(args[0], args[1], args[2:])
	if err != nil {
		return err
	}
	return list
}
