package suggest

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tagging"
)

// Search is all that a product keeps of one search text, as exports hold it.
type Search struct {
	Text     string      `json:"text"`
	Public   bool        `json:"public,omitempty"`   // five users have made it
	Users    []string    `json:"users,omitempty"`    // until then, their hashes in hex
	Hours    []HourCount `json:"hours,omitempty"`    // of recorded searches
	Imported []HourCount `json:"imported,omitempty"` // of the last import that named it
}

// HourCount is how often a search was made in the hour that starts at At.
type HourCount struct {
	At    time.Time `json:"at"`
	Count int64     `json:"count"`
}

// EachSearch gives every search that was recorded or imported before the call,
// in no order. One may come twice, which RestoreSearches does not mind.
func (s *Service) EachSearch(ctx context.Context, product string, fn func(Search) error) error {
	p, err := s.tenants.Product(ctx, product)
	if err != nil {
		return err
	}
	if err := s.catchUp(ctx, p.Space); err != nil {
		return err
	}
	for _, shard := range p.SearchShards() {
		err := s.store.EachSearchRecord(ctx, shard, func(r *storage.SearchRecord) error {
			if dropHoursBefore(r, s.firstHourKept()); r.Total() == 0 {
				return nil
			}
			return fn(exported(r))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func exported(r *storage.SearchRecord) Search {
	timed := func(hours []storage.HourCount) (out []HourCount) {
		for _, h := range hours {
			out = append(out, HourCount{At: time.Unix(h.Hour*3600, 0).UTC(), Count: h.Count})
		}
		return out
	}
	search := Search{Text: r.Text, Public: r.Public, Hours: timed(r.Hours), Imported: timed(r.Imported)}
	for _, user := range r.Users {
		search.Users = append(search.Users, fmt.Sprintf("%016x", user))
	}
	return search
}

// CheckSearch returns the search cleaned, or why it would be refused.
func CheckSearch(search Search) (Search, error) {
	var err error
	if search.Text, err = names.Query(search.Text); err != nil {
		return search, err
	}
	hours := slices.Concat(search.Hours, search.Imported)
	if len(hours) == 0 {
		return search, problem.New(problem.BadInput, "the search %s has no counts; give it hours, as an export does", names.Quote(search.Text))
	}
	for _, h := range hours {
		if err := checkCount(h.Count); err != nil {
			return search, err
		}
		if h.At.IsZero() {
			return search, problem.New(problem.BadInput, "a count of the search %s has no time; give it \"at\"", names.Quote(search.Text))
		}
		if err := checkNotAhead(h.At); err != nil {
			return search, err
		}
	}
	for _, user := range search.Users {
		if _, err := strconv.ParseUint(user, 16, 64); err != nil {
			return search, problem.New(problem.BadInput, "%s is not a user's hash; leave those as the export wrote them", names.Quote(user))
		}
	}
	return search, nil
}

// RestoreSearches loads what EachSearch gave, in any order. Each hour keeps the
// higher of its counts, so sending a search again changes nothing, and hours that
// have expired since are left out. An error means: send them again.
func (s *Service) RestoreSearches(ctx context.Context, product string, raw []Search) ([]tagging.Outcome, error) {
	searches, places, outcomes := checkEach(raw, CheckSearch)
	first := s.firstHourKept()
	textOf := func(search Search) string { return search.Text }
	return outcomes, reviseEach(ctx, s, product, searches, textOf, func(i int, r *storage.SearchRecord) {
		before := r.Total()
		restore(r, searches[i], first)
		outcomes[places[i]].Added = r.Total() != before
	})
}

func restore(r *storage.SearchRecord, search Search, firstHour int64) {
	raise := func(hours *[]storage.HourCount, to []HourCount) {
		for _, h := range to {
			if h.Count > 0 && hourOf(h.At) >= firstHour {
				count := countIn(hours, hourOf(h.At))
				*count = max(*count, h.Count)
			}
		}
	}
	raise(&r.Hours, search.Hours)
	if len(search.Imported) > 0 {
		r.Imported = nil // as with any import, the later replaces the earlier
		raise(&r.Imported, search.Imported)
	}
	if search.Public {
		makePublic(r)
	}
	for _, user := range search.Users {
		hash, _ := strconv.ParseUint(user, 16, 64)
		addUser(r, hash)
	}
}
