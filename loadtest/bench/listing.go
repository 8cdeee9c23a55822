package main

import (
	"context"
	"errors"
	"fmt"

	"tagwell/loadtest/rig"
)

type itemPage struct {
	Nodes    []struct{ ID string }
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

func readPage(ctx context.Context, p rig.Product, tag string, first int, after *string) (itemPage, error) {
	var reply struct{ Tag struct{ Items itemPage } }
	err := p.GraphQL(ctx, `query($tag: String!, $first: Int, $after: String) { tag(name: $tag) { items(first: $first, after: $after) `+idPage+` } }`,
		map[string]any{"tag": tag, "first": first, "after": after}, &reply)
	return reply.Tag.Items, err
}

var errMislisted = errors.New("wrong listing")

// expectListed pages through a tag, and fails if it lists an item twice or
// lacks one of want. It returns how many items there were.
func expectListed(ctx context.Context, p rig.Product, tag string, want []string) (int, error) {
	seen := make(map[string]bool, len(want))
	var after *string
	for more := true; more; {
		page, err := readPage(ctx, p, tag, 100, after)
		if err != nil {
			return 0, err
		}
		for _, node := range page.Nodes {
			if seen[node.ID] {
				return 0, fmt.Errorf("%w: %s has the item %s twice", errMislisted, tag, node.ID)
			}
			seen[node.ID] = true
		}
		more, after = page.PageInfo.HasNextPage, &page.PageInfo.EndCursor
	}
	for _, id := range want {
		if !seen[id] {
			return 0, fmt.Errorf("%w: %s lacks the item %s, with %d listed and %d expected", errMislisted, tag, id, len(seen), len(want))
		}
	}
	return len(seen), nil
}

func expectCount(ctx context.Context, p rig.Product, tag string, want int) error {
	var reply struct{ Tag struct{ ItemCount int } }
	if err := p.GraphQL(ctx, fmt.Sprintf(`{ tag(name: %q) { itemCount } }`, tag), nil, &reply); err != nil {
		return err
	}
	if reply.Tag.ItemCount != want {
		return fmt.Errorf("%s counts %d items, want %d", tag, reply.Tag.ItemCount, want)
	}
	return nil
}
