// Package model holds the Go types of the GraphQL schema. Most are generated.
package model

import (
	"time"

	"tagwell/tagging"
)

// ItemConnection builds only the parts of a page that a query asks for.
type ItemConnection struct {
	Page *tagging.ItemPage
}

// ItemEdge spells its cursor only if a query asks for it.
type ItemEdge struct {
	TaggedAt time.Time
	Node     Item

	page  *tagging.ItemPage
	index int
}

// Edges resolves ItemConnection.edges.
func (c *ItemConnection) Edges() []ItemEdge {
	edges := make([]ItemEdge, len(c.Page.Edges))
	for i, edge := range c.Page.Edges {
		edges[i] = ItemEdge{TaggedAt: time.UnixMilli(edge.At), Node: Item{ID: edge.Item}, page: c.Page, index: i}
	}
	return edges
}

// Nodes resolves ItemConnection.nodes.
func (c *ItemConnection) Nodes() []Item {
	nodes := make([]Item, len(c.Page.Edges))
	for i, edge := range c.Page.Edges {
		nodes[i].ID = edge.Item
	}
	return nodes
}

// PageInfo resolves ItemConnection.pageInfo.
func (c *ItemConnection) PageInfo() *PageInfo {
	info := &PageInfo{HasNextPage: c.Page.HasNext, HasPreviousPage: c.Page.HasPrevious}
	if len(c.Page.Edges) > 0 {
		info.StartCursor = new(c.Page.Cursor(0))
	}
	if end := c.Page.EndCursor(); end != "" {
		info.EndCursor = &end
	}
	return info
}

// Cursor resolves ItemEdge.cursor.
func (e *ItemEdge) Cursor() string { return e.page.Cursor(e.index) }
