package storage

import (
	"context"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"tagwell/problem"
)

var logSearchScript = newSuggestScript("log_search")

var errBacklogFull = &problem.Error{
	Code:       problem.Unavailable,
	Message:    "searches are arriving faster than they can be counted; this one was not recorded, so send it again later",
	RetryAfter: time.Second,
}

// SearchShard is the searches of one partition: their log and their records.
type SearchShard struct {
	Space
	Partition int
}

// SearchShardOf returns where a clean search text belongs.
func (s Space) SearchShardOf(text string) SearchShard { return SearchShard{s, s.partitionOf(text)} }

// SearchShards returns the shard of each partition.
func (s Space) SearchShards() []SearchShard {
	shards := make([]SearchShard, len(s.tags))
	for i := range shards {
		shards[i] = SearchShard{s, i}
	}
	return shards
}

func (s SearchShard) tag() string { return s.tags[s.Partition] }

// LogSearch appends a clean search to its shard's log, unless backlog searches
// are waiting there.
func (s *Store) LogSearch(ctx context.Context, shard SearchShard, text string, user uint64, backlog int64) error {
	hash := string(binary.LittleEndian.AppendUint64(nil, user))
	r := s.write(ctx, interactive, shard.suggestCall(logSearchScript, shard.tag(), decimal(backlog), text, hash))[0]
	if r.err != nil {
		return r.err
	}
	switch answer, err := r.msg.ToString(); answer {
	case "full":
		return errBacklogFull
	case "closed":
		return ErrProductGone
	default:
		return unavailable("logging a search", err)
	}
}

// SearchState is how far a shard has got.
type SearchState struct {
	SearchShard
	Logged    int64  // the serial number of the log's last entry
	Counted   int64  // the checkpoint: the last entry that the records include
	Counter   string // who moved the checkpoint last
	CountedAt time.Time
	Held      int64 // distinct searches
	Revision  int64 // rises whenever a public search changes
}

// SearchStates reads the given partitions, or with none given all. One that
// cannot be read is left out, beside an error.
func (s *Store) SearchStates(ctx context.Context, space Space, partitions ...int) ([]SearchState, error) {
	b, err := s.builder()
	if err != nil {
		return nil, err
	}
	if len(partitions) == 0 {
		partitions = space.everyPartition()
	}
	cmds := make(rueidis.Commands, len(partitions))
	for i, partition := range partitions {
		cmds[i] = b.Hgetall().Key(searchStateKey(space.tags[partition])).Build()
	}
	states := make([]SearchState, 0, len(cmds))
	for i, result := range s.read(ctx, fromPrimary, cmds...) {
		fields, failure := result.AsStrMap()
		if failure != nil {
			err = unavailable("reading the state of searches", failure)
			continue
		}
		states = append(states, SearchState{
			SearchShard: SearchShard{space, partitions[i]},
			Logged:      hashNumber(fields, "logged"),
			Counted:     hashNumber(fields, "counted"),
			Counter:     fields["counter"],
			CountedAt:   time.UnixMilli(hashNumber(fields, "countedAt")),
			Held:        hashNumber(fields, "held"),
			Revision:    hashNumber(fields, "revision"),
		})
	}
	return states, err
}

// LoggedSearch is one entry of a log.
type LoggedSearch struct {
	Serial int64
	At     int64 // Unix milliseconds, on Redis's clock
	Text   string
	User   uint64
}

func (l LoggedSearch) id() string { return decimal(l.Serial) + "-" + decimal(l.At) }

// UncountedSearches returns the first entries after a shard's checkpoint.
func (s *Store) UncountedSearches(ctx context.Context, shard SearchShard, most int) ([]LoggedSearch, error) {
	b, err := s.builder()
	if err != nil {
		return nil, err
	}
	cmd := b.Xrange().Key(searchLogKey(shard.tag())).Start("-").End("+").Count(int64(most)).Build()
	entries, err := s.read(ctx, fromPrimary, cmd)[0].AsXRangeSlices()
	if err != nil {
		return nil, unavailable("reading the search log", err)
	}
	logged := make([]LoggedSearch, len(entries))
	for i, entry := range entries {
		if len(entry.FieldValues) != 1 || len(entry.FieldValues[0].Field) != 8 {
			return nil, fmt.Errorf("entry %s of %s is not a search", entry.ID, searchLogKey(shard.tag()))
		}
		serial, at, _ := strings.Cut(entry.ID, "-")
		logged[i].Serial, _ = strconv.ParseInt(serial, 10, 64)
		logged[i].At, _ = strconv.ParseInt(at, 10, 64)
		logged[i].Text = entry.FieldValues[0].Value
		logged[i].User = binary.LittleEndian.Uint64([]byte(entry.FieldValues[0].Field))
	}
	return logged, nil
}

// CountSearches has add put entries, from the start of the log, into their
// records. It saves them in stretches, each of which also moves the checkpoint
// and trims the log: all or, with ErrOvertaken, nothing from that stretch on. It
// returns how many searches the shard holds.
//
// It takes two round trips for any number of entries, so that it outpaces
// LogSearch when round trips are what both wait for. It waits for no replica: a
// failover that loses a step also brings back its stretch.
func (s *Store) CountSearches(ctx context.Context, shard SearchShard, entries []LoggedSearch, counter string, add func(*SearchRecord, LoggedSearch)) (int64, error) {
	var texts []string
	places := make(map[string]int, len(entries))
	for _, entry := range entries {
		if _, known := places[entry.Text]; !known {
			places[entry.Text], texts = len(texts), append(texts, entry.Text)
		}
	}
	records, err := s.SearchRecords(ctx, shard, texts)
	if err != nil {
		return 0, err
	}

	var calls []call
	var changed []*SearchRecord
	isChanged, first := make([]bool, len(records)), 0
	for i, entry := range entries {
		place := places[entry.Text]
		if add(records[place], entry); !isChanged[place] {
			isChanged[place], changed = true, append(changed, records[place])
		}
		if len(changed) == SearchesPerSave || i == len(entries)-1 {
			calls = append(calls, shard.saveCall(changed, entries[first].id(), entry.id(), counter))
			changed, first = changed[:0], i+1
			clear(isChanged)
		}
	}
	return s.saveSearches(ctx, unconfirmed, calls...)
}
