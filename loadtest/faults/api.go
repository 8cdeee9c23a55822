package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// client never sends a request again, so each attempt is on the record.
var client = &http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// apiError is an error that a gateway answered with.
type apiError struct {
	Message    string
	Extensions struct{ Code string }
}

func (e *apiError) Error() string { return e.Extensions.Code + ": " + e.Message }

// answered reports whether err came from a gateway that was still alive.
func answered(err error) bool {
	_, ok := errors.AsType[*apiError](err)
	return ok
}

// outage reports whether a fault may excuse err.
func outage(err error) bool {
	refusal, ok := errors.AsType[*apiError](err)
	return !ok || refusal.Extensions.Code == "UNAVAILABLE"
}

type variables struct {
	ID         string   `json:"id,omitempty"`
	IDs        []string `json:"ids,omitempty"`
	Tags       []string `json:"tags,omitempty"`
	After      string   `json:"after,omitempty"`
	Partitions int      `json:"partitions,omitempty"`
}

func graphQL[T any](ctx context.Context, url, key, query string, vars variables) (T, error) {
	var reply struct {
		Data   T
		Errors []*apiError
	}
	body, err := json.Marshal(struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{query, vars})
	if err != nil {
		return reply.Data, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/graphql", bytes.NewReader(body))
	if err != nil {
		return reply.Data, err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return reply.Data, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return reply.Data, err
	}
	if len(reply.Errors) > 0 {
		return reply.Data, reply.Errors[0]
	}
	if response.StatusCode != http.StatusOK {
		return reply.Data, &apiError{Message: response.Status}
	}
	return reply.Data, nil
}

func createProduct(ctx context.Context, url, operator, id string, partitions int) (*product, error) {
	data, err := graphQL[struct{ CreateProduct struct{ Secret string } }](ctx, url, operator,
		`mutation($id: ID!, $partitions: Int!) { createProduct(id: $id, partitions: $partitions, quota: {requestsPerSecond: 1000000}) { secret } }`,
		variables{ID: id, Partitions: partitions})
	return &product{id: id, key: data.CreateProduct.Secret}, err
}

// change sends addTags, removeTags or setTags.
func (p *product) change(ctx context.Context, url, mutation, item string, tags []string) error {
	_, err := graphQL[struct{}](ctx, url, p.key,
		fmt.Sprintf(`mutation($id: ID!, $tags: [String!]!) { %s(itemId: $id, tags: $tags) { added } }`, mutation),
		variables{ID: item, Tags: tags})
	return err
}

// linksOfItems reads the items' side.
func (p *product) linksOfItems(ctx context.Context, url string, items []string) (map[link]bool, error) {
	data, err := graphQL[struct {
		Items []struct {
			ID   string
			Tags []struct{ Name string }
		}
	}](ctx, url, p.key, `query($ids: [ID!]!) { items(ids: $ids) { id tags { name } } }`, variables{IDs: items})
	found := map[link]bool{}
	for _, item := range data.Items {
		for _, tag := range item.Tags {
			found[link{p.id, item.ID, tag.Name}] = true
		}
	}
	return found, err
}

// tagList is a tag's side: all its pages, and its count.
type tagList struct {
	items []string
	count int
}

func (p *product) listOfTag(ctx context.Context, url, tag string) (tagList, error) {
	var list tagList
	for after := ""; ; {
		data, err := graphQL[struct {
			Tag struct {
				ItemCount int
				Items     struct {
					Nodes    []struct{ ID string }
					PageInfo struct {
						HasNextPage bool
						EndCursor   string
					}
				}
			}
		}](ctx, url, p.key,
			`query($id: String!, $after: String) { tag(name: $id) { itemCount items(first: 100, after: $after) { nodes { id } pageInfo { hasNextPage endCursor } } } }`,
			variables{ID: tag, After: after})
		list.count = data.Tag.ItemCount
		for _, node := range data.Tag.Items.Nodes {
			list.items = append(list.items, node.ID)
		}
		if after = data.Tag.Items.PageInfo.EndCursor; err != nil || !data.Tag.Items.PageInfo.HasNextPage {
			return list, err
		}
	}
}
