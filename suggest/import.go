package suggest

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tagging"
)

// CountRow is one row of a file of past searches.
type CountRow struct {
	Row    int64 // rises through the file
	Text   string
	Count  int64
	UserID *string    // without one, each of Count searches is a new user's
	At     *time.Time // nil for now
}

// CheckCountRow returns the row cleaned, or why it would be refused.
func CheckCountRow(row CountRow) (CountRow, error) {
	var err error
	if row.Text, err = names.Query(row.Text); err != nil {
		return row, err
	}
	if err := checkCount(row.Count); err != nil {
		return row, err
	}
	if row.UserID != nil {
		if err := names.UserID(*row.UserID); err != nil {
			return row, err
		}
	}
	if row.At == nil {
		return row, nil
	}
	if hourOf(*row.At) < hourOf(time.Now())-hoursKept {
		return row, problem.New(problem.BadInput, "%s is over 30 days ago, so the search would not count; leave out the time to count it as made now", row.At.Format(time.RFC3339))
	}
	return row, checkNotAhead(*row.At)
}

func checkCount(count int64) error {
	if count < 0 || count > storage.MostSearchCount {
		return problem.New(problem.BadInput, "the count is %d; it must be from 0 to %d", count, int64(storage.MostSearchCount))
	}
	return nil
}

func checkNotAhead(at time.Time) error {
	if time.Until(at) > 24*time.Hour {
		return problem.New(problem.BadInput, "%s is more than a day ahead", at.Format(time.RFC3339))
	}
	return nil
}

// ImportCounts loads the next rows of one run of an import; batches must come
// one after another. A run's rows add up, and replace what earlier runs gave for
// the same search, so nothing is doubled by sending a batch or a file again.
// Recorded searches count on top. An error means: send the batch again.
func (s *Service) ImportCounts(ctx context.Context, product, run string, raw []CountRow) ([]tagging.Outcome, error) {
	rows, places, outcomes := checkEach(raw, CheckCountRow)
	runID, now := xxhash.Sum64String(run), s.now()
	textOf := func(row CountRow) string { return row.Text }
	return outcomes, reviseEach(ctx, s, product, rows, textOf, func(i int, r *storage.SearchRecord) {
		importRow(r, rows[i], runID, now)
		outcomes[places[i]].Added = !r.Import.Replaced
	})
}

func importRow(r *storage.SearchRecord, row CountRow, run uint64, at time.Time) {
	if r.Import.Run != run {
		r.Import, r.Imported = storage.ImportMark{Run: run, Replaced: len(r.Imported) > 0}, nil
	} else if row.Row <= r.Import.Row {
		return
	}
	r.Import.Row = row.Row

	if row.UserID != nil && row.Count > 0 {
		addUser(r, userHash(r.Text, namedUser, *row.UserID))
	} else if !r.Public {
		// The nth imported search is always the same made-up user, in any run.
		before := (&storage.SearchRecord{Imported: r.Imported}).Total()
		for n := range min(row.Count, publicFrom) {
			addUser(r, userHash(r.Text, importedUser, strconv.FormatInt(before+n, 10)))
		}
	}
	if row.At != nil {
		at = *row.At
	}
	addCount(&r.Imported, hourOf(at), row.Count)
}

// checkEach returns the inputs that pass, cleaned, with their places among all,
// and an outcome for each of all.
func checkEach[T any](raw []T, check func(T) (T, error)) (clean []T, places []int, outcomes []tagging.Outcome) {
	outcomes = make([]tagging.Outcome, len(raw))
	for i, input := range raw {
		if input, outcomes[i].Err = check(input); outcomes[i].Err == nil {
			clean, places = append(clean, input), append(places, i)
		}
	}
	return clean, places, outcomes
}

// reviseEach applies each input to its search's record, in order within a search.
// After a conflict, apply gets an input again with a fresh record.
func reviseEach[T any](ctx context.Context, s *Service, product string, inputs []T, textOf func(T) string, apply func(int, *storage.SearchRecord)) error {
	p, err := s.tenants.Product(ctx, product)
	if err != nil {
		return err
	}
	shards := p.SearchShards()
	byShard := make([]map[string][]int, len(shards))
	for i, input := range inputs {
		text := textOf(input)
		partition := p.SearchShardOf(text).Partition
		if byShard[partition] == nil {
			byShard[partition] = map[string][]int{}
		}
		byShard[partition][text] = append(byShard[partition][text], i)
	}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(shardsAtOnce)
	for partition, byText := range byShard {
		group.Go(func() error {
			for texts := range slices.Chunk(slices.Collect(maps.Keys(byText)), storage.SearchesPerSave) {
				held, err := s.revise(ctx, shards[partition], texts, func(r *storage.SearchRecord) {
					for _, i := range byText[r.Text] {
						apply(i, r)
					}
				})
				if err == nil {
					err = s.dropRarest(ctx, shards[partition], held)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
