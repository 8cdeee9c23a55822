package demo_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/demo"
	"tagwell/gateway/gatewaytest"
	"tagwell/suggest"
	"tagwell/tagging"
	"tagwell/tenancy"
)

func seed(t *testing.T, g *gatewaytest.Gateway, dir string) string {
	t.Helper()
	secret, err := demo.Seed(t.Context(), dir, g.Tenants, g.Tagging, g.Suggest)
	require.NoError(t, err)
	caller, err := g.Tenants.Authenticate(t.Context(), secret)
	require.NoError(t, err)
	require.Equal(t, demo.ProductID, caller.Product)
	require.ElementsMatch(t, tenancy.AllScopes, caller.Key.Scopes)
	return secret
}

func tagsOf(t *testing.T, g *gatewaytest.Gateway, item string) []string {
	t.Helper()
	lookup := &tagging.NamesLookup{Relation: tagging.Tags, Item: item}
	g.Tagging.Load(t.Context(), demo.ProductID, lookup)
	require.NoError(t, lookup.Err)
	return lookup.Names
}

func startWithOneLink(t *testing.T) *gatewaytest.Gateway {
	t.Helper()
	g := gatewaytest.Start(t)
	_, _, err := g.Tenants.CreateProduct(t.Context(), demo.ProductID, 1, tenancy.QuotaChange{})
	require.NoError(t, err)
	_, err = g.Tagging.Add(t.Context(), demo.ProductID, tagging.Tags, "p1", []string{"beach"}, nil)
	require.NoError(t, err)
	return g
}

func TestSeedingAgainKeepsTheKeyAndTheUsersEdits(t *testing.T) {
	g, dir := gatewaytest.Start(t), t.TempDir()
	secret := seed(t, g, dir)
	require.Equal(t, []string{"beach", "golden hour", "ocean", "sunset"}, tagsOf(t, g, "p1"))
	name, err := g.Tagging.Resolve(t.Context(), demo.ProductID, "NYC")
	require.NoError(t, err)
	require.Equal(t, "new york", name)
	file, err := os.Stat(filepath.Join(dir, "demo-key"))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), file.Mode())

	_, err = g.Tagging.Remove(t.Context(), demo.ProductID, tagging.Tags, "p1", []string{"beach"})
	require.NoError(t, err)
	require.Equal(t, secret, seed(t, g, dir))
	require.Equal(t, []string{"golden hour", "ocean", "sunset"}, tagsOf(t, g, "p1"))

	var found []suggest.Suggestion
	gatewaytest.Await(t, "a past search", func() bool {
		found, err = g.Suggest.Queries(t.Context(), demo.ProductID, "sunset b", 1)
		require.NoError(t, err)
		return len(found) > 0
	})
	require.Equal(t, []suggest.Suggestion{{Text: "sunset beach", Count: 2408}}, found)
}

func TestAKeyThatNoLongerWorksIsReplacedAndNoLinkAdded(t *testing.T) {
	g, dir := startWithOneLink(t), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "demo-key"), []byte("of-another-store\n"), 0o600))
	require.Equal(t, seed(t, g, dir), seed(t, g, dir))
	count, err := g.Tagging.LinkCount(t.Context(), demo.ProductID)
	require.NoError(t, err)
	require.EqualValues(t, 1, count)
}

func TestAnInterruptedSeedIsFinished(t *testing.T) {
	g, dir := startWithOneLink(t), t.TempDir()
	draft := filepath.Join(dir, "demo-key.unfinished")
	require.NoError(t, os.WriteFile(draft, nil, 0o600))
	seed(t, g, dir)
	require.NotEmpty(t, tagsOf(t, g, "p1500"))
	require.NoFileExists(t, draft)
}
