package storage

import (
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"
)

// MostSearchCount is where a search's total stops, so that its rank stays exact in a float.
const MostSearchCount = 1_000_000_000_000_000

// HourCount is how often a search was made in one hour, counted from 1970.
type HourCount struct{ Hour, Count int64 }

// SearchRecord is all that is kept of one search text. Saving one without
// hours drops it.
type SearchRecord struct {
	Text     string
	Public   bool        // enough users have made it
	Users    []uint64    // their hashes, until it is public
	Hours    []HourCount // of recorded searches, oldest first
	Imported []HourCount // of the last import that named it, likewise
	Import   ImportMark

	stamp string // the checksum of the stored record that this was read from
}

// ImportMark is how far an import has got with one search.
type ImportMark struct {
	Run      uint64
	Row      int64
	Replaced bool // an earlier import had counted it
}

// Total returns how often the search was made in the hours that are kept.
func (r *SearchRecord) Total() int64 {
	var total int64
	for _, hours := range [][]HourCount{r.Hours, r.Imported} {
		for _, h := range hours {
			total = min(total+h.Count, MostSearchCount)
		}
	}
	return total
}

// rank is the score in the ranks key: by total, with Public as the lowest bit.
func (r *SearchRecord) rank() int64 {
	if r.Public {
		return 2*r.Total() + 1
	}
	return 2 * r.Total()
}

func (r *SearchRecord) oldestHour() int64 {
	oldest := Never
	for _, hours := range [][]HourCount{r.Hours, r.Imported} {
		if len(hours) > 0 {
			oldest = min(oldest, hours[0].Hour)
		}
	}
	return oldest
}

const stampSize = 8

func stampOf(stored string) string { return stored[:min(len(stored), stampSize)] }

const (
	publicFlag = 1 << iota
	replacedFlag
)

var errSearchRecord = errors.New("a search's record is damaged")

// encode returns the XXH64 of the rest, then unsigned varints: flags, the
// import's run and row, and three lists, each after its length: user hashes,
// recorded hours and imported hours. An hour is its distance from the one
// before, and its count.
func (r *SearchRecord) encode() string {
	if len(r.Hours)+len(r.Imported) == 0 {
		return ""
	}
	var flags uint64
	if r.Public {
		flags |= publicFlag
	}
	if r.Import.Replaced {
		flags |= replacedFlag
	}
	out := make([]byte, stampSize, 96)
	put := func(numbers ...uint64) {
		for _, n := range numbers {
			out = binary.AppendUvarint(out, n)
		}
	}
	put(flags, r.Import.Run, uint64(r.Import.Row), uint64(len(r.Users)))
	put(r.Users...)
	for _, hours := range [][]HourCount{r.Hours, r.Imported} {
		put(uint64(len(hours)))
		var previous int64
		for _, h := range hours {
			put(uint64(h.Hour-previous), uint64(h.Count))
			previous = h.Hour
		}
	}
	binary.LittleEndian.PutUint64(out, xxhash.Sum64(out[stampSize:]))
	return string(out)
}

// decodeSearch reads a stored record, or "" for none. A damaged one comes back
// empty beside its error, and can be saved over.
func decodeSearch(text, stored string) (*SearchRecord, error) {
	r := &SearchRecord{Text: text, stamp: stampOf(stored)}
	if stored == "" {
		return r, nil
	}
	rest := []byte(stored[len(r.stamp):])
	if len(rest) == 0 || binary.LittleEndian.Uint64([]byte(r.stamp)) != xxhash.Sum64(rest) {
		return r, errSearchRecord
	}
	next := func() uint64 {
		n, width := binary.Uvarint(rest)
		rest = rest[max(width, 0):]
		return n
	}
	length := func() uint64 { return min(next(), uint64(len(stored))) }

	flags := next()
	r.Public = flags&publicFlag != 0
	r.Import = ImportMark{Run: next(), Row: int64(next()), Replaced: flags&replacedFlag != 0}
	for range length() {
		r.Users = append(r.Users, next())
	}
	for _, hours := range []*[]HourCount{&r.Hours, &r.Imported} {
		var hour int64
		for range length() {
			hour += int64(next())
			*hours = append(*hours, HourCount{hour, int64(next())})
		}
	}
	return r, nil
}
