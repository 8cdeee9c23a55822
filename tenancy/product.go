package tenancy

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"
	"sync"
	"time"

	"tagwell/storage"
)

// Product is one version of a product's settings. Nothing in it may be changed.
type Product struct {
	*storage.Catalog
	*vocabulary
	callers map[[sha256.Size]byte]*Caller
}

// vocabulary is what follows from the synonyms and departures. Versions that
// differ only in keys or quota share one.
type vocabulary struct {
	// Merging lists, for a tag, the tags being merged into it, in the order in
	// which they left: links only ever move to a later one, or to the tag itself.
	Merging map[string][]string

	synonymsOf     func() map[string][]string
	sortedSynonyms func() []string

	// Until agreedAt, other gateways may take the disputed names, or with a nil
	// map any name, to mean something else.
	disputed map[storage.Subject]bool
	agreedAt time.Time
}

func (s *Service) newProduct(c *storage.Catalog, previous *Product) *Product {
	p := &Product{Catalog: c, callers: newCallers(c.ID(), c.Born(), c.Quota.RequestsPerSecond, c.APIKeys)}
	if previous != nil && previous.SynonymsVersion == c.SynonymsVersion {
		p.vocabulary = previous.vocabulary
		return p
	}
	p.vocabulary = newVocabulary(c)
	switch {
	case s.alone || c.SynonymsVersion == c.Born():
	case previous != nil:
		p.disputed, p.agreedAt = redefined(previous.Catalog, c), time.Now().Add(s.ttl)
	case time.Since(time.UnixMilli(c.SynonymsVersion)).Abs() < s.ttl:
		p.agreedAt = time.Now().Add(s.ttl)
	}
	return p
}

func newVocabulary(c *storage.Catalog) *vocabulary {
	v := &vocabulary{Merging: map[string][]string{}}
	for subject, departure := range c.Leaving {
		if departure.Merge {
			to := c.Synonyms[subject.Name]
			v.Merging[to] = append(v.Merging[to], subject.Name)
		}
	}
	since := func(name string) int64 { return c.Leaving[storage.Subject{Relation: storage.Tags, Name: name}].Since }
	for _, former := range v.Merging {
		slices.SortFunc(former, func(a, b string) int { return cmp.Or(cmp.Compare(since(a), since(b)), strings.Compare(a, b)) })
	}
	v.sortedSynonyms = sync.OnceValue(func() []string {
		sorted := make([]string, 0, len(c.Synonyms))
		for from := range c.Synonyms {
			sorted = append(sorted, from)
		}
		slices.Sort(sorted)
		return sorted
	})
	v.synonymsOf = sync.OnceValue(func() map[string][]string {
		of := map[string][]string{}
		for _, from := range v.sortedSynonyms() {
			of[c.Synonyms[from]] = append(of[c.Synonyms[from]], from)
		}
		return of
	})
	return v
}

// redefined returns the names whose synonym has changed, or whose deletion has ended.
func redefined(before, after *storage.Catalog) map[storage.Subject]bool {
	changed := map[storage.Subject]bool{}
	for _, synonyms := range []map[string]string{before.Synonyms, after.Synonyms} {
		for from := range synonyms {
			if before.Synonyms[from] != after.Synonyms[from] {
				changed[storage.Subject{Relation: storage.Tags, Name: from}] = true
			}
		}
	}
	for subject, departure := range before.Leaving {
		if _, still := after.Leaving[subject]; !still && !departure.Merge {
			changed[subject] = true
		}
	}
	return changed
}

// AgreedAt returns the time from which every gateway takes a cleaned name as this
// version does. A write to that name must not be acknowledged before.
func (v *vocabulary) AgreedAt(subject storage.Subject) time.Time {
	if v.disputed == nil || v.disputed[subject] {
		return v.agreedAt
	}
	return time.Time{}
}

// Resolve returns the tag that a cleaned name stands for.
func (p *Product) Resolve(name string) string {
	if to, ok := p.Synonyms[name]; ok {
		return to
	}
	return name
}

// SynonymsOf returns the names that stand for a tag, sorted.
func (v *vocabulary) SynonymsOf(tag string) []string { return v.synonymsOf()[tag] }

// SortedSynonyms returns every name that stands for another.
func (v *vocabulary) SortedSynonyms() []string { return v.sortedSynonyms() }

// BeingDeleted reports whether a job is deleting a name.
func (p *Product) BeingDeleted(subject storage.Subject) bool {
	departure, leaving := p.Leaving[subject]
	return leaving && !departure.Merge
}

// Keys returns the product's API keys, oldest first.
func (p *Product) Keys() []Key {
	keys := make([]Key, 0, len(p.callers))
	for _, caller := range p.callers {
		keys = append(keys, caller.Key)
	}
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), strings.Compare(a.ID, b.ID)) })
	return keys
}
