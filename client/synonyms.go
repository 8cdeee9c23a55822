package client

import "context"

// Synonym makes the name From stand for To.
type Synonym struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// AddSynonym returns the job that merges the links of from into to.
func (c *Client) AddSynonym(ctx context.Context, from, to string) (Job, error) {
	started, err := call[jobPayload](ctx, c, `mutation($from: String!, $to: String!) { result: addSynonym(from: $from, to: $to) { job `+jobFields+` } }`,
		Variables{"from": from, "to": to})
	return started.Job, err
}

// RemoveSynonym reports whether the synonym was there.
func (c *Client) RemoveSynonym(ctx context.Context, from string) (bool, error) {
	return call[bool](ctx, c, `mutation($from: String!) { result: removeSynonym(from: $from) }`, Variables{"from": from})
}

// Synonyms returns all of the product's.
func (c *Client) Synonyms(ctx context.Context) ([]Synonym, error) {
	type page struct {
		Nodes    []Synonym `json:"nodes"`
		PageInfo struct {
			HasNextPage bool    `json:"hasNextPage"`
			EndCursor   *string `json:"endCursor"`
		} `json:"pageInfo"`
	}
	var all []Synonym
	var after *string
	for {
		next, err := call[page](ctx, c, `query($after: String) {
			result: synonyms(first: 100, after: $after) { nodes { from to } pageInfo { hasNextPage endCursor } } }`, Variables{"after": after})
		if err != nil {
			return nil, err
		}
		all, after = append(all, next.Nodes...), next.PageInfo.EndCursor
		if !next.PageInfo.HasNextPage {
			return all, nil
		}
	}
}
