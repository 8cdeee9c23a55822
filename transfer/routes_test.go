package transfer_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"tagwell/gateway/gatewaytest"
	"tagwell/problem"
	"tagwell/tenancy"
	"tagwell/transfer/wire"
)

type product struct {
	*gatewaytest.Gateway
	gatewaytest.Product
}

func start(t *testing.T) product {
	t.Parallel()
	g := gatewaytest.Start(t)
	return product{g, g.NewProduct(t)}
}

func (p product) load(t *testing.T, query, lines string) wire.Imported {
	t.Helper()
	reply := p.Do(t, p.Key, http.MethodPost, wire.ImportPath+query, lines)
	require.Equal(t, http.StatusOK, reply.Status, reply.Body)
	var result wire.Imported
	require.NoError(t, json.Unmarshal([]byte(reply.Body), &result))
	return result
}

func (p product) export(t *testing.T) string {
	t.Helper()
	reply := p.Do(t, p.Key, http.MethodGet, wire.ExportPath, "")
	require.Equal(t, http.StatusOK, reply.Status, reply.Body)
	return reply.Body
}

func (p product) requireEmpty(t *testing.T) {
	t.Helper()
	require.Contains(t, p.export(t), `"records":0}`)
}

// storedExport has its searches moved to hours that have not expired.
func storedExport(t *testing.T) string {
	stored, err := os.ReadFile("testdata/export-v1.jsonl")
	require.NoError(t, err)
	yesterday := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	return regexp.MustCompile(`2024-03-04(T\d\d:00:00Z)`).ReplaceAllString(string(stored), yesterday+"$1")
}

// Never change export-v1.jsonl: users hold files like it. A new format gets a file of its own.
func TestStoredExportOfVersion1Opens(t *testing.T) {
	p, stored := start(t), storedExport(t)
	require.Equal(t, wire.Counts{Added: 8}, p.load(t, "", stored).Counts.Total())
	require.ElementsMatch(t, strings.Split(stored, "\n"), strings.Split(p.export(t), "\n"))
	require.Equal(t, wire.Counts{Existing: 8}, p.load(t, "", stored).Counts.Total())
}

func TestDryRunWritesNothing(t *testing.T) {
	p := start(t)
	result := p.load(t, "?dry_run=true", storedExport(t)+`{"type":"tagwell-export","version":1}
{"type":"search","query":"flu","count":5}
{"item":"p","tag":".."}
{"type":"synonym","from":"Tea","to":"tea"}
{"type":"end","records":3}`)
	require.Equal(t, wire.Counts{Added: 9, Refused: 2}, result.Counts.Total())
	p.requireEmpty(t)
}

func TestNewerOrCutExportIsRefused(t *testing.T) {
	p, stored := start(t), storedExport(t)
	reply := p.Do(t, p.Key, http.MethodPost, wire.ImportPath, strings.Replace(stored, `"version":1`, `"version":2`, 1))
	require.Equal(t, http.StatusBadRequest, reply.Status)
	require.Contains(t, reply.Body, "upgrade Tagwell")
	p.requireEmpty(t)

	reply = p.Do(t, p.Key, http.MethodPost, wire.ImportPath, stored[:strings.Index(stored, `{"type":"end"`)])
	require.Equal(t, http.StatusBadRequest, reply.Status)
	require.Contains(t, reply.Body, "cut short")
}

func TestBadLinesAreRefusedByNumberAndTheRestIsLoaded(t *testing.T) {
	p := start(t)
	_, err := p.Tenants.SetQuota(t.Context(), p.ID, tenancy.QuotaChange{MaxTagsPerItem: new(1)})
	require.NoError(t, err)
	result := p.load(t, "", `{"item":"p","tag":"A","at":5}

{"item":"p","tag":"a","at":1}
{"item":"p","tag":"b"}
not JSON
{"item":"q","user":""}`)
	require.Equal(t, wire.Tally{wire.Tag: {Added: 1, Existing: 1, Refused: 2}, wire.User: {Refused: 1}}, result.Counts)
	var refused []string
	for _, r := range result.Refused {
		refused = append(refused, fmt.Sprint(r.Line, " ", r.Code))
	}
	require.Equal(t, []string{"4 QUOTA_EXCEEDED", "5 BAD_USER_INPUT", "6 BAD_USER_INPUT"}, refused)
	require.Contains(t, p.export(t), `"tag":"a","at":"1970-01-01T00:00:00.005Z"`)
}

func TestImportStreamsPastTheBodyLimitButNotALongLine(t *testing.T) {
	p := start(t)
	line := `{"item":"` + strings.Repeat("i", 200) + `","tag":"a"}` + "\n"
	require.Equal(t, wire.Counts{Added: 1, Existing: 11_999}, p.load(t, "", strings.Repeat(line, 12_000)).Counts.Total())

	reply := p.Do(t, p.Key, http.MethodPost, wire.ImportPath, strings.Repeat("x", wire.MaxLineBytes+1))
	require.Equal(t, http.StatusRequestEntityTooLarge, reply.Status)
}

func TestBodyThatBreaksOffIsNoSuccess(t *testing.T) {
	p := start(t)
	conn := p.Dial(t)
	body := strings.Repeat(`{"item":"p","tag":"a"}`+"\n", 1000)
	_, err := io.WriteString(conn, fmt.Sprintf("POST %s HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", wire.ImportPath, p.Key, len(body)+50, body))
	require.NoError(t, err)
	require.NoError(t, conn.(interface{ CloseWrite() error }).CloseWrite())
	require.Contains(t, gatewaytest.ReadReply(t, conn).Body, "broke off after line")
}

func TestEachKindNeedsItsScopeOnEitherRoute(t *testing.T) {
	p := start(t)
	const link, synonym = `{"item":"p","tag":"a"}` + "\n", `{"type":"synonym","from":"b","to":"c"}` + "\n"
	writer, admin := p.NewKey(t, p.Product, nil, tenancy.ScopeWrite), p.NewKey(t, p.Product, nil, tenancy.ScopeAdmin)
	for _, reply := range []gatewaytest.Reply{
		p.Do(t, writer, http.MethodPost, wire.ImportPath, link+synonym),
		p.Do(t, writer, http.MethodPost, wire.ImportPath, `{"type":"blocked","text":"a"}`),
		p.Do(t, writer, http.MethodPost, wire.ImportPath, `{"type":"search","query":"a","count":9}`),
		p.Do(t, admin, http.MethodPost, wire.TermsPath, synonym+link),
	} {
		require.Contains(t, reply.Body, problem.Forbidden)
	}
	p.requireEmpty(t)
	require.Equal(t, http.StatusOK, p.Do(t, writer, http.MethodPost, wire.ImportPath, link).Status)
	require.Equal(t, http.StatusOK, p.Do(t, admin, http.MethodPost, wire.TermsPath, synonym).Status)
}

func TestSearchesOfOneRunAddUpOnceAndReplaceOtherRuns(t *testing.T) {
	p := start(t)
	const search = `{"type":"search","query":"flu","count":5}`
	total := func() (n int) {
		for _, count := range regexp.MustCompile(`"count":(\d+)`).FindAllStringSubmatch(p.export(t), -1) {
			var one int
			require.NoError(t, json.Unmarshal([]byte(count[1]), &one))
			n += one
		}
		return n
	}
	for _, query := range []string{"?run=a", "?run=a&offset=1", "?run=a&offset=1"} {
		p.load(t, query, search)
	}
	require.Equal(t, 10, total())
	p.load(t, "", search)
	require.Equal(t, 5, total())
}

func TestVerifyRefusesABadCursor(t *testing.T) {
	p := start(t)
	require.Equal(t, http.StatusBadRequest, p.Do(t, p.Key, http.MethodPost, wire.VerifyPath+"?cursor=nonsense", "").Status)
}
