package tagging

import (
	"context"
	"slices"

	"tagwell/storage"
	"tagwell/tenancy"
)

// relatedSample is how many of a tag's newest items RelatedLookup looks at.
const relatedSample = 100

// RelatedLookup asks for the tags most often beside a tag, ties by name.
type RelatedLookup struct {
	Name  string
	First int

	Names []string
	Err   error
}

func (r *RelatedLookup) plan(p *tenancy.Product, l *load) error {
	subject, err := resolve(p, Tags, r.Name)
	if err != nil {
		return err
	}
	if err := CheckPageSize(r.First, MaxPageSize); err != nil {
		return err
	}
	l.searches = append(l.searches, func(ctx context.Context, s *Service) { r.Names, r.Err = s.related(ctx, p, subject, r.First) })
	return nil
}

func (r *RelatedLookup) finish(*tenancy.Product) {}

func (r *RelatedLookup) fail(err error) { r.Err = err }

func (s *Service) related(ctx context.Context, p *tenancy.Product, tag storage.Subject, first int) ([]string, error) {
	var sample ItemPage
	newest := search{load: s.store.Load, driver: term{Tags, storedNames(p, tag)}}
	if err := newest.run(ctx, p, relatedSample, &sample); err != nil {
		return nil, err
	}
	items, reads := make([]storage.NamesRead, len(sample.Edges)), make([]storage.Read, len(sample.Edges))
	for i, edge := range sample.Edges {
		items[i] = storage.NamesRead{Relation: Tags, Item: edge.Item}
		reads[i] = &items[i]
	}
	s.store.Load(ctx, p.Space, reads...)

	beside := map[string]int64{}
	for _, item := range items {
		if item.Err != nil {
			return nil, item.Err
		}
		for _, name := range shown(p, Tags, item.Names) {
			beside[name]++
		}
	}
	delete(beside, tag.Name)
	ranked := make([]TagCount, 0, len(beside))
	for name, count := range beside {
		ranked = append(ranked, TagCount{Name: name, Count: count})
	}
	slices.SortFunc(ranked, TagCount.Compare)
	related := make([]string, min(first, len(ranked)))
	for i := range related {
		related[i] = ranked[i].Name
	}
	return related, nil
}
