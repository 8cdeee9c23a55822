package web

import (
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestEveryFileThatAPageNamesIsServedWithItsType(t *testing.T) {
	reference := regexp.MustCompile(`(?:"assets|from "\.)(/[^"]+)"`)
	checked := 0
	for path, file := range site() {
		require.NotEmpty(t, file.Header["Content-Type"], path)
		if path == bundlePath {
			continue
		}
		for _, match := range reference.FindAllSubmatch(file.Body, -1) {
			_, ok := Asset("/assets" + string(match[1]))
			require.True(t, ok, "%s names %s", path, match[1])
			checked++
		}
	}
	require.Positive(t, checked)
}

func TestOnlyPagesAndAssetsAreServed(t *testing.T) {
	for _, path := range []string{"", "/assets", "/assets/", "/index.html", "/graphiql.html", "/assets/../index.html", "/web.go"} {
		_, ok := Asset(path)
		require.False(t, ok, path)
	}
}

func TestThePageMayLoadOnlyFromItsOwnOrigin(t *testing.T) {
	page, ok := Asset("/")
	require.True(t, ok)
	policy := page.Header["Content-Security-Policy"]
	require.Contains(t, policy, "default-src 'none'")
	require.NotRegexp(t, `unsafe|https?:|\*`, policy)
}

func TestGraphiQLUsesTheCDNOnlyWithoutTheBundle(t *testing.T) {
	source := fstest.MapFS{
		"index.html":         {},
		"graphiql.html":      {Data: []byte("bundled")},
		"assets/graphiql.js": {},
	}
	files, err := load(source)
	require.NoError(t, err)
	page := files["/graphiql"]
	require.Contains(t, string(page.Body), "https://cdn.jsdelivr.net/npm/graphiql@")
	require.Contains(t, string(page.Body), `src="assets/graphiql.js"`)
	require.NotContains(t, string(page.Body), "<script>")
	require.Contains(t, page.Header["Content-Security-Policy"], "script-src 'self' https://cdn.jsdelivr.net")

	source[bundlePath[1:]] = &fstest.MapFile{}
	files, err = load(source)
	require.NoError(t, err)
	require.Equal(t, "bundled", string(files["/graphiql"].Body))
	require.NotContains(t, files["/graphiql"].Header["Content-Security-Policy"], "https:")
}
