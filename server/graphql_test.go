package server_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/gateway/gatewaytest"
	"tagwell/problem"
)

const (
	plainJSON     = "application/json"
	graphQLJSON   = "application/graphql-response+json"
	typenameQuery = `{"query":"{__typename}"}`
	typenameReply = `{"data":{"__typename":"Query"}}`
)

func requireGraphQLRefusal(t *testing.T, reply gatewaytest.Reply, status int, code problem.Code) {
	t.Helper()
	require.Equal(t, status, reply.Status, reply.Body)
	require.NotContains(t, reply.Body, `"data"`)
	body := decode[struct {
		Errors []struct{ Extensions struct{ Code problem.Code } }
	}](t, reply)
	require.NotEmpty(t, body.Errors, reply.Body)
	require.Equal(t, code, body.Errors[0].Extensions.Code, reply.Body)
}

func TestGraphQLReplyTypeFollowsAccept(t *testing.T) {
	s := newSite(t)
	for accept, want := range map[string]string{
		"":                                       plainJSON,
		"*/*":                                    plainJSON,
		graphQLJSON:                              graphQLJSON,
		graphQLJSON + "," + plainJSON + ";q=0.9": graphQLJSON,
		graphQLJSON + ";q=0.5, " + plainJSON:     plainJSON,
		graphQLJSON + ";q=0.5, */*;q=0.1":        graphQLJSON,
	} {
		reply := s.Do(t, s.Key, http.MethodPost, "/graphql", typenameQuery, "Accept", accept)
		requireReply(t, reply, 200, typenameReply)
		require.Equal(t, want+"; charset=utf-8", reply.Header.Get("Content-Type"), accept)
	}
}

func TestMalformedGraphQLRequestsGet400(t *testing.T) {
	s := newSite(t)
	for _, body := range []string{
		`{"query`, `[]`, `null`, `{}`, `{"query":0}`, `{"query":"{__typename}","operationName":{}}`,
		`{"query":"{__typename}","variables":"{}"}`, `{"query":"{__typename}","extensions":[]}`,
	} {
		requireGraphQLRefusal(t, s.Do(t, s.Key, http.MethodPost, "/graphql", body), 400, problem.BadInput)
	}
	requireGraphQLRefusal(t, s.get("/graphql?query=%7B%FF%7D"), 400, problem.BadInput)
	requireGraphQLRefusal(t, s.get("/graphql?query=%7B__typename%7D&variables=%7B"), 400, problem.BadInput)
	requireGraphQLRefusal(t, s.Do(t, s.Key, http.MethodPost, "/graphql", typenameQuery, "Content-Type", "text/plain"), 415, problem.BadInput)
	requireGraphQLRefusal(t, s.Do(t, "", http.MethodPost, "/graphql", typenameQuery), 401, problem.Unauthenticated)

	nulls := `{"query":"{__typename}","operationName":null,"variables":null,"extensions":null}`
	requireReply(t, s.Do(t, s.Key, http.MethodPost, "/graphql", nulls), 200, typenameReply)
}

func TestInvalidQueryGets400OnlyUnderTheGraphQLMediaType(t *testing.T) {
	s := newSite(t)
	for accept, status := range map[string]int{plainJSON: 200, graphQLJSON: 400} {
		requireGraphQLRefusal(t, s.Do(t, s.Key, http.MethodPost, "/graphql", `{"query":"{nope}"}`, "Accept", accept), status, problem.BadInput)
	}
}

func TestGetRunsLongQueriesButNoMutation(t *testing.T) {
	s := newSite(t)
	s.tag("p/1", "g++")
	query := url.Values{
		"query":     {"query($id: ID!) { item(id: $id) { tags { name } } } #" + strings.Repeat("x", 24_000)},
		"variables": {`{"id":"p/1"}`},
	}
	requireReply(t, s.get("/graphql?"+query.Encode()), 200, `{"data":{"item":{"tags":[{"name":"g++"}]}}}`)

	reply := s.get("/graphql?query=" + url.QueryEscape(`mutation { deleteItem(id: "p/1") { removed } }`))
	requireGraphQLRefusal(t, reply, 405, problem.BadInput)
	require.Equal(t, "POST", reply.Header.Get("Allow"))
	require.Equal(t, []string{"g++"}, s.tagsOf("p/1"))
}

func TestPersistedQueryRunsByItsHashOnceItIsKnown(t *testing.T) {
	s := newSite(t)
	extensions := fmt.Sprintf(`{"persistedQuery":{"version":1,"sha256Hash":"%x"}}`, sha256.Sum256([]byte("{__typename}")))
	byHash := "/graphql?extensions=" + url.QueryEscape(extensions)
	requireGraphQLRefusal(t, s.Do(t, s.Key, http.MethodGet, byHash, "", "Accept", graphQLJSON), 200, "PERSISTED_QUERY_NOT_FOUND")
	s.Do(t, s.Key, http.MethodPost, "/graphql", `{"query":"{__typename}","extensions":`+extensions+`}`)
	requireReply(t, s.get(byHash), 200, typenameReply)
}
