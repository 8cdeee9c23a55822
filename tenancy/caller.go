package tenancy

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"time"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
)

// Caller is who a request comes from: one key of one product, or the operator.
type Caller struct {
	Operator          bool
	Product           string
	Born              int64 // tells the product from a deleted one of the same id
	Key               Key
	RequestsPerSecond int

	// confirm is set when the store could not say in time that the key still stands.
	confirm func(context.Context) error
}

var (
	operator = &Caller{Operator: true}

	errNoKey    = problem.New(problem.Unauthenticated, "this needs an API key; send it as `Authorization: Bearer KEY`")
	errWrongKey = problem.New(problem.Unauthenticated, "the API key is wrong, or has been revoked")
)

func newCallers(product string, born int64, rate int, keys map[string]storage.APIKey) map[[sha256.Size]byte]*Caller {
	callers := make(map[[sha256.Size]byte]*Caller, len(keys))
	for id, key := range keys {
		if len(key.Hash) == sha256.Size {
			callers[[sha256.Size]byte(key.Hash)] = &Caller{Product: product, Born: born, Key: describeKey(id, key), RequestsPerSecond: rate}
		}
	}
	return callers
}

// Authenticate returns the holder of an API key or of the operator's token.
//
// While the store is away, a key that was good in the last 24 hours still gives
// a Caller, for suggestions only.
func (s *Service) Authenticate(ctx context.Context, secret string) (*Caller, error) {
	if secret == "" {
		return nil, errNoKey
	}
	hash := sha256.Sum256([]byte(secret))
	if s.operator != nil && subtle.ConstantTimeCompare(hash[:], s.operator[:]) == 1 {
		return operator, nil
	}
	id, isKey := productOf(secret)
	if !isKey {
		return nil, errWrongKey
	}
	now := time.Now()
	e, err := s.knownEntry(ctx, id, now)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return nil, errWrongKey
	}

	if latest := e.latest.Load(); latest != nil {
		if caller, age := latest.value.callers[hash], now.Sub(latest.asOf); caller != nil && age < keysOutlastStore {
			if e.use(now); age <= s.ttl {
				return caller, nil
			}
			return s.reconfirm(ctx, e, hash, *caller, now.Add(-s.ttl))
		}
	}
	caller, err := e.caller(ctx, hash, now.Add(-s.missTTL()))
	if err == nil {
		e.use(now)
	}
	return caller, err
}

func (e *entry) caller(ctx context.Context, hash [sha256.Size]byte, since time.Time) (*Caller, error) {
	p, err := e.since(ctx, since)
	if err != nil {
		return nil, err
	}
	if caller := p.callers[hash]; caller != nil {
		return caller, nil
	}
	return nil, errWrongKey
}

// reconfirm checks a key from an old copy. It waits only briefly, and not at all
// in a known outage, because the request may be a keystroke.
func (s *Service) reconfirm(ctx context.Context, e *entry, hash [sha256.Size]byte, last Caller, since time.Time) (*Caller, error) {
	if !e.failing.Load() {
		brief, cancel := context.WithTimeout(ctx, s.ttl/4)
		defer cancel()
		caller, err := e.caller(brief, hash, since)
		if problem.CodeOf(err) != problem.Unavailable {
			return caller, err
		}
		e.failing.Store(true)
	}
	last.confirm = func(ctx context.Context) error {
		_, err := e.caller(ctx, hash, since)
		return err
	}
	return &last, nil
}

// Require returns an error unless the caller holds a product's key with the scope.
func (c *Caller) Require(ctx context.Context, scope Scope) error {
	switch {
	case c == nil:
		return errNoKey
	case c.Operator:
		return problem.New(problem.Forbidden, "the operator's token manages products and keys; use a product's key with the %s scope", scope)
	case !slices.Contains(c.Key.Scopes, scope) && (scope != ScopeSuggest || !slices.Contains(c.Key.Scopes, ScopeRead)):
		return problem.New(problem.Forbidden, "this needs the %s scope, and the key has %v", scope, c.Key.Scopes)
	case c.confirm != nil && scope != ScopeSuggest:
		return c.confirm(ctx)
	}
	return nil
}

// RequireOperator returns an error unless the caller is the operator.
func (c *Caller) RequireOperator() error {
	switch {
	case c == nil:
		return problem.New(problem.Unauthenticated, "this needs the operator's token; send it as `Authorization: Bearer TOKEN`")
	case !c.Operator:
		return problem.New(problem.Forbidden, "this needs the operator's token, not a product's key")
	}
	return nil
}

// Administer returns the product whose keys the caller asks to manage: any for
// the operator, and for an ADMIN key its own, which "" also means.
func (c *Caller) Administer(ctx context.Context, productID string) (string, error) {
	if c != nil && c.Operator {
		if productID == "" {
			return "", problem.New(problem.BadInput, "the operator must say which product: give productId")
		}
		return productID, names.ProductID(productID)
	}
	if err := c.Require(ctx, ScopeAdmin); err != nil {
		return "", err
	}
	if productID != "" && productID != c.Product {
		return "", problem.New(problem.Forbidden, "only the operator can name another product; leave productId out")
	}
	return c.Product, nil
}

// AllowsOrigin reports whether pages at a browser's Origin may use the key.
func (c *Caller) AllowsOrigin(origin string) bool {
	return c != nil && slices.Contains(c.Key.Origins, origin)
}

type callerKey struct{}

// WithCaller returns a context that CallerFrom finds c in.
func WithCaller(ctx context.Context, c *Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// CallerFrom returns the request's caller, or nil, whose methods refuse everything.
func CallerFrom(ctx context.Context) *Caller {
	c, _ := ctx.Value(callerKey{}).(*Caller)
	return c
}
