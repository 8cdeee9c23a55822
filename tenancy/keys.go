package tenancy

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
)

// Scope is a kind of request that a key may make.
type Scope string

// The scopes. Only ScopeRead includes another: ScopeSuggest.
const (
	ScopeSuggest Scope = "SUGGEST"
	ScopeRead    Scope = "READ"
	ScopeRecord  Scope = "RECORD"
	ScopeWrite   Scope = "WRITE"
	ScopeAdmin   Scope = "ADMIN"
)

// AllScopes lists the scopes from the weakest to the strongest.
var AllScopes = []Scope{ScopeSuggest, ScopeRead, ScopeRecord, ScopeWrite, ScopeAdmin}

// Key describes an API key, without its secret.
type Key struct {
	ID        string
	Scopes    []Scope
	Origins   []string // the pages that may use it from a browser
	CreatedAt time.Time
}

const (
	mostKeys         = 1_000
	mostOrigins      = 50
	mostOriginLength = 300
	secretPrefix     = "tw_"
)

// mintKey makes a key whose secret names its product, so that checking one
// needs no index over all products. The secret is 130 random bits, which makes
// a plain hash of it safe to store.
func mintKey(product string, scopes []Scope, origins []string) (id string, key storage.APIKey, secret string) {
	secret = secretPrefix + product + "_" + rand.Text()
	hash := sha256.Sum256([]byte(secret))
	key = storage.APIKey{Hash: hash[:], Origins: origins, CreatedAt: time.Now().UTC().Truncate(time.Millisecond)}
	for _, scope := range AllScopes {
		if slices.Contains(scopes, scope) {
			key.Scopes = append(key.Scopes, string(scope))
		}
	}
	return "k" + strings.ToLower(rand.Text()[:11]), key, secret
}

func productOf(secret string) (string, bool) {
	rest, isKey := strings.CutPrefix(secret, secretPrefix)
	product, _, _ := strings.Cut(rest, "_")
	return product, isKey && names.ProductID(product) == nil
}

func describeKey(id string, stored storage.APIKey) Key {
	key := Key{ID: id, Origins: stored.Origins, CreatedAt: stored.CreatedAt}
	for _, scope := range stored.Scopes {
		key.Scopes = append(key.Scopes, Scope(scope))
	}
	return key
}

// CreateKey makes a key that works on every gateway from when it returns.
func (s *Service) CreateKey(ctx context.Context, product string, scopes []Scope, origins []string) (Key, string, error) {
	if err := checkScopes(scopes); err != nil {
		return Key{}, "", err
	}
	origins, err := cleanOrigins(origins)
	if err != nil {
		return Key{}, "", err
	}
	id, key, secret := mintKey(product, scopes, origins)
	p, err := s.Edit(ctx, product, func(p *Product, edit *storage.Edit) error {
		if len(p.APIKeys) >= mostKeys {
			return problem.New(problem.QuotaExceeded, "the product has %d keys, the most it can; revoke one first", mostKeys)
		}
		edit.AddKey(id, key)
		return nil
	})
	if err != nil {
		return Key{}, "", err
	}
	return describeKey(id, key), secret, s.publish(ctx, p)
}

// RevokeKey says whether the key existed. It stops working within CacheTTL.
func (s *Service) RevokeKey(ctx context.Context, product, keyID string) (existed bool, err error) {
	p, err := s.Edit(ctx, product, func(p *Product, edit *storage.Edit) error {
		if _, existed = p.APIKeys[keyID]; existed {
			edit.RemoveKey(keyID)
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	return existed, s.store.RaiseVersion(ctx, p.Catalog)
}

func checkScopes(scopes []Scope) error {
	if len(scopes) == 0 {
		return problem.New(problem.BadInput, "a key needs at least one scope of %v", AllScopes)
	}
	for _, scope := range scopes {
		if !slices.Contains(AllScopes, scope) {
			return problem.New(problem.BadInput, "%s is not a scope; choose from %v", names.Quote(string(scope)), AllScopes)
		}
	}
	return nil
}

// cleanOrigins spells origins as browsers send them.
func cleanOrigins(raw []string) ([]string, error) {
	if len(raw) > mostOrigins {
		return nil, problem.New(problem.BadInput, "a key can have at most %d origins, not %d", mostOrigins, len(raw))
	}
	var origins []string
	for _, text := range raw {
		origin, ok := cleanOrigin(text)
		if !ok {
			return nil, problem.New(problem.BadInput,
				"%s is not an origin; give a scheme and a host with no path or wildcard, such as https://app.example.com", names.Quote(text))
		}
		if !slices.Contains(origins, origin) {
			origins = append(origins, origin)
		}
	}
	return origins, nil
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func cleanOrigin(text string) (string, bool) {
	u, err := url.Parse(strings.TrimSuffix(strings.TrimSpace(text), "/"))
	if err != nil || len(text) > mostOriginLength || u.Scheme == "" || u.Hostname() == "" || strings.Contains(u.Host, "*") ||
		*u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
		return "", false
	}
	host, err := idna.ToASCII(strings.ToLower(strings.TrimSuffix(u.Host, ":"+defaultPorts[u.Scheme])))
	return u.Scheme + "://" + host, err == nil
}
