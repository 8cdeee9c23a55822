// Package tenancy keeps products apart: their settings, API keys and quotas.
package tenancy

import (
	"cmp"
	"crypto/sha256"
	"log/slog"
	"sync"
	"time"

	"tagwell/storage"
)

// Options are a Service's settings. All may be left out.
type Options struct {
	OperatorToken string // without one, nobody is the operator
	DataDir       string // where key hashes are kept for outages
	// CacheTTL is how long a gateway trusts its copy of a product's settings,
	// and so how long an edit waits. All gateways of a store must agree on it.
	CacheTTL time.Duration
	// OnlyGateway says that no other process uses the store, so that an edit
	// has no other caches to wait for.
	OnlyGateway bool
	Logger      *slog.Logger
}

// Service answers from a cache of each product's catalog, and edits catalogs.
type Service struct {
	store    *storage.Store
	log      *slog.Logger
	ttl      time.Duration
	alone    bool
	operator *[sha256.Size]byte
	disk     keyFiles

	directory cached[map[string]bool] // every product id
	products  sync.Map                // product id -> *entry
}

// New returns a service whose cache Run keeps fresh.
func New(store *storage.Store, o Options) *Service {
	s := &Service{
		store: store,
		log:   cmp.Or(o.Logger, slog.Default()),
		ttl:   cmp.Or(o.CacheTTL, time.Second),
		alone: o.OnlyGateway,
		disk:  newKeyFiles(o.DataDir),
	}
	if o.OperatorToken != "" {
		s.operator = new(sha256.Sum256([]byte(o.OperatorToken)))
	}
	s.directory.load = s.loadDirectory
	s.restoreKeys()
	return s
}

// missTTL is how old a copy may be when it lacks a key or a product. It bounds
// what wrong keys can cost the store, and new ones are handed out only after it.
func (s *Service) missTTL() time.Duration { return s.ttl / 10 }
