package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	"textbook/graph"
)

type resolver struct{ store }

type (
	queryResolver    resolver
	mutationResolver resolver
	itemResolver     resolver
	tagResolver      resolver
)

func (r resolver) Query() graph.QueryResolver       { return queryResolver(r) }
func (r resolver) Mutation() graph.MutationResolver { return mutationResolver(r) }
func (r resolver) Item() graph.ItemResolver         { return itemResolver(r) }
func (r resolver) Tag() graph.TagResolver           { return tagResolver(r) }

func (queryResolver) Item(_ context.Context, id string) (*graph.Item, error) {
	return &graph.Item{ID: id}, nil
}

func (queryResolver) Tag(_ context.Context, name string) (*graph.Tag, error) {
	return &graph.Tag{Name: name}, nil
}

func (r queryResolver) SuggestTags(ctx context.Context, prefix string, first int) ([]*graph.TagSuggestion, error) {
	best, err := r.suggest(ctx, prefix, first)
	suggestions := make([]*graph.TagSuggestion, len(best))
	for i, tag := range best {
		suggestions[i] = &graph.TagSuggestion{Name: tag.Member, ItemCount: int(-tag.Score)}
	}
	return suggestions, err
}

func (r mutationResolver) AddTags(ctx context.Context, itemID string, tags []string) (*graph.ItemPayload, error) {
	added, err := addScript.Exec(ctx, r.redis, nil, addArgs(itemID, time.Now(), tags...)).AsStrSlice()
	return &graph.ItemPayload{Added: added}, err
}

// Tags runs side by side for the items of a page, and rueidis pipelines the reads.
func (r itemResolver) Tags(ctx context.Context, item *graph.Item) ([]*graph.Tag, error) {
	names, err := r.tagsOf(ctx, item.ID)
	slices.Sort(names)
	tags := make([]*graph.Tag, len(names))
	for i, name := range names {
		tags[i] = &graph.Tag{Name: name}
	}
	return tags, err
}

func (r tagResolver) Items(ctx context.Context, tag *graph.Tag, first int) (*graph.ItemConnection, error) {
	links, err := r.newest(ctx, tag.Name, first+1)
	page := &graph.ItemConnection{PageInfo: &graph.PageInfo{HasNextPage: len(links) > first}}
	for _, link := range links[:min(first, len(links))] {
		at := int64(link.Score)
		cursor := base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d:%s", at, link.Member))
		page.Edges = append(page.Edges, &graph.ItemEdge{Cursor: cursor, TaggedAt: time.UnixMilli(at), Node: &graph.Item{ID: link.Member}})
		page.PageInfo.EndCursor = &cursor
	}
	return page, err
}
