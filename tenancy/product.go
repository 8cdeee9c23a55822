package tenancy

import (
	"cmp"
	"crypto/sha256"
	"maps"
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

	// Until its time, other gateways may take a disputed name to mean something
	// else. A gateway with no recent copy to compare must think that of any name.
	disputed    map[storage.Subject]time.Time
	allAgreedAt time.Time
}

func (s *Service) newProduct(c *storage.Catalog, previous *Product) *Product {
	p := &Product{Catalog: c, callers: newCallers(c.ID(), c.Born(), c.Quota.RequestsPerSecond, c.APIKeys)}
	if previous != nil && previous.SynonymsVersion == c.SynonymsVersion {
		p.vocabulary = previous.vocabulary
		return p
	}
	p.vocabulary = &vocabulary{Merging: merging(c)}
	if previous != nil && previous.TableVersion == c.TableVersion {
		p.sortedSynonyms, p.synonymsOf = previous.sortedSynonyms, previous.synonymsOf
	} else {
		p.sortedSynonyms, p.synonymsOf = indexSynonyms(c.Synonyms)
	}
	now := time.Now()
	switch {
	case s.alone || c.SynonymsVersion == c.Born():
	case previous != nil:
		p.disputed, p.allAgreedAt = map[storage.Subject]time.Time{}, previous.allAgreedAt
		for subject, until := range previous.disputed {
			if until.After(now) {
				p.disputed[subject] = until
			}
		}
		for _, subject := range redefined(previous.Catalog, c) {
			p.disputed[subject] = now.Add(s.ttl)
		}
	case now.Sub(time.UnixMilli(c.SynonymsVersion)).Abs() < s.ttl:
		p.allAgreedAt = now.Add(s.ttl)
	}
	return p
}

func merging(c *storage.Catalog) map[string][]string {
	into := map[string][]string{}
	for subject, departure := range c.Leaving {
		if departure.Merge {
			to := c.Synonyms[subject.Name]
			into[to] = append(into[to], subject.Name)
		}
	}
	since := func(name string) int64 { return c.Leaving[storage.Subject{Relation: storage.Tags, Name: name}].Since }
	for _, former := range into {
		slices.SortFunc(former, func(a, b string) int { return cmp.Or(cmp.Compare(since(a), since(b)), strings.Compare(a, b)) })
	}
	return into
}

// indexSynonyms puts off the work until a request needs it.
func indexSynonyms(synonyms map[string]string) (sorted func() []string, byTag func() map[string][]string) {
	sorted = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(synonyms)) })
	return sorted, sync.OnceValue(func() map[string][]string {
		of := map[string][]string{}
		for _, from := range sorted() {
			of[synonyms[from]] = append(of[synonyms[from]], from)
		}
		return of
	})
}

// redefined returns the names whose synonym has changed, or whose deletion has
// ended. One may come twice.
func redefined(before, after *storage.Catalog) (changed []storage.Subject) {
	if before.TableVersion != after.TableVersion {
		for _, synonyms := range []map[string]string{before.Synonyms, after.Synonyms} {
			for from := range synonyms {
				if before.Synonyms[from] != after.Synonyms[from] {
					changed = append(changed, storage.Subject{Relation: storage.Tags, Name: from})
				}
			}
		}
	}
	for subject, departure := range before.Leaving {
		if _, still := after.Leaving[subject]; !still && !departure.Merge {
			changed = append(changed, subject)
		}
	}
	return changed
}

// AgreedAt returns the time from which every gateway takes a cleaned name as this
// version does. A write to that name must not be acknowledged before.
func (v *vocabulary) AgreedAt(subject storage.Subject) time.Time {
	if until, disputed := v.disputed[subject]; disputed {
		return until
	}
	return v.allAgreedAt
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
