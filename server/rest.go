package server

import (
	"net/http"
	"strconv"
	"time"

	"tagwell/suggest"
	"tagwell/tagging"
)

func (s *Server) listItemTags(c *call) error {
	item, err := c.param(0)
	if err != nil {
		return err
	}
	lookup := tagging.NamesLookup{Relation: tagging.Tags, Item: item}
	s.Tagging.Load(c.ctx, c.caller.Product, &lookup)
	if lookup.Err != nil {
		return lookup.Err
	}
	return c.replyJSON(http.StatusOK, &struct {
		Tags []string `json:"tags"`
	}{lookup.Names})
}

func (s *Server) addItemTag(c *call) error {
	item, err := c.param(0)
	if err != nil {
		return err
	}
	var request struct {
		Tag      string     `json:"tag"`
		TaggedAt *time.Time `json:"tagged_at"`
	}
	if err := c.decodeJSON(&request, `{"tag":"sunset","tagged_at":"2024-05-01T12:00:00Z"}`); err != nil {
		return err
	}
	change, err := s.Tagging.Add(c.ctx, c.caller.Product, tagging.Tags, item, []string{request.Tag}, request.TaggedAt)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if len(change.Added) > 0 {
		status = http.StatusCreated
	}
	return c.replyJSON(status, &struct {
		Tag string `json:"tag"`
	}{change.Names[0]})
}

func (s *Server) removeItemTag(c *call) error {
	item, err := c.param(0)
	if err != nil {
		return err
	}
	tag, err := c.param(1)
	if err != nil {
		return err
	}
	if _, err := s.Tagging.Remove(c.ctx, c.caller.Product, tagging.Tags, item, []string{tag}); err != nil {
		return err
	}
	c.http.SetStatusCode(http.StatusNoContent)
	return nil
}

func (s *Server) listTagItems(c *call) error {
	lookup, err := pageLookup(c)
	if err != nil {
		return err
	}
	s.Tagging.Load(c.ctx, c.caller.Product, lookup)
	if lookup.Err != nil {
		return lookup.Err
	}
	var reply struct {
		Items      []string `json:"items"`
		NextCursor *string  `json:"next_cursor"`
	}
	reply.Items = make([]string, len(lookup.Page.Edges))
	for i, edge := range lookup.Page.Edges {
		reply.Items[i] = edge.Item
	}
	if lookup.Page.HasNext {
		reply.NextCursor = new(lookup.Page.EndCursor())
	}
	return c.replyJSON(http.StatusOK, &reply)
}

func pageLookup(c *call) (lookup *tagging.PageLookup, err error) {
	lookup = &tagging.PageLookup{Relation: tagging.Tags, After: c.query("cursor")}
	if lookup.Name, err = c.param(0); err != nil {
		return nil, err
	}
	if lookup.First, err = c.number("limit", 20); err != nil {
		return nil, err
	}
	if lookup.Oldest, err = parseQuery(c, "order", false, "newest or oldest", isOldest); err != nil {
		return nil, err
	}
	if lookup.Since, err = c.instant("since"); err != nil {
		return nil, err
	}
	lookup.Until, err = c.instant("until")
	return lookup, err
}

func isOldest(order string) (bool, error) {
	if order != "newest" && order != "oldest" {
		return false, strconv.ErrSyntax
	}
	return order == "oldest", nil
}

func (s *Server) suggestTags(c *call) error {
	limit, err := c.number("limit", 5)
	if err != nil {
		return err
	}
	found, err := s.Suggest.Tags(c.ctx, c.caller.Product, c.query("prefix"), limit)
	if err != nil {
		return err
	}
	type row struct {
		Tag   string `json:"tag"`
		Count int64  `json:"count"`
	}
	rows := make([]row, len(found))
	for i, suggestion := range found {
		rows[i] = row{suggestion.Text, suggestion.Count}
	}
	return c.replyJSON(http.StatusOK, &struct {
		Tags []row `json:"tags"`
	}{rows})
}

func (s *Server) suggestQueries(c *call) error {
	found, err := s.Suggest.Queries(c.ctx, c.caller.Product, c.query("query"), 10)
	if err != nil {
		return err
	}
	texts := make([]string, len(found))
	for i, suggestion := range found {
		texts[i] = suggestion.Text
	}
	return c.replyJSON(http.StatusOK, &struct {
		Suggestions []string `json:"list_of_top_10_suggestions"`
	}{texts})
}

func (s *Server) recordQuery(c *call) error {
	var request struct {
		Query string  `json:"query"`
		User  *string `json:"user"`
	}
	if err := c.decodeJSON(&request, `{"query":"apple pie","user":"u1"}`); err != nil {
		return err
	}
	by := suggest.Searcher{UserID: request.User, Browser: len(c.caller.Key.Origins) > 0}
	if by.Browser {
		by.Address = s.clientAddress(c)
	}
	if err := s.Suggest.Record(c.ctx, c.caller.Product, request.Query, by); err != nil {
		return err
	}
	c.http.SetStatusCode(http.StatusAccepted)
	return nil
}
