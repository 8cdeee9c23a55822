package server

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"tagwell/problem"
	"tagwell/telemetry"
	"tagwell/tenancy"
	"tagwell/transfer/wire"
)

// maxPathParams is the most {params} in a route's path.
const maxPathParams = 2

type route struct {
	method string
	path   string
	query  []string // the parameters that it takes
	// scope is what the key must have. Only GraphQL, whose fields check their
	// own scopes, and public routes go without.
	scope   tenancy.Scope
	public  bool // needs no key, and is never throttled or shed
	graphQL bool // refusals are GraphQL replies, not RFC 9457 problems
	streams bool // has no deadline, and reads its own body
	handle  func(*Server, *call) error

	name     string
	segments []string
	metrics  telemetry.RouteMetrics
}

// routeTable lists the busiest routes first.
func routeTable() []route {
	const get, post = http.MethodGet, http.MethodPost
	importQuery := []string{"dry_run", "run", "offset"}
	return []route{
		{method: post, path: "/graphql", graphQL: true, handle: (*Server).postGraphQL},
		{method: get, path: "/items/{id}/tags", scope: tenancy.ScopeRead, handle: (*Server).listItemTags},
		{method: get, path: "/graphql", graphQL: true, handle: (*Server).getGraphQL},
		{method: get, path: "/tags", query: []string{"prefix", "limit"}, scope: tenancy.ScopeSuggest, handle: (*Server).suggestTags},
		{
			method: get, path: "/tags/{tag}/items", query: []string{"limit", "cursor", "order", "since", "until"},
			scope: tenancy.ScopeRead, handle: (*Server).listTagItems,
		},
		{method: get, path: "/api/v1/suggestions", query: []string{"query"}, scope: tenancy.ScopeSuggest, handle: (*Server).suggestQueries},
		{method: post, path: "/api/v1/queries", scope: tenancy.ScopeRecord, handle: (*Server).recordQuery},
		{method: post, path: "/items/{id}/tags", scope: tenancy.ScopeWrite, handle: (*Server).addItemTag},
		{method: http.MethodDelete, path: "/items/{id}/tags/{tag}", scope: tenancy.ScopeWrite, handle: (*Server).removeItemTag},

		{method: get, path: "/healthz", public: true, handle: (*Server).health},
		{method: get, path: "/readyz", public: true, handle: (*Server).readiness},
		{method: get, path: "/openapi.json", public: true, handle: (*Server).openAPI},

		{method: post, path: wire.ImportPath, query: importQuery, scope: tenancy.ScopeWrite, streams: true, handle: (*Server).importRecords},
		{method: post, path: wire.TermsPath, query: importQuery, scope: tenancy.ScopeAdmin, streams: true, handle: (*Server).importRecords},
		{method: get, path: wire.ExportPath, query: []string{"only"}, scope: tenancy.ScopeAdmin, streams: true, handle: (*Server).export},
		{method: post, path: wire.VerifyPath, query: []string{"repair", "cursor"}, scope: tenancy.ScopeAdmin, streams: true, handle: (*Server).verify},
	}
}

// compileRoutes also returns the route of requests that match no other.
func (s *Server) compileRoutes() (routes []*route, unrouted *route) {
	for _, r := range routeTable() {
		r.name = r.method + " " + r.path
		r.segments = strings.Split(r.path, "/")
		r.metrics = s.Metrics.Route(r.name)
		routes = append(routes, &r)
	}
	return routes, &route{name: "other", public: true, handle: (*Server).answerUnrouted, metrics: s.Metrics.Route("other")}
}

// findRoute matches the path as it was sent, before any decoding, so that an
// escaped slash or percent sign stays inside its segment.
func (s *Server) findRoute(c *call) *route {
	method, path := c.http.Method(), c.http.URI().PathOriginal()
	if c.http.IsHead() {
		method = []byte(http.MethodGet)
	}
	for _, r := range s.routes {
		if r.method == string(method) && r.matches(path, &c.params) {
			return r
		}
	}
	return s.unrouted
}

func (r *route) matches(path []byte, params *[maxPathParams][]byte) bool {
	found, more := 0, true
	for _, want := range r.segments {
		if !more {
			return false
		}
		var segment []byte
		segment, path, more = bytes.Cut(path, []byte("/"))
		if strings.HasPrefix(want, "{") {
			params[found] = segment
			found++
		} else if want != string(segment) {
			return false
		}
	}
	return !more
}

// answerUnrouted serves CORS preflights and the pages, and refuses the rest.
func (s *Server) answerUnrouted(c *call) error {
	var methods []string
	for _, r := range s.routes {
		if r.matches(c.http.URI().PathOriginal(), &c.params) {
			methods = append(methods, r.method)
		}
	}
	if len(methods) == 0 {
		if (c.http.IsGet() || c.http.IsHead()) && servePage(c) {
			return nil
		}
		return c.withStatus(http.StatusNotFound, problem.New(problem.BadInput,
			"there is no such route; GraphQL is at /graphql, /openapi.json lists the rest, and a slash inside a name or id is written %%2F"))
	}
	slices.Sort(methods)
	allowed := strings.Join(methods, ", ")
	c.http.Response.Header.Set("Allow", allowed)
	if c.http.IsOptions() {
		answerPreflight(c, allowed)
		return nil
	}
	return c.withStatus(http.StatusMethodNotAllowed, problem.New(problem.BadInput, "this path takes %s", allowed))
}
