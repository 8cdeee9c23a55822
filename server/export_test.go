package server

import "tagwell/tenancy"

// RouteInfo shows the external tests a line of the route table.
type RouteInfo struct {
	Method, Path    string
	Query           []string
	Scope           tenancy.Scope
	Public, GraphQL bool
}

func Routes() (routes []RouteInfo) {
	for _, r := range routeTable() {
		routes = append(routes, RouteInfo{r.method, r.path, r.query, r.scope, r.public, r.graphQL})
	}
	return routes
}
