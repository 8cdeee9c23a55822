package graph

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/go-json-experiment/json"

	"tagwell/problem"
)

// PersistedQueryNotFound tells a client to send the query's text with its hash.
const PersistedQueryNotFound problem.Code = "PERSISTED_QUERY_NOT_FOUND"

// Apollo and urql match this very message.
var errPersistedQueryNotFound = problem.New(PersistedQueryNotFound, "PersistedQueryNotFound")

// A client whose query was dropped registers it again, at the price of one more request.
const (
	persistedProducts     = 128
	persistedEntries      = 1000      // for each product
	persistedProductBytes = 512 << 10 // for each product
)

// persistedQueries holds automatic persisted queries. Each product has a cache
// of its own, so it can neither run nor push out another's.
type persistedQueries struct {
	products *cache[string, *cache[string, string]]
}

func newPersistedQueries() *persistedQueries {
	return &persistedQueries{
		products: newCache[string, *cache[string, string]](persistedProducts, persistedProducts*persistedProductBytes),
	}
}

// find returns the request's query, and its hash if the client asks to register it.
func (p *persistedQueries) find(product string, req Request) (query, newHash string, err error) {
	hash, err := persistedHash(req.Extensions)
	switch {
	case err != nil:
		return "", "", err
	case hash == "":
		return req.Query, "", nil
	case req.Query != "":
		if sum := sha256.Sum256([]byte(req.Query)); hex.EncodeToString(sum[:]) != hash {
			return "", "", problem.New(problem.BadInput, "persistedQuery.sha256Hash is not the SHA-256 of the query's text")
		}
		return req.Query, hash, nil
	}
	if queries, ok := p.products.get(product); ok {
		if query, ok := queries.get(hash); ok {
			return query, "", nil
		}
	}
	return "", "", errPersistedQueryNotFound
}

func (p *persistedQueries) keep(product, hash, query string) {
	queries := p.products.add(strings.Clone(product),
		newCache[string, string](persistedEntries, persistedProductBytes), persistedProductBytes)
	queries.add(hash, query, len(hash)+len(query))
}

func persistedHash(extensions []byte) (string, error) {
	// Apollo sends other extensions with every request; they are not worth parsing.
	if !bytes.Contains(extensions, []byte(`"persistedQuery"`)) {
		return "", nil
	}
	var parsed struct {
		PersistedQuery *struct {
			Version int    `json:"version"`
			Hash    string `json:"sha256Hash"`
		} `json:"persistedQuery"`
	}
	err := json.Unmarshal(extensions, &parsed)
	asked := parsed.PersistedQuery
	if err == nil && asked == nil {
		return "", nil
	}
	if err != nil || asked.Version != 1 || len(asked.Hash) != 2*sha256.Size {
		return "", problem.New(problem.BadInput,
			`extensions.persistedQuery must be {"version":1,"sha256Hash":"<64 hexadecimal digits>"}`)
	}
	return strings.ToLower(asked.Hash), nil
}
