package tagging

import (
	"context"
	"slices"

	"tagwell/storage"
	"tagwell/tenancy"
)

// TagCount is a tag and how many items have it.
type TagCount = storage.NameCount

// Tags returns a page of the tags in use, most used first, ties by name.
func (s *Service) Tags(ctx context.Context, product string, first int, afterText string) (page Page[TagCount], err error) {
	if err := CheckPageSize(first, MaxPageSize); err != nil {
		return page, err
	}
	after, err := parseCursor(afterText, tagsCursor)
	if err != nil {
		return page, err
	}
	var start *TagCount
	if after != nil {
		start = &TagCount{Name: after.text, Count: after.number}
	}
	err = s.reading(ctx, product, func(p *tenancy.Product) error {
		rows, err := s.rankedTags(ctx, p, start, first+1)
		page = newPage(rows, first, after, func(t TagCount) cursor { return cursor{kind: tagsCursor, number: t.Count, text: t.Name} })
		return err
	})
	return page, err
}

// rankedTags returns at least limit rows if there are that many, of which the
// first limit are in their right places.
func (s *Service) rankedTags(ctx context.Context, p *tenancy.Product, start *TagCount, limit int) ([]TagCount, error) {
	var rows []TagCount
	// Thousands of tags in a row may be in flux, so each further read is longer.
	for from, asked := start, limit; len(rows) < limit; asked = min(asked*4, largestRound) {
		stored, err := s.store.RankedTags(ctx, p.Space, from, asked)
		if err != nil {
			return nil, err
		}
		for _, row := range stored {
			if !inFlux(p, row.Name) {
				rows = append(rows, row)
			}
		}
		if len(stored) < asked {
			break
		}
		from = &stored[len(stored)-1]
	}
	merged, err := s.mergedCounts(ctx, p)
	for _, row := range merged {
		if start == nil || start.Compare(row) < 0 {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, TagCount.Compare)
	return rows, err
}

// inFlux reports whether a tag's stored count is not the one to show.
func inFlux(p *tenancy.Product, name string) bool {
	_, leaving := p.Leaving[storage.Subject{Relation: Tags, Name: name}]
	return leaving || p.Merging[name] != nil
}

// mergedCounts returns the tags that others are being merged into, with all their
// links. It reads the old names first, so that a link on the move is not missed.
func (s *Service) mergedCounts(ctx context.Context, p *tenancy.Product) ([]TagCount, error) {
	var former, current []string
	for tag, names := range p.Merging {
		former, current = append(former, names...), append(current, tag)
	}
	sums := map[string]int64{}
	for _, names := range [][]string{former, current} {
		counts, err := countLinks(ctx, s.store.Load, p, subjects(Tags, names))
		if err != nil {
			return nil, err
		}
		for i, name := range names {
			sums[p.Resolve(name)] += counts[i]
		}
	}
	var rows []TagCount
	for name, count := range sums {
		if count > 0 {
			rows = append(rows, TagCount{Name: name, Count: count})
		}
	}
	return rows, nil
}

func subjects(r Relation, names []string) []storage.Subject {
	all := make([]storage.Subject, len(names))
	for i, name := range names {
		all[i] = storage.Subject{Relation: r, Name: name}
	}
	return all
}

// loader is Store.Load or Store.LoadCurrent.
type loader func(context.Context, storage.Space, ...storage.Read)

// countLinks returns the stored count of each subject.
func countLinks(ctx context.Context, load loader, p *tenancy.Product, of []storage.Subject) ([]int64, error) {
	answers, reads := make([]storage.CountRead, len(of)), make([]storage.Read, len(of))
	for i := range of {
		answers[i].Subject, reads[i] = of[i], &answers[i]
	}
	load(ctx, p.Space, reads...)
	counts := make([]int64, len(of))
	for i, answer := range answers {
		if counts[i] = answer.Count; answer.Err != nil {
			return nil, answer.Err
		}
	}
	return counts, nil
}

// EachTagCount walks the tags in use, each once, in no order.
func (s *Service) EachTagCount(ctx context.Context, product string, fn func(TagCount) error) error {
	p, err := s.tenants.Product(ctx, product)
	if err != nil {
		return err
	}
	err = s.store.EachCount(ctx, p.Space, Tags, func(row TagCount) error {
		if inFlux(p, row.Name) {
			return nil
		}
		return fn(row)
	})
	if err != nil {
		return err
	}
	merged, err := s.mergedCounts(ctx, p)
	for i := 0; i < len(merged) && err == nil; i++ {
		err = fn(merged[i])
	}
	return err
}
