package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/require"

	"tagwell/gateway/gatewaytest"
	"tagwell/problem"
	"tagwell/server"
	"tagwell/tenancy"
)

func init() {
	openapi3filter.RegisterBodyDecoder("application/x-ndjson", openapi3filter.PlainBodyDecoder)
}

// example is a documented operation, with a request made of its examples.
type example struct {
	server.RouteInfo
	documented   *routers.Route
	target, body string
}

// examples fails unless the served document and the route table list the same
// operations, so that no test that walks them can miss a new route.
func (s site) examples() (examples []example) {
	t := s.t
	document, err := openapi3.NewLoader().LoadFromData([]byte(s.Do(t, "", http.MethodGet, "/openapi.json", "").Body))
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))

	for _, route := range server.Routes() {
		if route.GraphQL {
			continue
		}
		path := document.Paths.Value(route.Path)
		require.NotNil(t, path, "%s is not documented", route.Path)
		operation := path.GetOperation(route.Method)
		require.NotNil(t, operation, "%s %s is not documented", route.Method, route.Path)
		examples = append(examples, example{
			RouteInfo:  route,
			documented: &routers.Route{Spec: document, Path: route.Path, PathItem: path, Method: route.Method, Operation: operation},
			target:     exampleTarget(route.Path, slices.Concat(path.Parameters, operation.Parameters)),
			body:       exampleBody(t, operation),
		})
	}
	documented := 0
	for _, path := range document.Paths.Map() {
		documented += len(path.Operations())
	}
	require.Len(t, examples, documented, "the document has an operation that is not served")
	return examples
}

func exampleTarget(path string, parameters openapi3.Parameters) string {
	query := url.Values{}
	for _, ref := range parameters {
		if parameter := ref.Value; parameter.In == openapi3.ParameterInPath {
			path = strings.Replace(path, "{"+parameter.Name+"}", fmt.Sprint(parameter.Example), 1)
		} else if parameter.Example != nil {
			query.Set(parameter.Name, fmt.Sprint(parameter.Example))
		}
	}
	return path + "?" + query.Encode()
}

func exampleBody(t *testing.T, operation *openapi3.Operation) string {
	if operation.RequestBody == nil {
		return ""
	}
	content := operation.RequestBody.Value.Content
	if lines := content["application/x-ndjson"]; lines != nil {
		return fmt.Sprint(lines.Schema.Value.Example)
	}
	members := map[string]string{}
	for name, property := range content["application/json"].Schema.Value.Properties {
		members[name] = fmt.Sprint(property.Value.Example)
	}
	body, err := json.Marshal(members)
	require.NoError(t, err)
	return string(body)
}

// send makes the example's request, and holds the reply against the document.
func (e example) send(s site, key string) gatewaytest.Reply {
	s.t.Helper()
	reply := s.Do(s.t, key, e.Method, e.target, e.body)
	require.NoError(s.t, openapi3filter.ValidateResponse(s.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: &http.Request{Method: e.Method}, Route: e.documented},
		Status:                 reply.Status,
		Header:                 reply.Header,
		Body:                   io.NopCloser(strings.NewReader(reply.Body)),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true},
	}), "%s %s", e.Method, e.target)
	return reply
}

// fill gives every reading example something to show, each with "secret" in it.
func (s site) fill() {
	for i := range 5 {
		s.Do(s.t, s.Key, http.MethodPost, fmt.Sprintf("/items/secret%d/tags", i), `{"tag":"sunset","tagged_at":"2024-02-01T00:00:00Z"}`)
		s.Do(s.t, s.Key, http.MethodPost, "/api/v1/queries", `{"query":"apple secret"}`)
	}
	s.tag("p1", "super secret")
	for _, path := range []string{"/tags?prefix=su", "/api/v1/suggestions?query=app"} {
		gatewaytest.Await(s.t, path, func() bool { return strings.Contains(s.get(path).Body, "secret") })
	}
}

func TestHandlersAnswerAsTheOpenAPIDocumentSays(t *testing.T) {
	s := newSite(t)
	s.fill()
	for _, e := range s.examples() {
		operation := e.documented.Operation
		require.Equal(t, e.Public, operation.Security != nil, e.Path)
		var query []string
		for _, ref := range operation.Parameters {
			if ref.Value.In == openapi3.ParameterInQuery {
				query = append(query, ref.Value.Name)
			}
		}
		require.ElementsMatch(t, query, e.Query, e.Path)
		if !e.Public {
			require.Equal(t, string(e.Scope), operation.Extensions["x-scope"], e.Path)
		}
		for range 2 {
			reply := e.send(s, s.Key)
			require.Less(t, reply.Status, 300, reply.Body)
		}
	}
}

func TestEveryRouteNeedsAKeyWithItsScope(t *testing.T) {
	s := newSite(t)
	keys := map[tenancy.Scope]string{}
	for _, scope := range tenancy.AllScopes {
		keys[scope] = s.NewKey(t, s.Product, nil, scope)
	}
	for _, e := range s.examples() {
		if e.Public {
			require.Contains(t, []string{"/healthz", "/readyz", "/openapi.json"}, e.Path)
			require.Equal(t, 200, e.send(s, "").Status)
			continue
		}
		for _, key := range []string{"", "wrong", s.Key + "x"} {
			reply := e.send(s, key)
			requireProblem(t, reply, 401, problem.Unauthenticated)
			require.Contains(t, reply.Header.Get("WWW-Authenticate"), "Bearer")
		}
		requireProblem(t, e.send(s, s.OperatorToken()), 403, problem.Forbidden)
		for scope, key := range keys {
			if scope != e.Scope && (scope != tenancy.ScopeRead || e.Scope != tenancy.ScopeSuggest) {
				requireProblem(t, e.send(s, key), 403, problem.Forbidden)
			} else {
				reply := e.send(s, key)
				require.Less(t, reply.Status, 300, reply.Body)
			}
		}
	}
}

func TestNoRouteReachesAnotherProduct(t *testing.T) {
	s := newSite(t)
	s.fill()
	s.tag("p1", "sunset")
	before := s.get("/api/v1/export?only=links").Body
	cursor := *decode[itemPage](t, s.get("/tags/sunset/items?limit=1")).NextCursor

	stranger := s.NewProduct(t)
	for _, e := range s.examples() {
		if e.Method == http.MethodGet && !e.Public {
			require.Contains(t, e.send(s, s.Key).Body, "secret", "the owner sees its data at %s", e.Path)
		}
		require.NotContains(t, e.send(s, stranger.Key).Body, "secret", e.Path)
	}
	require.NotContains(t, s.Do(t, stranger.Key, http.MethodGet, "/tags/sunset/items?cursor="+cursor, "").Body, "secret")
	require.ElementsMatch(t, strings.Split(before, "\n"), strings.Split(s.get("/api/v1/export?only=links").Body, "\n"))
}

func TestAKeyInTheURLIsNotAccepted(t *testing.T) {
	s := newSite(t)
	reply := s.Do(t, "", http.MethodGet, "/items/p1/tags?key="+s.Key+"&access_token="+s.Key, "")
	require.NotContains(t, requireProblem(t, reply, 401, problem.Unauthenticated), s.Key)
}
