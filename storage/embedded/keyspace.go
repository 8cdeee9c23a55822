package embedded

import (
	"bufio"
	"bytes"
	"strings"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/cespare/xxhash/v2"
)

// bucketCount cuts the keys into the steps of SCAN and of a compaction.
const bucketCount = 4096

func bucketOf(key string) int { return int(xxhash.Sum64String(key) % bucketCount) }

// keyspace is the data in memory. miniredis holds every type but sorted sets:
// it sorts a whole set for each range that is read, and every link is in one.
type keyspace struct {
	mini   *miniredis.Miniredis
	sorted [bucketCount]map[string]*sortedSet

	sortedBytes   int64 // about what the sorted sets take in a compacted journal
	miniDeletions int   // since mini was made

	peer    *server.Peer
	replies bytes.Buffer
	reader  *bufio.Reader
}

// What a sorted set and an entry take in the journal, beside their text.
const (
	setOverhead   = 3
	entryOverhead = 9
)

func newKeyspace() (*keyspace, error) {
	k := &keyspace{mini: miniredis.NewMiniRedis()}
	k.peer = server.NewPeer(bufio.NewWriter(&k.replies))
	k.reader = bufio.NewReader(&k.replies)
	// Dialling is the only way to start miniredis without a port.
	first, err := k.mini.Dial()
	if err != nil {
		return nil, err
	}
	return k, first.Close()
}

// renewMini moves to a new miniredis, made from a copy of the old one's keys.
// miniredis remembers the name of every key that it ever held.
func (k *keyspace) renewMini(copied effects) error {
	fresh, err := newKeyspace()
	if err != nil {
		return err
	}
	if err = fresh.replay(copied); err == nil {
		k.mini, fresh.mini, k.miniDeletions = fresh.mini, k.mini, 0
	}
	fresh.mini.Close()
	return err
}

// relay runs a command in miniredis. The reply is valid until the next one.
func (k *keyspace) relay(args []string) encoded {
	k.replies.Reset()
	k.mini.Server().Dispatch(k.peer, args)
	k.peer.Flush()
	return k.replies.Bytes()
}

// ask runs a command in miniredis and decodes the reply.
func (k *keyspace) ask(args ...string) reply {
	k.relay(args)
	k.reader.Reset(&k.replies)
	answer, err := server.ParseReply(k.reader)
	if err != nil {
		return err
	}
	return answer
}

func (k *keyspace) sortedSet(key string) *sortedSet { return k.sorted[bucketOf(key)][key] }

func (k *keyspace) exists(key string) bool { return k.sortedSet(key) != nil || k.mini.Exists(key) }

// setScores copies the text that it keeps, which may be part of a long command.
func (k *keyspace) setScores(key string, entries []entry) {
	bucket := &k.sorted[bucketOf(key)]
	set := (*bucket)[key]
	if set == nil {
		if *bucket == nil {
			*bucket = map[string]*sortedSet{}
		}
		set = &sortedSet{flat: make([]entry, 0, min(len(entries), flatMembers))}
		(*bucket)[strings.Clone(key)] = set
		k.sortedBytes += int64(len(key) + setOverhead)
	}
	for _, e := range entries {
		if old, ok := set.score(e.member); ok {
			set.remove(entry{old, e.member})
		} else {
			k.sortedBytes += int64(len(e.member) + entryOverhead)
		}
		set.insert(entry{e.score, strings.Clone(e.member)})
	}
}

func (k *keyspace) removeMember(key, member string) bool {
	set := k.sortedSet(key)
	score, ok := set.score(member)
	if !ok {
		return false
	}
	set.remove(entry{score, member})
	k.sortedBytes -= int64(len(member) + entryOverhead)
	if set.len() == 0 {
		k.dropSortedSet(key)
	}
	return true
}

func (k *keyspace) dropSortedSet(key string) bool {
	set := k.sortedSet(key)
	if set == nil {
		return false
	}
	for _, e := range set.slice(0, set.len()) {
		k.sortedBytes -= int64(len(e.member) + entryOverhead)
	}
	k.sortedBytes -= int64(len(key) + setOverhead)
	delete(k.sorted[bucketOf(key)], key)
	return true
}

func (k *keyspace) deleteKey(key string) bool {
	if k.dropSortedSet(key) {
		return true
	}
	deleted := k.mini.Del(key)
	if deleted {
		k.miniDeletions++
	}
	return deleted
}

// change runs a write command in miniredis, which keeps its arguments.
func (k *keyspace) change(args []string) reply {
	kept := make([]string, len(args))
	for i, arg := range args {
		kept[i] = strings.Clone(arg)
	}
	return k.ask(kept...)
}
