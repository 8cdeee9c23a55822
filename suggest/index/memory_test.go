package index

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tagwell/loadtest/cluster"
)

// addToPrefixes takes the last rank to keep, then a key, text and count for each entry.
const addToPrefixes = `
for i = 2, #ARGV, 3 do
  for length = 1, #ARGV[i] do
    local set = string.sub(ARGV[i], 1, length)
    redis.call('ZADD', set, -ARGV[i + 2], ARGV[i + 1])
    redis.call('ZREMRANGEBYRANK', set, ARGV[1], -1)
  end
end
return 0`

// BenchmarkMemory holds the same entries in an index and in the usual
// alternative, a Redis sorted set for each prefix: whole, and cut to its top 10.
// All three figures include the text. It needs redis-server.
func BenchmarkMemory(b *testing.B) {
	x := Build(pastSearches(50_000))
	perEntry := func(bytes int) float64 { return float64(bytes) / float64(len(x.entries)) }
	var whole, cut int
	for b.Loop() {
		whole, cut = sortedSetBytes(b, x, len(x.entries)), sortedSetBytes(b, x, topSize)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(perEntry(x.Bytes()), "B/entry-index")
	b.ReportMetric(perEntry(whole), "B/entry-sorted-sets")
	b.ReportMetric(perEntry(cut), "B/entry-sorted-sets-top10")
}

func sortedSetBytes(b *testing.B, x *Index, keep int) int {
	redis, err := cluster.Start(b.Context(), cluster.Options{Dir: b.TempDir(), Settings: []string{"appendonly no", "maxmemory 0"}})
	require.NoError(b, err)
	defer redis.Stop()
	node := redis.Nodes[0]
	used := func() int {
		bytes, err := strconv.Atoi(node.Info(b.Context(), "used_memory"))
		require.NoError(b, err)
		return bytes
	}

	before := used()
	for batch := range slices.Chunk(x.entries, 1000) {
		words := []string{"EVAL", addToPrefixes, "0", strconv.Itoa(keep)}
		for _, e := range batch {
			key, _, _ := strings.Cut(x.text[e.key:], "\x00")
			term := x.termOf(e.rank)
			words = append(words, key, x.labelText(term), strconv.FormatInt(x.count(term), 10))
		}
		require.NoError(b, node.Do(b.Context(), words...).Error())
	}
	return used() - before
}
