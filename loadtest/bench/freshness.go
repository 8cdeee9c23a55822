package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tagwell/client"
	"tagwell/loadtest/rig"
)

func suggestedQueries(ctx context.Context, p rig.Product, prefix string) ([]string, error) {
	return suggested(ctx, p, `query($prefix: String!) { found: suggestQueries(prefix: $prefix) { text } }`, prefix)
}

func suggestedTags(ctx context.Context, p rig.Product, prefix string) ([]string, error) {
	return suggested(ctx, p, `query($prefix: String!) { found: suggestTags(prefix: $prefix) { text: name } }`, prefix)
}

func suggested(ctx context.Context, p rig.Product, query, prefix string) (texts []string, err error) {
	var reply struct{ Found []struct{ Text string } }
	err = p.GraphQL(ctx, query, client.Variables{"prefix": prefix}, &reply)
	for _, found := range reply.Found {
		texts = append(texts, found.Text)
	}
	return texts, err
}

// freshness makes changes through one gateway, and waits for a second to show them.
func (b *bench) freshness(ctx context.Context) error {
	d, err := b.deploy(ctx, layout{primaries: 1, partitions: 1})
	if err != nil {
		return err
	}
	second, err := b.Gateway(ctx, d.redis)
	if err != nil {
		return err
	}
	typist, err := b.Connect(second.URL, d.product.Key)
	if err != nil {
		return err
	}
	if _, err := suggestedTags(ctx, typist, ""); err != nil {
		return err
	}

	table("From a change on one gateway to its suggestion on another", "Change", "Median s", "Longest s", "At most")
	for _, change := range []struct {
		name, mutation string
		times          int
		ask            func(context.Context, rig.Product, string) ([]string, error)
		shown          bool
		target         float64
	}{
		{"a new tag", `addTags(itemId: "item", tags: [$text]) { added }`, 1, suggestedTags, true, 5},
		{"a search's fifth user", `recordQuery(query: $text)`, 5, suggestedQueries, true, 5},
		{"block", `blockSuggestion(text: $text)`, 1, suggestedTags, false, 2},
		{"unblock", `unblockSuggestion(text: $text)`, 1, suggestedTags, true, 2},
	} {
		var delays []float64
		for round := range b.rounds {
			text := fmt.Sprint("fresh ", round)
			for range change.times {
				if err := d.product.GraphQL(ctx, `mutation($text: String!) { `+change.mutation+` }`, client.Variables{"text": text}, &struct{}{}); err != nil {
					return err
				}
			}
			delay, err := timed(func() error {
				return await(ctx, change.name, 10*time.Millisecond, func() (bool, error) {
					found, err := change.ask(ctx, typist, text)
					return slices.Contains(found, text) == change.shown, err
				})
			})
			if err != nil {
				return err
			}
			delays = append(delays, delay.Seconds())
		}
		longest := slices.Max(delays)
		row(change.name, fmt.Sprintf("%.2f", median(delays)), judged(fmt.Sprintf("%.2f", longest), longest <= change.target), whole(change.target))
	}
	return nil
}
