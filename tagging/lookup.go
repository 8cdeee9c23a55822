package tagging

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tenancy"
)

// Lookup is a question for Load, and holds its answer afterwards.
type Lookup interface {
	// plan adds the lookup's work to a load.
	plan(p *tenancy.Product, l *load) error
	// finish turns the results of its reads into the answer.
	finish(p *tenancy.Product)
	fail(err error)
}

// load is the work of several lookups: reads that share their round trips, and
// searches that need round trips of their own.
type load struct {
	reads    []storage.Read
	searches []func(context.Context, *Service)
}

// Load answers lookups, each with its own error.
func (s *Service) Load(ctx context.Context, product string, lookups ...Lookup) {
	err := s.reading(ctx, product, func(p *tenancy.Product) error {
		l := load{reads: make([]storage.Read, 0, len(lookups))}
		planned := make([]Lookup, 0, 32)
		for _, lookup := range lookups {
			err := lookup.plan(p, &l)
			if lookup.fail(err); err == nil {
				planned = append(planned, lookup)
			}
		}
		s.run(ctx, p, l)
		for _, lookup := range planned {
			lookup.finish(p)
		}
		return nil
	})
	if err != nil {
		for _, lookup := range lookups {
			lookup.fail(err)
		}
	}
}

func (s *Service) run(ctx context.Context, p *tenancy.Product, l load) {
	if len(l.reads) > 0 {
		s.store.Load(ctx, p.Space, l.reads...)
	}
	if len(l.searches) == 0 {
		return
	}
	var group errgroup.Group
	group.SetLimit(8)
	for _, search := range l.searches[1:] {
		group.Go(func() error {
			search(ctx, s)
			return nil
		})
	}
	l.searches[0](ctx, s)
	_ = group.Wait() // each search keeps its own error
}

// NamesLookup asks for an item's tags or users, sorted.
type NamesLookup struct {
	Relation Relation
	Item     string

	Names []string
	Err   error

	read storage.NamesRead
}

func (n *NamesLookup) plan(_ *tenancy.Product, l *load) error {
	if err := names.ItemID(n.Item); err != nil {
		return err
	}
	n.read = storage.NamesRead{Relation: n.Relation, Item: n.Item}
	l.reads = append(l.reads, &n.read)
	return nil
}

func (n *NamesLookup) finish(p *tenancy.Product) {
	n.Names, n.Err = shown(p, n.Relation, n.read.Names), n.read.Err
}

func (n *NamesLookup) fail(err error) { n.Err = err }

// CountLookup asks how many items have a tag or a user. While a merge runs, an
// item under both names counts twice.
type CountLookup struct {
	Relation Relation
	Name     string

	Count int64
	Err   error

	reads []storage.CountRead
}

func (c *CountLookup) plan(p *tenancy.Product, l *load) error {
	subject, err := resolve(p, c.Relation, c.Name)
	if err != nil {
		return err
	}
	stored := storedNames(p, subject)
	c.reads = make([]storage.CountRead, len(stored))
	for i, name := range stored {
		c.reads[i].Subject = storage.Subject{Relation: c.Relation, Name: name}
		if len(stored) == 1 {
			l.reads = append(l.reads, &c.reads[i])
		}
	}
	if len(stored) > 1 {
		l.searches = append(l.searches, func(ctx context.Context, s *Service) {
			ordered := stages{}
			for i := range c.reads {
				ordered.add(p, c.reads[i].Subject, &c.reads[i])
			}
			ordered.load(ctx, s.store.Load, p)
		})
	}
	return nil
}

func (c *CountLookup) finish(*tenancy.Product) {
	c.Count = 0
	for _, read := range c.reads {
		if c.Count += read.Count; read.Err != nil {
			c.Err = read.Err
		}
	}
}

func (c *CountLookup) fail(err error) { c.Err = err }

// PageLookup asks for a page of a tag's or a user's items, by tagged time and
// then id. Pages are no snapshot: a link added meanwhile may be missed, but one
// that stands throughout comes exactly once.
type PageLookup struct {
	Relation     Relation
	Name         string
	First        int
	After        string
	Oldest       bool
	Since, Until *time.Time // inclusive and exclusive

	Page ItemPage
	Err  error

	read storage.ListRead // unused if it has no limit
}

func (q *PageLookup) plan(p *tenancy.Product, l *load) error {
	q.Page, q.read = ItemPage{kind: newestCursor, HasPrevious: q.After != ""}, storage.ListRead{}
	if q.Oldest {
		q.Page.kind = oldestCursor
	}
	subject, err := resolve(p, q.Relation, q.Name)
	if err != nil {
		return err
	}
	if err := CheckPageSize(q.First, MaxPageSize); err != nil {
		return err
	}
	after, err := parseCursor(q.After, q.Page.kind)
	if err != nil {
		return err
	}
	if q.Since != nil && q.Until != nil && q.Since.After(*q.Until) {
		return problem.New(problem.BadInput, "since (%s) is after until (%s)", q.Since.Format(time.RFC3339), q.Until.Format(time.RFC3339))
	}
	read := storage.ListRead{Subject: subject, Oldest: q.Oldest, After: after.position(), Limit: q.First + 1}
	if q.Since != nil {
		read.Since = timeBound(*q.Since)
	}
	if q.Until != nil {
		if read.Until = timeBound(*q.Until); read.Until == 0 {
			return nil
		}
	}

	switch stored := storedNames(p, subject); len(stored) {
	case 0:
	case 1:
		q.read = read
		l.reads = append(l.reads, &q.read)
	default:
		l.searches = append(l.searches, func(ctx context.Context, s *Service) {
			q.Err = search{load: s.store.Load, span: read, driver: term{q.Relation, stored}}.run(ctx, p, q.First, &q.Page)
		})
	}
	return nil
}

func (q *PageLookup) finish(*tenancy.Product) {
	if q.read.Limit > 0 {
		q.Page.fill(q.read.Links, q.First, nil)
		q.Err = q.read.Err
	}
}

func (q *PageLookup) fail(err error) { q.Err = err }

// Resolve returns the tag that a name stands for.
func (s *Service) Resolve(ctx context.Context, product, raw string) (string, error) {
	name, err := names.Tag(raw)
	if err != nil {
		return "", err
	}
	p, err := s.tenants.Product(ctx, product)
	if err != nil {
		return "", err
	}
	return p.Resolve(name), nil
}

func (s *Service) totals(ctx context.Context, product string) (*tenancy.Product, storage.TotalsRead, error) {
	var read storage.TotalsRead
	p, err := s.tenants.Product(ctx, product)
	if err != nil {
		return nil, read, err
	}
	s.store.LoadCurrent(ctx, p.Space, &read)
	return p, read, read.Err
}

// LinkCount returns how many item-tag links a product has.
func (s *Service) LinkCount(ctx context.Context, product string) (int64, error) {
	_, totals, err := s.totals(ctx, product)
	return totals.TagLinks, err
}

// Revision returns a number that differs after any change to tag counts or synonyms.
func (s *Service) Revision(ctx context.Context, product string) (int64, error) {
	p, totals, err := s.totals(ctx, product)
	if err != nil {
		return 0, err
	}
	return p.SynonymsVersion + totals.TagEdits, nil
}
