package tenancy_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/problem"
	"tagwell/storage"
	"tagwell/storage/storetest"
	"tagwell/tenancy"
)

const cacheTTL = 200 * time.Millisecond

func gatewayOn(store *storage.Store, dataDir string) *tenancy.Service {
	return tenancy.New(store, tenancy.Options{OperatorToken: "the operator", DataDir: dataDir, CacheTTL: cacheTTL, Logger: slog.New(slog.DiscardHandler)})
}

func createProduct(t *testing.T, s *tenancy.Service, partitions int) (id, secret string) {
	t.Helper()
	id = storetest.ProductID(t)
	_, secret, err := s.CreateProduct(t.Context(), id, partitions, tenancy.QuotaChange{})
	require.NoError(t, err)
	return id, secret
}

// may returns the code with which a secret is refused a scope, or "".
func may(t *testing.T, s *tenancy.Service, secret string, scope tenancy.Scope) problem.Code {
	caller, err := s.Authenticate(t.Context(), secret)
	if err == nil {
		err = caller.Require(t.Context(), scope)
	}
	return problem.CodeOf(err)
}

func TestANewKeyWorksEverywhereAtOnceAndARevokedOneStops(t *testing.T) {
	storetest.Each(t, func(t *testing.T, store *storage.Store) {
		here, there := gatewayOn(store, ""), gatewayOn(store, "")
		require.Equal(t, problem.Unauthenticated, may(t, there, "tw_nobody_X", tenancy.ScopeRead))
		id, first := createProduct(t, here, 3)
		require.Empty(t, may(t, there, first, tenancy.ScopeAdmin))

		key, secret, err := here.CreateKey(t.Context(), id, []tenancy.Scope{tenancy.ScopeRead}, nil)
		require.NoError(t, err)
		require.Empty(t, may(t, there, secret, tenancy.ScopeRead))
		require.Empty(t, may(t, there, secret, tenancy.ScopeSuggest))
		require.Equal(t, problem.Forbidden, may(t, there, secret, tenancy.ScopeWrite))

		for _, want := range []bool{true, false} {
			existed, err := here.RevokeKey(t.Context(), id, key.ID)
			require.NoError(t, err)
			require.Equal(t, want, existed)
		}
		time.Sleep(cacheTTL)
		require.Equal(t, problem.Unauthenticated, may(t, there, secret, tenancy.ScopeRead))
		require.Empty(t, may(t, there, first, tenancy.ScopeRead))
	})
}

func TestAKeyOpensOnlyItsOwnProduct(t *testing.T) {
	s := gatewayOn(storetest.Embedded(t), "")
	mine, secret := createProduct(t, s, 1)
	theirs, _ := createProduct(t, s, 1)
	require.Equal(t, problem.Unauthenticated, may(t, s, strings.Replace(secret, mine, theirs, 1), tenancy.ScopeRead))
	require.Equal(t, problem.Forbidden, may(t, s, "the operator", tenancy.ScopeRead))

	caller, err := s.Authenticate(t.Context(), secret)
	require.NoError(t, err)
	require.Equal(t, problem.Forbidden, problem.CodeOf(caller.RequireOperator()))
	_, err = caller.Administer(t.Context(), theirs)
	require.Equal(t, problem.Forbidden, problem.CodeOf(err))
	managed, err := caller.Administer(t.Context(), "")
	require.NoError(t, err)
	require.Equal(t, mine, managed)
}

func TestAFloodOfWrongKeysIsNoFloodOnTheStore(t *testing.T) {
	store := storetest.Embedded(t)
	s := gatewayOn(store, "")
	id, _ := createProduct(t, s, 1)
	before, started := store.RoundTrips(), time.Now()
	for i := range 20_000 {
		for _, secret := range []string{fmt.Sprint("tw_", id, "_", i), fmt.Sprint("tw_made-up-", i, "_x"), fmt.Sprint(i)} {
			_, err := s.Authenticate(t.Context(), secret)
			require.Equal(t, problem.Unauthenticated, problem.CodeOf(err))
		}
	}
	// One read of the product and one of the list of products, ten times a TTL.
	require.LessOrEqual(t, store.RoundTrips()-before, 2*uint64(2+time.Since(started)/(cacheTTL/10)))
}

func TestKeysOnDiskServeOnlySuggestionsAndOnlyForADay(t *testing.T) {
	store, dir := storetest.Embedded(t), t.TempDir()
	running := gatewayOn(store, dir)
	id, secret := createProduct(t, running, 1)
	store.Close()
	time.Sleep(cacheTTL)

	for _, s := range []*tenancy.Service{running, gatewayOn(store, dir)} {
		require.Empty(t, may(t, s, secret, tenancy.ScopeSuggest))
		require.Equal(t, problem.Unavailable, may(t, s, secret, tenancy.ScopeRead))
		require.Equal(t, problem.Unavailable, may(t, s, secret+"x", tenancy.ScopeSuggest))
	}

	path := filepath.Join(dir, "keys", id+".json")
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NotContains(t, string(saved), secret[len(secret)-26:])

	yesterday := `"savedAt":"` + time.Now().Add(-25*time.Hour).Format(time.RFC3339) + `"`
	require.NoError(t, os.WriteFile(path, regexp.MustCompile(`"savedAt":"[^"]*"`).ReplaceAll(saved, []byte(yesterday)), 0o600))
	require.Equal(t, problem.Unavailable, may(t, gatewayOn(store, dir), secret, tenancy.ScopeSuggest))
}

func TestAKeyRevokedWhileAGatewayWasDownDoesNotReturnFromItsDisk(t *testing.T) {
	store, dir := storetest.Embedded(t), t.TempDir()
	id, secret := createProduct(t, gatewayOn(store, dir), 1)
	other := gatewayOn(store, "")
	p, err := other.Product(t.Context(), id)
	require.NoError(t, err)
	_, err = other.RevokeKey(t.Context(), id, p.Keys()[0].ID)
	require.NoError(t, err)
	require.Equal(t, problem.Unauthenticated, may(t, gatewayOn(store, dir), secret, tenancy.ScopeRead))
}

func TestOriginsAreKeptAsBrowsersSendThem(t *testing.T) {
	s := gatewayOn(storetest.Embedded(t), "")
	id, _ := createProduct(t, s, 1)
	read := []tenancy.Scope{tenancy.ScopeRead}
	key, _, err := s.CreateKey(t.Context(), id, read, []string{"HTTPS://App.Example.com:443/", "https://app.example.com", "http://localhost:5173", "https://bücher.example"})
	require.NoError(t, err)
	require.Equal(t, []string{"https://app.example.com", "http://localhost:5173", "https://xn--bcher-kva.example"}, key.Origins)

	for _, origin := range []string{"*", "null", "example.com", "https://*.example.com", "https://example.com/app", "https://me@example.com", "https://a.example?x"} {
		_, _, err := s.CreateKey(t.Context(), id, read, []string{origin})
		require.ErrorContains(t, err, "is not an origin", origin)
	}
	_, _, err = s.CreateKey(t.Context(), id, nil, nil)
	require.ErrorContains(t, err, "at least one scope")
}
