package tagging

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"tagwell/storage"
	"tagwell/tenancy"
)

const (
	// mostExamined bounds the items that one search looks at. Past it, the page
	// comes back short, with a cursor.
	mostExamined  = 2_000
	smallestRound = 16
	largestRound  = 500
)

// term is a set of stored names. An item matches if it has any of them.
type term struct {
	relation Relation
	names    []string
}

// search walks the lists of one term, and keeps the items that match others.
// It serves findItems, and the list of a tag that others are being merged into.
type search struct {
	load     loader
	span     storage.ListRead // the order and the bounds
	driver   term
	required []term
	excluded []string // tags
}

func (q search) run(ctx context.Context, p *tenancy.Product, first int, page *ItemPage) error {
	var found []ItemEdge
	q.span.Limit = first + 1
	for {
		candidates, err := q.candidates(ctx, p)
		if err != nil {
			return err
		}
		matches, err := q.matching(ctx, p, candidates)
		if err != nil {
			return err
		}
		// Reading many lists side by side is work too, even if few of their items are examined.
		weight := max(1, len(q.driver.names)/2)
		page.Examined += len(candidates) * weight
		if found = append(found, matches...); len(found) > first || len(candidates) < q.span.Limit {
			page.fill(found, first, nil)
			return nil
		}
		q.span.After = &candidates[len(candidates)-1]
		if page.Examined >= mostExamined {
			page.fill(found, first, q.span.After)
			return nil
		}
		// The next round is what the page still needs at the rate of matches so far, and a little more.
		needed := (first + 1 - len(found)) * page.Examined / weight / max(1, len(found))
		q.span.Limit = max(smallestRound, min(needed+needed/8, q.span.Limit*4, largestRound, (mostExamined-page.Examined)/weight))
	}
}

// stages holds reads of names by the catalog version at which each name left.
// Loaded in that order, they follow the way that merges move links, and a merge adds
// before it removes, so a link on the move is seen at least once.
type stages map[int64][]storage.Read

func (s stages) add(p *tenancy.Product, subject storage.Subject, read storage.Read) {
	left := cmp.Or(p.Leaving[subject].Since, storage.Never)
	s[left] = append(s[left], read)
}

func (s stages) load(ctx context.Context, load loader, p *tenancy.Product) {
	for _, left := range slices.Sorted(maps.Keys(s)) {
		load(ctx, p.Space, s[left]...)
	}
}

// candidates returns the next links of the driver's lists, in order.
func (q search) candidates(ctx context.Context, p *tenancy.Product) ([]ItemEdge, error) {
	ordered, reads := stages{}, make([]storage.ListRead, len(q.driver.names))
	for i, name := range q.driver.names {
		reads[i] = q.span
		reads[i].Subject = storage.Subject{Relation: q.driver.relation, Name: name}
		ordered.add(p, reads[i].Subject, &reads[i])
	}
	ordered.load(ctx, q.load, p)
	var links []ItemEdge
	for _, read := range reads {
		if read.Err != nil {
			return nil, read.Err
		}
		links = append(links, read.Links...)
	}
	slices.SortFunc(links, func(a, b ItemEdge) int { return a.Compare(b, q.span.Oldest) })
	links = slices.Compact(links)
	return links[:min(len(links), q.span.Limit)], nil
}

// matching asks the candidates' items. One that is in several of the driver's
// lists counts at its earliest time alone, which is what shows it once over any
// number of pages.
func (q search) matching(ctx context.Context, p *tenancy.Product, candidates []ItemEdge) ([]ItemEdge, error) {
	terms := slices.Clip(q.required)
	if len(q.driver.names) > 1 {
		terms = append(terms, q.driver)
	}
	asked := map[Relation][]string{}
	offsets := make([]int, len(terms))
	if len(q.excluded) > 0 {
		asked[Tags] = slices.Clone(q.excluded)
	}
	for i, t := range terms {
		offsets[i], asked[t.relation] = len(asked[t.relation]), append(asked[t.relation], t.names...)
	}
	if len(asked) == 0 {
		return candidates, nil
	}

	times := map[Relation][]storage.TimesRead{}
	reads := make([]storage.Read, 0, len(asked)*len(candidates))
	for relation, names := range asked {
		answers := make([]storage.TimesRead, len(candidates))
		for i, candidate := range candidates {
			answers[i] = storage.TimesRead{Relation: relation, Item: candidate.Item, Names: names}
			reads = append(reads, &answers[i])
		}
		times[relation] = answers
	}
	q.load(ctx, p.Space, reads...)
	for _, answers := range times {
		for _, answer := range answers {
			if answer.Err != nil {
				return nil, answer.Err
			}
		}
	}

	var matches []ItemEdge
	for i, candidate := range candidates {
		match := len(q.excluded) == 0 || slices.Min(times[Tags][i].Times[:len(q.excluded)]) == storage.Never
		for j, t := range terms {
			earliest := slices.Min(times[t.relation][i].Times[offsets[j]:][:len(t.names)])
			match = match && earliest != storage.Never && (j < len(q.required) || earliest == candidate.At)
		}
		if match {
			matches = append(matches, candidate)
		}
	}
	return matches, nil
}
