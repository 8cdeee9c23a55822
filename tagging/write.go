package tagging

import (
	"context"
	"errors"
	"slices"
	"time"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tenancy"
)

// mostNamesPerWrite is what one script can change in a few milliseconds.
const mostNamesPerWrite = 1_000

// Change is what a write did, in canonical names.
type Change struct {
	Added, Removed []string // sorted
	Names          []string // those of the request, in its order, each once
}

// Add links an item to names, at a time that defaults to now. A link that
// exists keeps its time.
func (s *Service) Add(ctx context.Context, product string, r Relation, item string, raw []string, at *time.Time) (Change, error) {
	return s.change(ctx, product, storage.Add, r, item, raw, at)
}

// Remove unlinks an item from names.
func (s *Service) Remove(ctx context.Context, product string, r Relation, item string, raw []string) (Change, error) {
	return s.change(ctx, product, storage.Remove, r, item, raw, nil)
}

// Set leaves an item with exactly these names.
func (s *Service) Set(ctx context.Context, product string, r Relation, item string, raw []string) (Change, error) {
	return s.change(ctx, product, storage.Set, r, item, raw, nil)
}

// DeleteItem removes an item's tags and users. The Change lists the tags.
func (s *Service) DeleteItem(ctx context.Context, product, item string) (change Change, err error) {
	if err := names.ItemID(item); err != nil {
		return change, err
	}
	err = s.writing(ctx, product, func(p *tenancy.Product) error {
		tags := &storage.ItemEdit{Mode: storage.Set, Relation: Tags, Item: item}
		users := &storage.ItemEdit{Mode: storage.Set, Relation: Users, Item: item}
		err := s.store.EditItem(ctx, p.Catalog, nil, tags, users)
		change.Removed = shown(p, Tags, tags.Removed)
		return err
	})
	return change, err
}

func (s *Service) change(ctx context.Context, product string, mode storage.Mode, r Relation, item string, raw []string, at *time.Time) (change Change, err error) {
	if err := names.ItemID(item); err != nil {
		return change, err
	}
	if len(raw) > mostNamesPerWrite {
		return change, problem.New(problem.QuotaExceeded, "one write can name at most %d %ss, not %d", mostNamesPerWrite, noun(r), len(raw))
	}
	millis, err := taggedAt(at, time.Now())
	if err != nil {
		return change, err
	}
	cleaned := make([]string, len(raw))
	for i := range raw {
		if cleaned[i], err = clean(r, raw[i]); err != nil {
			return change, err
		}
	}

	var agreed time.Time
	err = s.writing(ctx, product, func(p *tenancy.Product) error {
		change = Change{Names: make([]string, 0, len(cleaned))}
		edit := &storage.ItemEdit{Mode: mode, Relation: r, Item: item, Names: make([]storage.Named, 0, len(cleaned))}
		for _, name := range cleaned {
			agreed = later(agreed, p.AgreedAt(storage.Subject{Relation: r, Name: name}))
			subject := subjectOf(p, r, name)
			if slices.Contains(change.Names, subject.Name) {
				continue
			}
			change.Names = append(change.Names, subject.Name)
			if mode == storage.Remove {
				for _, stored := range storedNames(p, subject) {
					edit.Names = append(edit.Names, storage.Named{Name: stored})
				}
			} else if p.BeingDeleted(subject) {
				return beingDeleted(subject)
			} else {
				edit.Names = append(edit.Names, storage.Named{Name: subject.Name, At: millis})
			}
		}
		if err := s.store.EditItem(ctx, p.Catalog, p.Merging, edit); err != nil {
			return err
		}
		for i, named := range edit.Names {
			if edit.Added(i) {
				change.Added = append(change.Added, named.Name)
			}
		}
		slices.Sort(change.Added)
		change.Removed = shown(p, r, edit.Removed)
		return refusal(p, edit)
	})
	if err != nil || agreed.IsZero() {
		return change, err
	}
	return change, tenancy.Sleep(ctx, time.Until(agreed))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// shown turns an item's stored names into those that users see, in place.
func shown(p *tenancy.Product, r Relation, stored []string) []string {
	if len(p.Leaving) > 0 {
		visible := stored[:0]
		for _, name := range stored {
			if subject := subjectOf(p, r, name); !p.BeingDeleted(subject) {
				visible = append(visible, subject.Name)
			}
		}
		stored = visible
	}
	slices.Sort(stored)
	return slices.Compact(stored)
}

func taggedAt(at *time.Time, now time.Time) (int64, error) {
	switch {
	case at == nil:
		return now.UnixMilli(), nil
	case at.Unix() < 0:
		return 0, problem.New(problem.BadInput, "the tagged time %s is before 1970", at.Format(time.RFC3339))
	case at.After(now.Add(24 * time.Hour)):
		return 0, problem.New(problem.BadInput, "the tagged time %s is more than a day ahead", at.Format(time.RFC3339))
	}
	return at.UnixMilli(), nil
}

func beingDeleted(subject storage.Subject) error {
	return problem.New(problem.Conflict, "%s %s is being deleted; try again when that job is done", noun(subject.Relation), names.Quote(subject.Name))
}

func refusal(p *tenancy.Product, edit *storage.ItemEdit) error {
	switch {
	case errors.Is(edit.Refusal, storage.ErrItemFull):
		return problem.New(problem.QuotaExceeded, "item %s would have more than %d %ss; remove some, or have maxTagsPerItem raised",
			names.Quote(edit.Item), p.Quota.MaxTagsPerItem, noun(edit.Relation))
	case edit.Refusal == nil:
		return nil
	case p.Partitions() > 1:
		return problem.New(problem.QuotaExceeded, "the item's partition would pass its share of the product's %d %s links; remove some, or have maxLinks raised",
			p.Quota.MaxLinks, noun(edit.Relation))
	}
	return problem.New(problem.QuotaExceeded, "the product would have more than %d %s links; remove some, or have maxLinks raised",
		p.Quota.MaxLinks, noun(edit.Relation))
}
