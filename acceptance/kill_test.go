package acceptance

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// outcome is what the last acknowledged write to an item left.
type outcome struct {
	item   string
	tagged bool
}

// writeUntilRefused tags new items, and untags every third again.
func writeUntilRefused(s server, key, prefix string, acknowledged chan<- outcome) {
	for n := 0; ; n++ {
		done := outcome{fmt.Sprint(prefix, n), n%3 != 0}
		mutation := fmt.Sprintf(`addTags(itemId: %q, tags: ["all", "also"]) { added }`, done.item)
		if !done.tagged {
			mutation += fmt.Sprintf(` removeTags(itemId: %q, tags: ["all"]) { removed }`, done.item)
		}
		if reply, err := s.post(key, "mutation { "+mutation+" }", nil); err != nil || len(reply.Errors) > 0 {
			return
		}
		acknowledged <- done
	}
}

func TestEmbeddedStoreKeepsAcknowledgedWritesThroughKill(t *testing.T) {
	s := serve(t, builtProgram(t))
	key := s.tagwell(t, "", "product", "create", "photos")
	random := rand.New(rand.NewPCG(1, 9))
	var outcomes []outcome
	for round := range 4 {
		acknowledged := make(chan outcome)
		var writers sync.WaitGroup
		for writer := range 4 {
			writers.Go(func() { writeUntilRefused(s, key, fmt.Sprintf("%d-%d-", round, writer), acknowledged) })
		}
		go func() {
			writers.Wait()
			close(acknowledged)
		}()
		killAt := len(outcomes) + 50 + random.IntN(50)
		for done := range acknowledged {
			if outcomes = append(outcomes, done); len(outcomes) == killAt {
				s.Kill()
			}
		}
		require.GreaterOrEqual(t, len(outcomes), killAt, "writes failed before the kill")
		require.NoError(t, s.Restart(t.Context()))
	}

	listed := itemsOf(t, s, key, "all")
	for _, done := range outcomes {
		tags := string(s.query(t, key, fmt.Sprintf(`{ item(id: %q) { tags { name } } }`, done.item)))
		require.Contains(t, tags, `"also"`, done.item)
		require.Equal(t, done.tagged, strings.Contains(tags, `"all"`), done.item)
		require.Equal(t, done.tagged, listed[done.item], done.item)
	}
	s.tagwell(t, key, "verify")
}

func itemsOf(t *testing.T, s server, key, tag string) map[string]bool {
	items := map[string]bool{}
	for after := "null"; ; {
		var page struct {
			Tag struct {
				Items struct {
					Nodes    []struct{ ID string }
					PageInfo struct {
						HasNextPage bool
						EndCursor   json.RawMessage
					}
				}
			}
		}
		query := `{ tag(name: %q) { items(first: 100, after: %s) { nodes { id } pageInfo { hasNextPage endCursor } } } }`
		require.NoError(t, json.Unmarshal(s.query(t, key, fmt.Sprintf(query, tag, after)), &page))
		for _, node := range page.Tag.Items.Nodes {
			items[node.ID] = true
		}
		if !page.Tag.Items.PageInfo.HasNextPage {
			return items
		}
		after = string(page.Tag.Items.PageInfo.EndCursor)
	}
}
