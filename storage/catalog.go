package storage

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/rueidis"
)

// ProductState says whether a product id is in use.
type ProductState string

// The states of a product id. A deleted one keeps only its version.
const (
	Absent   ProductState = ""
	Live     ProductState = "live"
	Deleting ProductState = "deleting"
)

// Quota is what a product may use.
type Quota struct {
	RequestsPerSecond int   `json:"requestsPerSecond"`
	MaxLinks          int64 `json:"maxLinks"` // 0 for any number
	MaxTagsPerItem    int   `json:"maxTagsPerItem"`
}

// APIKey is all that is stored of a key.
type APIKey struct {
	Hash      []byte    `json:"hash"` // SHA-256 of the secret
	Scopes    []string  `json:"scopes"`
	Origins   []string  `json:"origins,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
}

// Subject is a tag or a user.
type Subject struct {
	Relation Relation
	Name     string
}

func (s Subject) field() string { return string(s.Relation) + s.Name }

// Departure marks a name whose links a job is taking away.
type Departure struct {
	Job   string `json:"job"`
	Merge bool   `json:"merge,omitempty"` // into the name's synonym; else they are deleted
	Since int64  `json:"since"`           // the catalog version that marked it
}

// Catalog is one version of a product's settings. It is never changed.
type Catalog struct {
	Space
	Version         int64 // only rises, even when the id is deleted and made again
	State           ProductState
	Quota           Quota
	APIKeys         map[string]APIKey // by key id
	SynonymsVersion int64             // the last version that changed Synonyms or Leaving
	TableVersion    int64             // the last version that changed Synonyms
	Synonyms        map[string]string // no name is on both sides
	Leaving         map[Subject]Departure
	Secret          string // signs state that clients carry for us; never shown to them
}

// settings is the JSON in the product hash, beside its version.
type settings struct {
	State           ProductState `json:"state"`
	Born            int64        `json:"born"`
	Partitions      int          `json:"partitions"`
	Quota           Quota        `json:"quota"`
	SynonymsVersion int64        `json:"synonymsVersion"`
	TableVersion    int64        `json:"tableVersion"`
	Secret          string       `json:"secret"`
}

// ProductIDs returns every id that a product has had.
func (s *Store) ProductIDs(ctx context.Context) ([]string, error) {
	b, err := s.builder()
	if err != nil {
		return nil, err
	}
	ids, err := s.read(ctx, fromPrimary, b.Smembers().Key(productsKey()).Build())[0].AsStrSlice()
	if err != nil {
		return nil, unavailable("listing products", err)
	}
	return ids, nil
}

// Outlines returns the catalogs of checked product ids, without their keys,
// synonyms and departures. One that cannot be read is left out, beside an error.
func (s *Store) Outlines(ctx context.Context, ids ...string) ([]*Catalog, error) {
	b, err := s.builder()
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	cmds := make(rueidis.Commands, len(ids))
	for i, id := range ids {
		cmds[i] = b.Hgetall().Key(productKey(id)).Build()
	}
	outlines := make([]*Catalog, 0, len(ids))
	for i, result := range s.read(ctx, fromPrimary, cmds...) {
		outline, failure := parseOutline(ids[i], result)
		if failure != nil {
			err = failure
			continue
		}
		outlines = append(outlines, outline)
	}
	return outlines, err
}

func parseOutline(id string, result rueidis.RedisResult) (*Catalog, error) {
	fields, err := result.AsStrMap()
	if err != nil {
		return nil, unavailable("reading a product's settings", err)
	}
	if len(fields) == 0 {
		return &Catalog{Space: newSpace(id, 0, 1)}, nil
	}
	version, err := strconv.ParseInt(fields["version"], 10, 64)
	if err != nil {
		return nil, fmt.Errorf("reading the version of product %s: %w", id, err)
	}
	var stored settings
	if err := json.Unmarshal([]byte(fields["settings"]), &stored); err != nil {
		return nil, fmt.Errorf("reading the settings of product %s: %w", id, err)
	}
	return &Catalog{
		Space:           newSpace(id, stored.Born, stored.Partitions),
		Version:         version,
		State:           stored.State,
		Quota:           stored.Quota,
		SynonymsVersion: stored.SynonymsVersion,
		TableVersion:    stored.TableVersion,
		Secret:          stored.Secret,
	}, nil
}

// LoadCatalog returns the current catalog of a checked product id. It returns
// known, which may be nil, if that is current, and else reads only what changed.
func (s *Store) LoadCatalog(ctx context.Context, id string, known *Catalog) (*Catalog, error) {
	// Each turn confirms what the turn before it read.
	for {
		outlines, err := s.Outlines(ctx, id)
		if err != nil {
			return nil, err
		}
		c := outlines[0]
		if known != nil && c.Version == known.Version {
			return known, nil
		}
		if err := s.fillCatalog(ctx, c, known); err != nil {
			return nil, err
		}
		known = c
	}
}

func (s *Store) fillCatalog(ctx context.Context, c, earlier *Catalog) error {
	if c.State != Live {
		return nil
	}
	c.APIKeys = map[string]APIKey{}
	err := s.eachPair(ctx, "HSCAN", apiKeysKey(c.id), func(id, value string) error {
		var key APIKey
		err := json.Unmarshal([]byte(value), &key)
		c.APIKeys[id] = key
		return err
	})
	if err != nil {
		return err
	}
	if earlier != nil && earlier.SynonymsVersion == c.SynonymsVersion {
		c.Synonyms, c.Leaving = earlier.Synonyms, earlier.Leaving
		return nil
	}
	if earlier != nil && earlier.TableVersion == c.TableVersion {
		c.Synonyms = earlier.Synonyms
	} else {
		c.Synonyms = map[string]string{}
		err := s.eachPair(ctx, "HSCAN", synonymsKey(c.id), func(from, to string) error {
			c.Synonyms[from] = to
			return nil
		})
		if err != nil {
			return err
		}
	}
	c.Leaving = map[Subject]Departure{}
	return s.eachPair(ctx, "HSCAN", leavingKey(c.id), func(field, value string) error {
		var departure Departure
		err := json.Unmarshal([]byte(value), &departure)
		c.Leaving[Subject{Relation(field[:1]), field[1:]}] = departure
		return err
	})
}

// eachPair walks a hash or sorted set. A pair may come twice.
func (s *Store) eachPair(ctx context.Context, command, key string, fn func(name, value string) error) error {
	for cursor := ""; ; {
		pairs, next, err := s.scanKey(ctx, command, key, cursor)
		if err != nil {
			return err
		}
		for i := 0; i < len(pairs); i += 2 {
			if err := fn(pairs[i], pairs[i+1]); err != nil {
				return err
			}
		}
		if cursor = next; cursor == "" {
			return nil
		}
	}
}
