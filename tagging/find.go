package tagging

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tenancy"
)

// MaxFilterTags is the most tags that each part of a Filter can name.
const MaxFilterTags = 20

// Filter picks items. Its parts must all hold; an empty part is left out.
type Filter struct {
	AllOf, AnyOf, NoneOf []string
	User                 *string
}

// FindLookup asks for a page of the items that pass a filter. They come newest
// first by their time in the rarest required list, which the first page picks
// and its cursors pin.
type FindLookup struct {
	Filter Filter
	First  int
	After  string

	Page ItemPage
	Err  error
}

func cleanTags(part string, raw []string) ([]string, error) {
	if len(raw) > MaxFilterTags {
		return nil, problem.New(problem.BadInput, "%s has %d tags; it can have at most %d", part, len(raw), MaxFilterTags)
	}
	cleaned := make([]string, len(raw))
	for i := range raw {
		var err error
		if cleaned[i], err = names.Tag(raw[i]); err != nil {
			return nil, err
		}
	}
	slices.Sort(cleaned)
	return slices.Compact(cleaned), nil
}

// cleaned returns the filter in a form that does not depend on spelling or order.
func (f Filter) cleaned() (c Filter, err error) {
	if c.AllOf, err = cleanTags("allOf", f.AllOf); err != nil {
		return c, err
	}
	if c.AnyOf, err = cleanTags("anyOf", f.AnyOf); err != nil {
		return c, err
	}
	if c.NoneOf, err = cleanTags("noneOf", f.NoneOf); err != nil {
		return c, err
	}
	if c.User = f.User; c.User != nil {
		return c, names.UserID(*c.User)
	}
	if len(c.AllOf)+len(c.AnyOf) == 0 {
		return c, problem.New(problem.BadInput, "a filter needs allOf, anyOf or userId to start from; noneOf alone would read every item")
	}
	return c, nil
}

func (f Filter) fingerprint() uint64 {
	text := fmt.Appendf(nil, "%q%q%q", f.AllOf, f.AnyOf, f.NoneOf)
	if f.User != nil {
		text = append(text, *f.User...)
	}
	return uint64(crc32.ChecksumIEEE(text))
}

func anyOf(p *tenancy.Product, r Relation, cleaned ...string) term {
	t := term{relation: r}
	for _, name := range cleaned {
		t.names = append(t.names, storedNames(p, subjectOf(p, r, name))...)
	}
	slices.Sort(t.names)
	t.names = slices.Compact(t.names)
	return t
}

// required returns the terms that an item must match, in an order that a change
// of synonyms keeps.
func (f Filter) required(p *tenancy.Product) []term {
	var terms []term
	for _, name := range f.AllOf {
		terms = append(terms, anyOf(p, Tags, name))
	}
	if f.User != nil {
		terms = append(terms, anyOf(p, Users, *f.User))
	}
	if len(f.AnyOf) > 0 {
		terms = append(terms, anyOf(p, Tags, f.AnyOf...))
	}
	return terms
}

// driverBits is the room in a cursor's pin for the index of the driving term.
const driverBits = 8

func (f *FindLookup) plan(p *tenancy.Product, l *load) error {
	f.Page = ItemPage{kind: findCursor, HasPrevious: f.After != ""}
	filter, err := f.Filter.cleaned()
	if err != nil {
		return err
	}
	if err := CheckPageSize(f.First, MaxPageSize); err != nil {
		return err
	}
	after, err := parseCursor(f.After, findCursor)
	if err != nil {
		return err
	}
	terms, pin, driver := filter.required(p), filter.fingerprint()<<driverBits, 0
	if after != nil {
		if after.pin^pin >= uint64(len(terms)) {
			return errForeignCursor
		}
		driver = int(after.pin ^ pin)
	}
	if slices.ContainsFunc(terms, func(t term) bool { return len(t.names) == 0 }) {
		return nil // it is being deleted
	}

	l.searches = append(l.searches, func(ctx context.Context, s *Service) {
		if after == nil && len(terms) > 1 {
			if driver, f.Err = s.rarest(ctx, p, terms); f.Err != nil {
				return
			}
		}
		f.Page.pin = pin | uint64(driver)
		q := search{load: s.store.Load, span: storage.ListRead{After: after.position()}, driver: terms[driver], excluded: anyOf(p, Tags, filter.NoneOf...).names}
		q.required = slices.Delete(terms, driver, driver+1)
		f.Err = q.run(ctx, p, f.First, &f.Page)
	})
	return nil
}

func (f *FindLookup) finish(*tenancy.Product) {}

func (f *FindLookup) fail(err error) { f.Err = err }

// rarest returns the index of the term with the fewest links.
func (s *Service) rarest(ctx context.Context, p *tenancy.Product, terms []term) (int, error) {
	var all []storage.Subject
	for _, t := range terms {
		all = append(all, subjects(t.relation, t.names)...)
	}
	counts, err := countLinks(ctx, s.store.Load, p, all)
	if err != nil {
		return 0, err
	}
	sums := make([]int64, len(terms))
	for i, t := range terms {
		sums[i], counts = sum(counts[:len(t.names)]), counts[len(t.names):]
	}
	return slices.Index(sums, slices.Min(sums)), nil
}

func sum(counts []int64) (total int64) {
	for _, count := range counts {
		total += count
	}
	return total
}
