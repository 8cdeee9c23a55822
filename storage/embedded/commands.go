package embedded

import (
	"errors"
	"path"
	"strconv"
	"strings"
)

// keyKind says what a command's first argument is.
type keyKind int

const (
	miniKey   keyKind = iota // its only key, which miniredis holds
	sortedKey                // its only key, a sorted set
	anyKeys                  // the command sees to its keys itself
)

type command struct {
	kind     keyKind
	writes   bool
	minWords int
	run      func(d *database, args []string) reply // nil for a read that miniredis answers
}

// commands is all that clients and scripts can reach, so no write can pass the journal by.
var commands = commandTable()

func commandTable() map[string]command {
	table := map[string]command{}
	add := func(names string, cmd command) {
		for name := range strings.FieldsSeq(names) {
			table[name] = cmd
		}
	}
	add(`GET GETRANGE STRLEN HGET HMGET HGETALL HEXISTS HKEYS HVALS HLEN HSTRLEN HSCAN
		SCARD SISMEMBER SMISMEMBER SMEMBERS SRANDMEMBER SSCAN LINDEX LLEN LRANGE
		XLEN XRANGE XREVRANGE`, command{miniKey, false, 2, nil})
	add("TIME WAIT", command{anyKeys, false, 1, nil})
	add(`APPEND GETDEL INCR INCRBY DECR DECRBY HSET HINCRBY HINCRBYFLOAT
		LPUSH RPUSH LPOP RPOP LSET LTRIM`, command{miniKey, true, 2, (*database).change})
	add("SETNX HSETNX HDEL SADD SREM XDEL XTRIM", command{miniKey, true, 2, (*database).changeSome})
	add("SET", command{miniKey, true, 3, (*database).set})
	add("SPOP", command{miniKey, true, 2, (*database).spop})
	add("XADD", command{miniKey, true, 5, (*database).xadd})

	add("DEL UNLINK", command{anyKeys, true, 2, (*database).del})
	add("RENAME", command{anyKeys, true, 3, (*database).rename})
	add("EXISTS", command{anyKeys, false, 2, (*database).countExisting})
	add("TYPE", command{anyKeys, false, 2, (*database).typeOf})
	add("SCAN", command{anyKeys, false, 2, (*database).scan})
	add("KEYS", command{anyKeys, false, 2, (*database).keys})

	add("ZADD", command{sortedKey, true, 4, (*database).zadd})
	add("ZINCRBY", command{sortedKey, true, 4, (*database).zincrby})
	add("ZREM", command{sortedKey, true, 3, (*database).zrem})
	add("ZREMRANGEBYRANK ZREMRANGEBYSCORE ZREMRANGEBYLEX", command{sortedKey, true, 4, (*database).zremrange})
	add("ZPOPMIN ZPOPMAX", command{sortedKey, true, 2, (*database).zpop})
	add("ZRANGESTORE", command{anyKeys, true, 5, (*database).zrangestore})
	add("ZCARD", command{sortedKey, false, 2, (*database).zcard})
	add("ZSCORE", command{sortedKey, false, 3, (*database).zscore})
	add("ZMSCORE", command{sortedKey, false, 3, (*database).zmscore})
	add("ZRANK ZREVRANK", command{sortedKey, false, 3, (*database).zrank})
	add("ZCOUNT ZLEXCOUNT", command{sortedKey, false, 4, (*database).zcount})
	add("ZSCAN", command{sortedKey, false, 3, (*database).zscan})
	add("ZRANGE ZREVRANGE ZRANGEBYSCORE ZREVRANGEBYSCORE ZRANGEBYLEX ZREVRANGEBYLEX", command{sortedKey, false, 4, (*database).zrange})
	return table
}

var errNoExpiry = errors.New("ERR the embedded store has no expiry: store the deadline as a value")

func (d *database) set(args []string) reply {
	for _, option := range args[3:] {
		switch strings.ToUpper(option) {
		case "EX", "PX", "EXAT", "PXAT":
			return errNoExpiry
		}
	}
	return d.change(args)
}

// xadd takes only a whole id, straight after the key: any other would come from
// the clock, or from state that a compaction cannot copy.
func (d *database) xadd(args []string) reply {
	if strings.Trim(args[2], "0123456789-") != "" {
		return errors.New("ERR the embedded store needs XADD's id spelt out, with no option before it")
	}
	return d.change(args)
}

// spop journals which members chance picked.
func (d *database) spop(args []string) reply {
	answer := d.ask(args...)
	popped := texts(answer)
	if one, ok := answer.(string); ok {
		popped = []string{one}
	}
	if len(popped) > 0 {
		d.note(args[1]).command(append([]string{"SREM", args[1]}, popped...)...)
	}
	return answer
}

func (d *database) del(args []string) reply { return countIf(args[1:], d.deleteKey) }

func (d *database) countExisting(args []string) reply { return countIf(args[1:], d.exists) }

func countIf(list []string, test func(string) bool) (n int) {
	for _, text := range list {
		if test(text) {
			n++
		}
	}
	return n
}

func (d *database) rename(args []string) reply {
	from, to := args[1], args[2]
	switch {
	case !d.exists(from):
		return errors.New("ERR no such key")
	case from == to:
		return okReply
	}
	d.deleteKey(to)
	set := d.sortedSet(from)
	if set == nil {
		d.note(to)
		return d.change(args)
	}
	d.setScores(to, set.slice(0, set.len()))
	d.deleteKey(from)
	return okReply
}

func (d *database) typeOf(args []string) reply {
	if d.sortedSet(args[1]) != nil {
		return status("zset")
	}
	return d.ask(args...)
}

// scan's cursor is a bucket's number, so it outlasts deletions and restarts.
// The first step also gives all the keys that miniredis holds.
func (d *database) scan(args []string) reply {
	bucket, err := strconv.Atoi(args[1])
	if err != nil || bucket < 0 {
		return errors.New("ERR invalid cursor")
	}
	pattern, count, err := scanOptions(args[2:])
	if err != nil {
		return err
	}
	var keys []string
	if bucket == 0 {
		keys = d.mini.Keys()
	}
	for more := true; more && bucket < bucketCount; bucket++ {
		for key := range d.sorted[bucket] {
			keys = append(keys, key)
		}
		more = len(keys) < count
	}
	if bucket >= bucketCount {
		bucket = 0
	}
	return []reply{strconv.Itoa(bucket), matching(keys, pattern)}
}

func (d *database) keys(args []string) reply {
	keys := d.mini.Keys()
	for _, bucket := range d.sorted[:] {
		for key := range bucket {
			keys = append(keys, key)
		}
	}
	return matching(keys, args[1])
}

func scanOptions(options []string) (pattern string, count int, err error) {
	pattern, count = "*", 10
	for ; len(options) >= 2; options = options[2:] {
		switch strings.ToUpper(options[0]) {
		case "MATCH":
			pattern = options[1]
		case "COUNT":
			if count, err = strconv.Atoi(options[1]); err != nil {
				return "", 0, errNotInteger
			}
		default:
			return "", 0, errSyntax
		}
	}
	if len(options) > 0 {
		return "", 0, errSyntax
	}
	return pattern, count, nil
}

func matching(keys []string, pattern string) []string {
	matches := keys[:0]
	for _, key := range keys {
		if matchesGlob(pattern, key) {
			matches = append(matches, key)
		}
	}
	return matches
}

// matchesGlob hides slashes from path.Match, whose stars alone stop at them.
func matchesGlob(pattern, text string) bool {
	ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(text, "/", "\x00"))
	return ok
}
