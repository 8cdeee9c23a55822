package storage

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
)

var runCommandsScript = newScript("run_commands", "keys", "partition")

// commands is what runIf runs.
type commands [][]string

// add appends a command, cut into several if it has more arguments than Lua
// can pass at once, and none if it has no arguments.
func (c *commands) add(name, key string, args ...string) {
	for chunk := range slices.Chunk(args, 1000) {
		*c = append(*c, append([]string{name, key}, chunk...))
	}
}

// runIf runs commands on keys under one hash tag as one step, if a field of a
// hash there has the expected value, and says whether it did.
func (s *Store) runIf(ctx context.Context, tag, key, field, expected string, run commands) (bool, error) {
	r := s.write(ctx, interactive, runIfCall(tag, key, field, expected, run))[0]
	if r.err != nil {
		return false, r.err
	}
	return r.msg.AsBool()
}

func runIfCall(tag, key, field, expected string, run commands) call {
	return call{runCommandsScript, tag, []string{key, field, expected, toJSON(run)}}
}

// toJSON is for strings, numbers and their containers, which always encode.
func toJSON[T any](value T) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }
