package tagging

import (
	"context"
	"slices"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tenancy"
)

const (
	mostSynonyms        = 100_000 // every gateway holds them all
	mostSynonymsPerEdit = 5_000
)

// Synonym says that one name stands for another.
type Synonym struct{ From, To string }

// SynonymsOf returns the names that stand for the same tag as raw, sorted.
func (s *Service) SynonymsOf(ctx context.Context, product, raw string) ([]string, error) {
	p, err := s.tenants.Product(ctx, product)
	if err != nil {
		return nil, err
	}
	subject, err := resolve(p, Tags, raw)
	if err != nil {
		return nil, err
	}
	return p.SynonymsOf(subject.Name), nil
}

// Synonyms returns a page of the synonyms, by From.
func (s *Service) Synonyms(ctx context.Context, product string, first int, afterText string) (page Page[Synonym], err error) {
	if err := CheckPageSize(first, MaxPageSize); err != nil {
		return page, err
	}
	after, err := parseCursor(afterText, synonymsCursor)
	if err != nil {
		return page, err
	}
	p, err := s.tenants.Product(ctx, product)
	if err != nil {
		return page, err
	}
	rest := p.SortedSynonyms()
	if after != nil {
		skip, _ := slices.BinarySearch(rest, after.text+"\x00")
		rest = rest[skip:]
	}
	rows := make([]Synonym, min(first+1, len(rest)))
	for i := range rows {
		rows[i] = Synonym{rest[i], p.Synonyms[rest[i]]}
	}
	return newPage(rows, first, after, func(row Synonym) cursor { return cursor{kind: synonymsCursor, text: row.From} }), nil
}

// AddSynonym makes from stand for to. Lookups give the merged result from when it
// returns, while its job moves the links. Sent again, it returns the same job if
// that is still running.
func (s *Service) AddSynonym(ctx context.Context, product, from, to string) (Job, error) {
	return s.depart(ctx, product, true, func(p *tenancy.Product, edit *storage.Edit) ([]storage.Subject, error) {
		graph := newSynonymGraph(p)
		name, _, err := graph.add(Synonym{from, to})
		if err != nil {
			return nil, err
		}
		graph.write(edit)
		return []storage.Subject{{Relation: Tags, Name: name}}, nil
	})
}

// ImportSynonyms is AddSynonym for many, in order, with one job. One that is
// refused does not stop the others.
func (s *Service) ImportSynonyms(ctx context.Context, product string, synonyms []Synonym, dryRun bool) ([]Outcome, *Job, error) {
	if len(synonyms) > mostSynonymsPerEdit {
		return nil, nil, problem.New(problem.TooComplex, "send at most %d synonyms at a time, not %d", mostSynonymsPerEdit, len(synonyms))
	}
	outcomes := make([]Outcome, len(synonyms))
	job, err := s.depart(ctx, product, true, func(p *tenancy.Product, edit *storage.Edit) (leaving []storage.Subject, _ error) {
		graph := newSynonymGraph(p)
		for i, synonym := range synonyms {
			name, added, err := graph.add(synonym)
			outcomes[i] = Outcome{Added: added, Err: err}
			subject := storage.Subject{Relation: Tags, Name: name}
			if _, unfinished := p.Leaving[subject]; err == nil && (added || unfinished) {
				leaving = append(leaving, subject)
			}
		}
		if dryRun {
			return nil, nil
		}
		graph.write(edit)
		return leaving, nil
	})
	if err != nil || job.ID == "" {
		return outcomes, nil, err
	}
	return outcomes, &job, nil
}

// RemoveSynonym makes a name its own tag again, with no items, and says whether
// it was a synonym.
func (s *Service) RemoveSynonym(ctx context.Context, product, raw string) (existed bool, err error) {
	from, err := names.Tag(raw)
	if err != nil {
		return false, err
	}
	p, err := s.tenants.Edit(ctx, product, func(p *tenancy.Product, edit *storage.Edit) error {
		if _, existed = p.Synonyms[from]; !existed {
			return nil
		}
		if departure, merging := p.Leaving[storage.Subject{Relation: Tags, Name: from}]; merging {
			return stillMerging(from, p.Synonyms[from], departure.Job)
		}
		edit.RemoveSynonym(from)
		return nil
	})
	if err != nil {
		return false, err
	}
	return existed, s.tenants.Settle(ctx, p)
}

func stillMerging(from, to, job string) error {
	return problem.New(problem.Conflict, "%s is still being merged into %s; try again when job %s is done", names.Quote(from), names.Quote(to), job)
}

// synonymGraph is a product's synonyms with some more on top, not yet flattened.
type synonymGraph struct {
	p     *tenancy.Product
	added map[string]string
}

func newSynonymGraph(p *tenancy.Product) *synonymGraph {
	return &synonymGraph{p, map[string]string{}}
}

func (g *synonymGraph) resolve(name string) string {
	name = g.p.Resolve(name)
	next, chained := g.added[name]
	if !chained {
		return name
	}
	g.added[name] = g.resolve(next)
	return g.added[name]
}

// add returns the cleaned From, and whether the synonym is new.
func (g *synonymGraph) add(raw Synonym) (from string, added bool, err error) {
	if from, err = names.Tag(raw.From); err != nil {
		return "", false, err
	}
	to, err := names.Tag(raw.To)
	if err != nil {
		return "", false, err
	}
	means, target := g.resolve(from), g.resolve(to)
	switch {
	case from == to:
		err = problem.New(problem.Conflict, "%s and %s are already one tag, %s; a name cannot be its own synonym",
			names.Quote(raw.From), names.Quote(raw.To), names.Quote(from))
	case from == target:
		err = problem.New(problem.Conflict, "%s already stands for %s, so this would form a cycle; remove that synonym first", names.Quote(to), names.Quote(from))
	case g.p.BeingDeleted(storage.Subject{Relation: Tags, Name: target}):
		err = beingDeleted(storage.Subject{Relation: Tags, Name: target})
	case g.p.BeingDeleted(storage.Subject{Relation: Tags, Name: from}):
		err = beingDeleted(storage.Subject{Relation: Tags, Name: from})
	case means == target:
		return from, false, nil
	case means != from:
		err = problem.New(problem.Conflict, "%s already stands for %s; remove that synonym first", names.Quote(from), names.Quote(means))
	case len(g.p.Synonyms)+len(g.added) >= mostSynonyms:
		err = problem.New(problem.QuotaExceeded, "the product has %d synonyms, the most it can; remove some first", mostSynonyms)
	default:
		g.added[from] = target
	}
	return from, err == nil, err
}

func (g *synonymGraph) write(edit *storage.Edit) {
	for from := range g.added {
		to := g.resolve(from)
		edit.SetSynonym(from, to)
		for _, earlier := range g.p.SynonymsOf(from) {
			edit.SetSynonym(earlier, to)
		}
	}
}
