package storage

import (
	"context"
	"slices"
	"strconv"

	"github.com/redis/rueidis"
)

var saveSearchesScript = newSuggestScript("save_searches")

// SearchesPerSave is the most records that one script saves, to keep it short.
const SearchesPerSave = 256

// SearchRecords returns the record of each of some distinct texts; that of an
// unknown one is empty.
func (s *Store) SearchRecords(ctx context.Context, shard SearchShard, texts []string) ([]*SearchRecord, error) {
	b, err := s.builder()
	if err != nil {
		return nil, err
	}
	var cmds rueidis.Commands
	for some := range slices.Chunk(texts, SearchesPerSave) {
		cmds = append(cmds, b.Hmget().Key(searchesKey(shard.tag())).Field(some...).Build())
	}
	records := make([]*SearchRecord, 0, len(texts))
	for _, result := range s.read(ctx, fromPrimary, cmds...) {
		stored, err := result.AsStrSlice()
		if err != nil {
			return nil, unavailable("reading search counts", err)
		}
		for _, one := range stored {
			records = append(records, s.searchRecord(shard, texts[len(records)], one))
		}
	}
	return records, nil
}

// searchRecord forgets a damaged record, which would else hold up its log for ever.
func (s *Store) searchRecord(shard SearchShard, text, stored string) *SearchRecord {
	record, err := decodeSearch(text, stored)
	if err != nil {
		s.log.Warn("counting a search from zero", "product", shard.id, "error", err)
	}
	return record
}

// SaveSearches saves records from SearchRecords, SearchesPerSave at a time: all
// of those or, with ErrOvertaken, none. It returns how many searches the shard holds.
func (s *Store) SaveSearches(ctx context.Context, shard SearchShard, records []*SearchRecord) (int64, error) {
	var calls []call
	for some := range slices.Chunk(records, SearchesPerSave) {
		calls = append(calls, shard.saveCall(some, "", "", ""))
	}
	return s.saveSearches(ctx, bulk, calls...)
}

// saveCall also stamps the records as saved, so that a further call can follow it.
func (s SearchShard) saveCall(records []*SearchRecord, firstID, lastID, counter string) call {
	public := slices.ContainsFunc(records, func(r *SearchRecord) bool { return r.Public })
	args := append(make([]string, 0, 4+5*len(records)), flag(public), firstID, lastID, counter)
	for _, r := range records {
		stored := r.encode()
		args = append(args, r.Text, r.stamp, stored, decimal(r.rank()), decimal(r.oldestHour()))
		r.stamp = stampOf(stored)
	}
	return s.suggestCall(saveSearchesScript, s.tag(), args...)
}

func (s *Store) saveSearches(ctx context.Context, l lane, calls ...call) (held int64, err error) {
	for _, r := range s.write(ctx, l, calls...) {
		words, err := verdict(r)
		if err == nil {
			held, err = strconv.ParseInt(words[0], 10, 64)
		}
		if err != nil {
			return 0, err
		}
	}
	return held, nil
}

// RarestSearches returns texts that are not among a shard's keep most made.
// Ranks count from the top, so callers that overlap cannot between them choose
// more than the surplus.
func (s *Store) RarestSearches(ctx context.Context, shard SearchShard, keep, most int64) ([]string, error) {
	b, err := s.builder()
	if err != nil {
		return nil, err
	}
	return s.searchesToDrop(ctx, b.Zrevrange().Key(searchRanksKey(shard.tag())).Start(keep).Stop(keep+most-1).Build())
}

// SearchesBefore returns up to SearchesPerSave texts whose records hold an hour
// before the given one.
func (s *Store) SearchesBefore(ctx context.Context, shard SearchShard, hour int64) ([]string, error) {
	b, err := s.builder()
	if err != nil {
		return nil, err
	}
	return s.searchesToDrop(ctx, b.Zrangebyscore().Key(searchAgesKey(shard.tag())).Min("-inf").Max(decimal(hour-1)).Limit(0, SearchesPerSave).Build())
}

func (s *Store) searchesToDrop(ctx context.Context, cmd rueidis.Completed) ([]string, error) {
	texts, err := s.read(ctx, fromPrimary, cmd)[0].AsStrSlice()
	return texts, unavailable("choosing searches to drop", err)
}

// EachPublicSearch gives each of a shard's public searches once, with its total.
func (s *Store) EachPublicSearch(ctx context.Context, shard SearchShard, fn func(text string, total int64)) error {
	seen := map[string]bool{}
	return s.eachPair(ctx, "ZSCAN", searchRanksKey(shard.tag()), func(text, score string) error {
		rank, err := strconv.ParseFloat(score, 64)
		if int64(rank)%2 == 1 && !seen[text] {
			seen[text] = true
			fn(text, int64(rank)/2)
		}
		return err
	})
}

// EachSearchRecord walks a shard's records. One may come twice.
func (s *Store) EachSearchRecord(ctx context.Context, shard SearchShard, fn func(*SearchRecord) error) error {
	return s.eachPair(ctx, "HSCAN", searchesKey(shard.tag()), func(text, stored string) error {
		return fn(s.searchRecord(shard, text, stored))
	})
}
