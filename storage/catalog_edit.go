package storage

import (
	"context"
	"crypto/rand"
	"slices"
	"time"
)

// Edit collects changes to one version of a catalog, for Commit.
type Edit struct {
	Base    *Catalog
	Version int64 // what the catalog's version will be

	settings settings
	commands commands
	synonyms []string
	leaving  []string
	changed  bool
}

// NewEdit starts an edit. Versions follow the clock, so that a store that lost
// its data does not hand out one that a gateway has cached.
func NewEdit(base *Catalog) *Edit {
	return &Edit{
		Base:     base,
		Version:  max(base.Version+1, time.Now().UnixMilli()),
		settings: settings{base.State, base.born, base.Partitions(), base.Quota, base.SynonymsVersion, base.TableVersion, base.Secret},
	}
}

// Changed reports whether there is anything to commit.
func (e *Edit) Changed() bool { return e.changed }

// Create starts a new life of an absent product.
func (e *Edit) Create(partitions int, quota Quota) {
	e.settings, e.changed = settings{Live, e.Version, partitions, quota, e.Version, e.Version, rand.Text()}, true
}

// BeginDeletion marks the product as being deleted, by the job that this edit starts.
func (e *Edit) BeginDeletion() {
	e.settings.State = Deleting
	e.changeNames()
}

// EndDeletion frees the product's id.
func (e *Edit) EndDeletion() { e.settings.State, e.changed = Absent, true }

// SetQuota replaces the quota.
func (e *Edit) SetQuota(quota Quota) { e.settings.Quota, e.changed = quota, true }

// Overtake lifts the catalog above a version that one of its partitions holds.
func (e *Edit) Overtake(version int64) { e.Version, e.changed = max(e.Version, version+1), true }

// AddKey stores an API key.
func (e *Edit) AddKey(id string, key APIKey) { e.run("HSET", apiKeysKey(e.Base.id), id, toJSON(key)) }

// RemoveKey forgets an API key.
func (e *Edit) RemoveKey(id string) { e.run("HDEL", apiKeysKey(e.Base.id), id) }

// SetSynonym makes from stand for to.
func (e *Edit) SetSynonym(from, to string) {
	e.synonyms = append(e.synonyms, from, to)
	e.changeTable()
}

// RemoveSynonym makes from a name of its own again.
func (e *Edit) RemoveSynonym(from string) {
	e.run("HDEL", synonymsKey(e.Base.id), from)
	e.changeTable()
}

// MarkLeaving hands a name's links to a job.
func (e *Edit) MarkLeaving(subject Subject, departure Departure) {
	e.leaving = append(e.leaving, subject.field(), toJSON(departure))
	e.changeNames()
}

// ClearLeaving records that the names' links are gone.
func (e *Edit) ClearLeaving(subjects []Subject) {
	fields := make([]string, len(subjects))
	for i, subject := range subjects {
		fields[i] = subject.field()
	}
	e.run("HDEL", leavingKey(e.Base.id), fields...)
	e.changeNames()
}

func (e *Edit) changeNames() { e.settings.SynonymsVersion, e.changed = e.Version, true }

func (e *Edit) changeTable() {
	e.settings.TableVersion = e.Version
	e.changeNames()
}

func (e *Edit) run(command, key string, args ...string) {
	e.commands.add(command, key, args...)
	e.changed = true
}

// Commit applies an edit as one step, and returns false if the catalog has
// moved on since its base.
func (s *Store) Commit(ctx context.Context, e *Edit) (bool, error) {
	id, expected := e.Base.id, decimal(e.Base.Version)
	if e.Base.Version == 0 {
		expected = ""
		// Listed first, so that a crash cannot leave a product that no gateway finds.
		listing := commands{{"SADD", productsKey(), id}}
		if _, err := s.runIf(ctx, globalTag, metaKey(globalTag), "", "", listing); err != nil {
			return false, err
		}
	}
	run := slices.Clone(e.commands)
	run.add("HSET", synonymsKey(id), e.synonyms...)
	run.add("HSET", leavingKey(id), e.leaving...)
	run.add("HSET", productKey(id), "version", decimal(e.Version), "settings", toJSON(e.settings))
	return s.runIf(ctx, homeTag(id), productKey(id), "version", expected, run)
}
