package storage

import (
	"context"
	"strings"
)

// keyPattern matches every key of the product, and no other's.
func (s Space) keyPattern() string {
	if len(s.tags) == 1 {
		return s.home() + "*"
	}
	return "{" + s.id + "[:}]*"
}

func (s Space) everyTag() []string {
	if len(s.tags) == 1 {
		return s.tags
	}
	return append([]string{s.home()}, s.tags...)
}

// splitKey returns a key's hash tag, and the rest.
func splitKey(key string) (tag, rest string) {
	end := strings.IndexByte(key, '}') + 1
	return key[:end], key[end:]
}

// Purge deletes some keys of a product that is being deleted, and returns how
// many and the cursor to go on from, "" at the end. The versions and the jobs stay.
func (s *Store) Purge(ctx context.Context, c *Catalog, cursor string) (deleted int, next string, err error) {
	keys, next, err := s.scan(ctx, c.everyTag(), c.keyPattern(), cursor)
	if err != nil {
		return 0, "", err
	}
	doomed := map[string]commands{}
	var calls []call
	flush := func(tag string) {
		// The version fences off a purge that wakes up after the id is in use again.
		calls = append(calls, runIfCall(tag, metaKey(tag), "version", decimal(c.Version), doomed[tag]))
		delete(doomed, tag)
	}
	for _, key := range keys {
		tag, _ := splitKey(key)
		if key == metaKey(tag) || key == productKey(c.id) || key == jobsKey(c.id) || strings.HasPrefix(key, jobKey(c.id, "")) {
			continue
		}
		deleted++
		if doomed[tag] = append(doomed[tag], []string{"UNLINK", key}); len(doomed[tag]) == linksPerScript {
			flush(tag)
		}
	}
	for tag := range doomed {
		flush(tag)
	}
	return deleted, next, firstError(s.write(ctx, bulk, calls...))
}
