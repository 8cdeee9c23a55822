package tagging

import (
	"context"
	"time"

	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tenancy"
)

const (
	listsPerRound = 64
	linksPerList  = 128 // of many lists side by side, which is all of most
	linksPerPage  = 2_000
)

// EachLink walks a relation's links, in no order. It is no snapshot: a link added
// or removed meanwhile may or may not come, but every other does, once.
//
// It fails with CONFLICT if the product is deleted meanwhile, or if its synonyms change:
// a merge can carry links from a list that is yet to come into one that has been.
func (s *Service) EachLink(ctx context.Context, product string, r Relation, fn func(Link) error) error {
	p, err := s.tenants.Refresh(ctx, product)
	if err != nil {
		return err
	}
	emit := func(name string, edges []ItemEdge) error {
		for _, edge := range edges {
			if err := fn(Link{r, edge.Item, name, new(time.UnixMilli(edge.At).UTC())}); err != nil {
				return err
			}
		}
		return nil
	}
	var lists []storage.Subject
	err = s.store.EachCount(ctx, p.Space, r, func(row storage.NameCount) error {
		subject := storage.Subject{Relation: r, Name: row.Name}
		if p.BeingDeleted(subject) || r == Tags && inFlux(p, row.Name) {
			return nil
		}
		if lists = append(lists, subject); len(lists) < listsPerRound {
			return nil
		}
		full := lists
		lists = nil
		return s.eachList(ctx, p, full, emit)
	})
	if err == nil {
		err = s.eachList(ctx, p, lists, emit)
	}
	if err != nil {
		return err
	}
	if r == Tags {
		for tag := range p.Merging {
			if err := s.eachMergedList(ctx, p, tag, emit); err != nil {
				return err
			}
		}
	}
	now, err := s.sameProduct(ctx, product, p.Version)
	if err == nil && r == Tags && now.TableVersion != p.TableVersion {
		return problem.New(problem.Conflict, "the synonyms changed during the export, so links may be missing from it; export again")
	}
	return err
}

func (s *Service) eachList(ctx context.Context, p *tenancy.Product, lists []storage.Subject, emit func(string, []ItemEdge) error) error {
	heads, reads := make([]storage.ListRead, len(lists)), make([]storage.Read, len(lists))
	for i, subject := range lists {
		heads[i], reads[i] = storage.ListRead{Subject: subject, Oldest: true, Limit: linksPerList}, &heads[i]
	}
	s.store.LoadCurrent(ctx, p.Space, reads...)
	for _, read := range heads {
		for {
			if read.Err != nil {
				return read.Err
			}
			if err := emit(read.Name, read.Links); err != nil {
				return err
			}
			if len(read.Links) < read.Limit {
				break
			}
			read = storage.ListRead{Subject: read.Subject, Oldest: true, After: &read.Links[len(read.Links)-1], Limit: linksPerPage}
			s.store.LoadCurrent(ctx, p.Space, &read)
		}
	}
	return nil
}

func (s *Service) eachMergedList(ctx context.Context, p *tenancy.Product, tag string, emit func(string, []ItemEdge) error) error {
	q := search{span: storage.ListRead{Oldest: true}, driver: anyOf(p, Tags, tag), load: s.store.LoadCurrent}
	for {
		var page ItemPage
		if err := q.run(ctx, p, largestRound, &page); err != nil {
			return err
		}
		if err := emit(tag, page.Edges); err != nil || !page.HasNext {
			return err
		}
		q.span.After = page.end()
	}
}
