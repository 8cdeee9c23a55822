package server_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/problem"
	"tagwell/tenancy"
)

func TestOnlyAKeysOwnOriginsMayUseIt(t *testing.T) {
	s := newSite(t)
	const listed, allowOrigin = "https://photos.example", "Access-Control-Allow-Origin"
	browserKey := s.NewKey(t, s.Product, []string{listed}, tenancy.ScopeRead, tenancy.ScopeWrite)

	for key, origins := range map[string][]string{
		browserKey: {"https://photos.example.org", "http://photos.example", "null"},
		s.Key:      {listed},
	} {
		for _, origin := range origins {
			reply := s.Do(t, key, http.MethodPost, "/items/p1/tags", `{"tag":"a"}`, "Origin", origin)
			requireProblem(t, reply, 403, problem.Forbidden)
			require.Empty(t, reply.Header.Get(allowOrigin))
			requireGraphQLRefusal(t, s.Do(t, key, http.MethodPost, "/graphql", typenameQuery, "Origin", origin), 403, problem.Forbidden)
		}
	}
	reply := s.Do(t, browserKey, http.MethodGet, "/items/p1/tags", "", "Origin", listed)
	requireReply(t, reply, 200, `{"tags":[]}`)
	require.Equal(t, listed, reply.Header.Get(allowOrigin))
	require.Equal(t, "Retry-After", reply.Header.Get("Access-Control-Expose-Headers"))

	revoked := s.Do(t, "wrong", http.MethodGet, "/items/p1/tags", "", "Origin", listed)
	require.Equal(t, listed, revoked.Header.Get(allowOrigin), "the page can read why it was refused")
}

func TestTheServersOwnPagesMayUseAnyKey(t *testing.T) {
	s := newSite(t)
	requireReply(t, s.Do(t, s.Key, http.MethodPost, "/graphql", typenameQuery, "Origin", s.URL()), 200, typenameReply)
	behindProxy := s.Do(t, s.Key, http.MethodPost, "/graphql", typenameQuery, "Origin", "https://tags.example", "Sec-Fetch-Site", "same-origin")
	requireReply(t, behindProxy, 200, typenameReply)
}

func TestPreflightNeedsNoKey(t *testing.T) {
	s := newSite(t)
	reply := s.Do(t, "", http.MethodOptions, "/graphql", "", "Origin", "https://photos.example",
		"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "authorization,content-type")
	require.Equal(t, 204, reply.Status)
	require.Equal(t, "https://photos.example", reply.Header.Get("Access-Control-Allow-Origin"))
	require.Equal(t, "GET, POST", reply.Header.Get("Access-Control-Allow-Methods"))
	require.Equal(t, "authorization,content-type", reply.Header.Get("Access-Control-Allow-Headers"))
}
