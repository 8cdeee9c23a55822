package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/gateway"
	"tagwell/gateway/gatewaytest"
	"tagwell/problem"
	"tagwell/storage/storetest"
	"tagwell/tenancy"
)

// site is a gateway with one product.
type site struct {
	*gatewaytest.Gateway
	gatewaytest.Product
	t *testing.T
}

func newSite(t *testing.T, options ...func(*gateway.Config)) site {
	t.Parallel()
	g := gatewaytest.Start(t, options...)
	return site{g, g.NewProduct(t), t}
}

func (s site) get(path string) gatewaytest.Reply { return s.Do(s.t, s.Key, http.MethodGet, path, "") }

func (s site) tag(item, name string) gatewaytest.Reply {
	body, err := json.Marshal(map[string]string{"tag": name})
	require.NoError(s.t, err)
	return s.Do(s.t, s.Key, http.MethodPost, "/items/"+url.PathEscape(item)+"/tags", string(body))
}

func (s site) tagsOf(item string) []string {
	return decode[struct{ Tags []string }](s.t, s.get("/items/"+url.PathEscape(item)+"/tags")).Tags
}

type itemPage struct {
	Items      []string
	NextCursor *string `json:"next_cursor"`
}

func decode[T any](t *testing.T, reply gatewaytest.Reply) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(reply.Body), &value), reply.Body)
	return value
}

func requireReply(t *testing.T, reply gatewaytest.Reply, status int, body string) {
	t.Helper()
	require.Equal(t, status, reply.Status, reply.Body)
	require.Equal(t, body, reply.Body)
	require.Equal(t, "private, no-store", reply.Header.Get("Cache-Control"))
}

// requireProblem returns the problem's detail.
func requireProblem(t *testing.T, reply gatewaytest.Reply, status int, code problem.Code) string {
	t.Helper()
	require.Equal(t, status, reply.Status, reply.Body)
	require.Equal(t, "application/problem+json", reply.Header.Get("Content-Type"))
	details := decode[struct {
		Status int
		Code   problem.Code
		Detail string
	}](t, reply)
	require.Equal(t, status, details.Status)
	require.Equal(t, code, details.Code, details.Detail)
	return details.Detail
}

func TestTagsAreAddedListedAndRemoved(t *testing.T) {
	s := newSite(t)
	requireReply(t, s.get("/items/p1/tags"), 200, `{"tags":[]}`)
	requireReply(t, s.tag("p1", "Sunset"), 201, `{"tag":"sunset"}`)
	requireReply(t, s.tag("p1", "SUNSET"), 200, `{"tag":"sunset"}`)
	requireReply(t, s.tag("p1", "beach"), 201, `{"tag":"beach"}`)
	requireReply(t, s.get("/items/p1/tags"), 200, `{"tags":["beach","sunset"]}`)
	requireReply(t, s.Do(t, s.Key, http.MethodHead, "/items/p1/tags", ""), 200, "")
	requireReply(t, s.get("/tags/Sunset/items?limit=20&cursor="), 200, `{"items":["p1"],"next_cursor":null}`)
	for range 2 {
		requireReply(t, s.Do(t, s.Key, http.MethodDelete, "/items/p1/tags/Sunset", ""), 204, "")
	}
	requireReply(t, s.get("/tags/sunset/items"), 200, `{"items":[],"next_cursor":null}`)
}

func TestSynonymsApplyToEveryRoute(t *testing.T) {
	s := newSite(t)
	_, err := s.Tagging.AddSynonym(t.Context(), s.ID, "js", "javascript")
	require.NoError(t, err)
	requireReply(t, s.tag("q1", "JS"), 201, `{"tag":"javascript"}`)
	require.Equal(t, []string{"q1"}, decode[itemPage](t, s.get("/tags/js/items")).Items)
	s.Do(t, s.Key, http.MethodDelete, "/items/q1/tags/js", "")
	require.Empty(t, s.tagsOf("q1"))
}

func TestEachSpellingReachesItsOwnTag(t *testing.T) {
	t.Run("embedded", func(t *testing.T) { checkSpellings(newSite(t)) })
	t.Run("cluster", func(t *testing.T) { checkSpellings(newSite(t, gatewaytest.OnRedis(storetest.ClusterURL(t)))) })
}

func checkSpellings(s site) {
	t := s.t
	// Each row is one tag: its stored name, then other spellings of it.
	tags := [][]string{
		{"street art", "  Street   Art ", "street\u00a0art", "STREET\tART"},
		{"cr\u00e8me", "cre\u0300me"}, {"jazz", "Ｊａｚｚ"}, {"カメラ", "ｶﾒﾗ"},
		{"izmir", "İzmir"}, {"ılık"}, {"ilik"}, {"κοσμος", "ΚΟΣΜΟΣ"},
		{"año"}, {"ano"}, {"maße", "Maße"}, {"masse", "Masse"},
		{"☕", "☕\ufe0f"}, {"👩\u200d🚀"}, {"کتاب\u200cها"}, {"cat", "ca\u200bt"},
		{"f", "F"}, {"f#", "F#"}, {"g"}, {"g++"}, {".net", ".NET"}, {"net"}, {"null"}, {"nan"},
		{"ac/dc", "AC/DC"}, {"paris, texas", "Paris, Texas"}, {`12" vinyl`}, {"5%"}, {"5%25"}, {"{a}"}, {"a:2024-01"},
		{"../x"}, {"a//b"}, {"why?"}, {`a\b`}, {"items"}, {"http://a.example/b"},
	}
	for i, spellings := range tags {
		item := fmt.Sprintf("Item/%d %s", i, spellings[0])
		require.Equal(t, 201, s.tag(item, spellings[len(spellings)-1]).Status, spellings)
	}
	for i, spellings := range tags {
		item := fmt.Sprintf("Item/%d %s", i, spellings[0])
		for _, spelling := range spellings {
			require.Equal(t, []string{item}, decode[itemPage](t, s.get("/tags/"+url.PathEscape(spelling)+"/items")).Items, spelling)
			s.tag(item, spelling)
			require.Equal(t, spellings[:1], s.tagsOf(item))
			s.Do(t, s.Key, http.MethodDelete, "/items/"+url.PathEscape(item)+"/tags/"+url.PathEscape(spelling), "")
			require.Empty(t, s.tagsOf(item), spelling)
			s.tag(item, spelling)
		}
	}
}

func TestItemsThatTieOnTimeArePagedOnce(t *testing.T) {
	s := newSite(t)
	var want []string
	for i := range 25 {
		want = append(want, fmt.Sprintf("p%02d", i))
		s.Do(t, s.Key, http.MethodPost, "/items/"+want[i]+"/tags", `{"tag":"kiwi","tagged_at":"2024-05-01T12:00:00Z"}`)
	}
	var got []string
	for cursor := new(""); cursor != nil; {
		page := decode[itemPage](t, s.get("/tags/kiwi/items?limit=4&order=oldest&cursor="+*cursor))
		got, cursor = append(got, page.Items...), page.NextCursor
	}
	require.Equal(t, want, got)
	require.Len(t, decode[itemPage](t, s.get("/tags/kiwi/items?since=2024-05-01T12:00:00Z")).Items, 20)
	require.Empty(t, decode[itemPage](t, s.get("/tags/kiwi/items?until=2024-05-01T12:00:00Z")).Items)
}

func TestBadInputNamesItsCauseAndWritesNothing(t *testing.T) {
	s := newSite(t)
	for _, tc := range []struct{ method, path, body, cause string }{
		{"POST", "/items/p1/tags", ``, "not valid JSON"},
		{"POST", "/items/p1/tags", `{"tag":"a"} {}`, "not valid JSON"},
		{"POST", "/items/p1/tags", "{\"tag\":\"caf\xe9\"}", "UTF-8"},
		{"POST", "/items/p1/tags", `["a"]`, "not a JSON object"},
		{"POST", "/items/p1/tags", `{"tags":["a"]}`, `"tags" is not a member`},
		{"POST", "/items/p1/tags", `{"tag":7}`, `"tag" has a value of the wrong type`},
		{"POST", "/items/p1/tags", `{"tag":"a","tagged_at":"May"}`, `"tagged_at"`},
		{"POST", "/items/p1/tags", `{"tag":"\u200b\u200b"}`, "empty"},
		{"POST", "/items//tags", `{"tag":"a"}`, "empty"},
		{"GET", "/items/%FF/tags", ``, "UTF-8"},
		{"GET", "/tags/a/items?limit=ten", ``, "limit must be a whole number"},
		{"GET", "/tags/a/items?limit=101", ``, "100"},
		{"GET", "/tags/a/items?cursor=zzz", ``, "cursor"},
		{"GET", "/tags/a/items?order=up", ``, "newest or oldest"},
		{"GET", "/tags/a/items?since=yesterday", ``, "RFC 3339"},
		{"GET", "/tags/a/items?after=zzz", ``, `"after" is not a parameter of this route, which takes limit, cursor`},
		{"GET", "/api/v1/suggestions?prefix=app", ``, "takes query"},
		{"POST", "/api/v1/import?dry-run=true", `{"item":"p1","tag":"a"}`, "takes dry_run"},
		{"GET", "/tags?limit=21", ``, "20"},
		{"POST", "/api/v1/queries", `{"user":"u1"}`, "empty"},
	} {
		detail := requireProblem(t, s.Do(t, s.Key, tc.method, tc.path, tc.body), 400, problem.BadInput)
		require.Contains(t, detail, tc.cause, tc)
	}
	links, err := s.Tagging.LinkCount(t.Context(), s.ID)
	require.NoError(t, err)
	require.Zero(t, links)

	conn := s.Dial(t)
	fmt.Fprintf(conn, "GET /tags/5%%/items HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n", s.Key)
	require.Contains(t, requireProblem(t, gatewaytest.ReadReply(t, conn), 400, problem.BadInput), "%25")
}

func TestUnknownPathsAndMethodsAreProblems(t *testing.T) {
	s := newSite(t)
	require.Contains(t, requireProblem(t, s.get("/tags/AC/DC/items"), 404, problem.BadInput), "%2F")
	reply := s.Do(t, s.Key, http.MethodPut, "/items/p1/tags", "{}")
	requireProblem(t, reply, 405, problem.BadInput)
	require.Equal(t, "GET, POST", reply.Header.Get("Allow"))
}

func TestTagQuotaIsAProblem(t *testing.T) {
	s := newSite(t)
	_, err := s.Tenants.SetQuota(t.Context(), s.ID, tenancy.QuotaChange{MaxTagsPerItem: new(1)})
	require.NoError(t, err)
	s.tag("p1", "a")
	requireProblem(t, s.tag("p1", "b"), 403, problem.QuotaExceeded)
}

func TestTagsAndSearchesAreSuggested(t *testing.T) {
	s := newSite(t)
	for i := range 5 {
		s.tag(fmt.Sprint("p", i), "Fußball")
		requireReply(t, s.Do(t, s.Key, http.MethodPost, "/api/v1/queries", fmt.Sprintf(`{"query":"Apple pie","user":"u%d"}`, i)), 202, "")
	}
	for path, want := range map[string]string{
		"/tags?prefix=FUSS":             `{"tags":[{"tag":"fußball","count":5}]}`,
		"/api/v1/suggestions?query=app": `{"list_of_top_10_suggestions":["apple pie"]}`,
	} {
		gatewaytest.Await(t, path, func() bool { return s.get(path).Body == want })
	}
	requireReply(t, s.get("/tags?prefix=zzz&_=1714564800"), 200, `{"tags":[]}`)
	requireReply(t, s.get("/api/v1/suggestions?query=zzz"), 200, `{"list_of_top_10_suggestions":[]}`)
}

func TestOneBrowserIsOneSearcherHoweverItForwards(t *testing.T) {
	s := newSite(t, func(c *gateway.Config) { c.TrustedProxies = []string{"127.0.0.1"} })
	key := s.NewKey(t, s.Product, []string{"https://photos.example"}, tenancy.ScopeRecord)
	for i := range 5 {
		s.Do(t, key, http.MethodPost, "/api/v1/queries", `{"query":"alone"}`, "X-Forwarded-For", fmt.Sprintf("192.0.2.%d, 203.0.113.9", i))
	}
	for i := range 5 {
		s.Do(t, key, http.MethodPost, "/api/v1/queries", `{"query":"all five"}`, "X-Forwarded-For", fmt.Sprintf("203.0.113.%d", i))
	}
	gatewaytest.Await(t, "the public search", func() bool { return strings.Contains(s.get("/api/v1/suggestions?query=al").Body, "all five") })
	require.NotContains(t, s.get("/api/v1/suggestions?query=al").Body, "alone")
}

func TestPagesNeedNoKeyAndComeCompressed(t *testing.T) {
	s := newSite(t)
	for _, path := range []string{"/", "/graphiql"} {
		// Go's client asks for gzip, and unpacks it, unless the header is given.
		page := s.Do(t, "", http.MethodGet, path, "")
		require.Equal(t, 200, page.Status)
		require.Contains(t, page.Header.Get("Content-Type"), "text/html")
		require.NotEmpty(t, page.Header.Get("Content-Security-Policy"))
		require.Equal(t, page.Body, s.Do(t, "", http.MethodGet, path, "", "Accept-Encoding", "identity").Body)
		require.Less(t, len(s.Do(t, "", http.MethodGet, path, "", "Accept-Encoding", "gzip, br").Body), len(page.Body))
	}
}
