package graph

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// cache drops what was used longest ago, to stay within a number of entries and of bytes.
type cache[K comparable, V any] struct {
	mu       sync.Mutex
	entries  *simplelru.LRU[K, sized[V]]
	bytes    int
	maxBytes int
}

type sized[V any] struct {
	value V
	bytes int
}

func newCache[K comparable, V any](maxEntries, maxBytes int) *cache[K, V] {
	c := &cache[K, V]{maxBytes: maxBytes}
	entries, err := simplelru.NewLRU(maxEntries, func(_ K, dropped sized[V]) { c.bytes -= dropped.bytes })
	if err != nil {
		panic(err) // maxEntries is a positive constant
	}
	c.entries = entries
	return c
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.entries.Get(key)
	return entry.value, ok
}

// add returns what the cache holds for key: value, unless another was there first.
func (c *cache[K, V]) add(key K, value V, bytes int) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, ok := c.entries.Get(key); ok {
		return entry.value
	}
	c.entries.Add(key, sized[V]{value, bytes})
	for c.bytes += bytes; c.bytes > c.maxBytes; {
		c.entries.RemoveOldest()
	}
	return value
}
