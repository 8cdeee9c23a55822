package suggest

import (
	"cmp"
	"slices"
	"time"

	"tagwell/storage"
)

const (
	publicFrom = 5       // different users
	hoursKept  = 30 * 24 // whole hours, beside the current one
)

func hourOf(t time.Time) int64 { return t.Unix() / 3600 }

func (s *Service) firstHourKept() int64 { return hourOf(s.now()) - hoursKept }

// addUser keeps user hashes only until there are enough.
func addUser(r *storage.SearchRecord, user uint64) {
	if r.Public || slices.Contains(r.Users, user) {
		return
	}
	if r.Users = append(r.Users, user); len(r.Users) >= publicFrom {
		makePublic(r)
	}
}

func makePublic(r *storage.SearchRecord) { r.Public, r.Users = true, nil }

func findHour(hours []storage.HourCount, hour int64) (int, bool) {
	return slices.BinarySearchFunc(hours, hour, func(h storage.HourCount, hour int64) int { return cmp.Compare(h.Hour, hour) })
}

// countIn returns an hour's counter, adding it at zero if need be.
func countIn(hours *[]storage.HourCount, hour int64) *int64 {
	at, found := findHour(*hours, hour)
	if !found {
		*hours = slices.Insert(*hours, at, storage.HourCount{Hour: hour})
	}
	return &(*hours)[at].Count
}

func addCount(hours *[]storage.HourCount, hour, n int64) {
	if n > 0 {
		count := countIn(hours, hour)
		*count = min(*count+n, storage.MostSearchCount)
	}
}

func dropHoursBefore(r *storage.SearchRecord, hour int64) {
	for _, hours := range []*[]storage.HourCount{&r.Hours, &r.Imported} {
		kept, _ := findHour(*hours, hour)
		*hours = (*hours)[kept:]
	}
}
