package storage

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"tagwell/problem"
)

var blockTextsScript = newSuggestScript("block_texts")

const textsPerScript = 256

var (
	// ErrOvertaken says that another gateway got there first, and nothing was written.
	ErrOvertaken = errors.New("another gateway got there first")

	// ErrProductGone says that the product was deleted, and perhaps made again.
	ErrProductGone = problem.New(problem.Unauthenticated, "the product has been deleted")
)

func newSuggestScript(name string) *script { return newScript(name, "keys", "partition", "suggest") }

func (s Space) suggestCall(script *script, tag string, args ...string) call {
	return call{script, tag, append([]string{decimal(s.born)}, args...)}
}

// verdict returns what follows "ok" in a script's reply.
func verdict(r reply) ([]string, error) {
	if r.err != nil {
		return nil, r.err
	}
	words, err := r.msg.AsStrSlice()
	switch {
	case err != nil:
		return nil, unavailable("reading a script's reply", err)
	case words[0] == "stale":
		return nil, ErrOvertaken
	case words[0] == "closed":
		return nil, ErrProductGone
	}
	return words[1:], nil
}

// hashNumber reads a field that scripts keep; a missing one is 0.
func hashNumber(fields map[string]string, name string) int64 {
	n, _ := strconv.ParseInt(fields[name], 10, 64)
	return n
}

// SuggestState says what a gateway should be suggesting from.
type SuggestState struct {
	BlockedVersion int64 // differs after any change to the block list
	fields         map[string]string
}

// SuggestState reads a product's state with one command.
func (s *Store) SuggestState(ctx context.Context, space Space) (SuggestState, error) {
	b, err := s.builder()
	if err != nil {
		return SuggestState{}, err
	}
	fields, err := s.read(ctx, fromPrimary, b.Hgetall().Key(suggestKey(space.id)).Build())[0].AsStrMap()
	if err != nil {
		return SuggestState{}, unavailable("reading the state of suggestions", err)
	}
	if len(fields) > 0 && hashNumber(fields, "born") != space.born {
		return SuggestState{}, ErrProductGone
	}
	return SuggestState{BlockedVersion: hashNumber(fields, "blocked"), fields: fields}, nil
}

// BlockedTexts returns the block list, sorted.
func (s *Store) BlockedTexts(ctx context.Context, space Space) ([]string, error) {
	var texts []string
	err := s.eachPair(ctx, "HSCAN", blockedKey(space.id), func(text, _ string) error {
		texts = append(texts, text)
		return nil
	})
	slices.Sort(texts)
	return slices.Compact(texts), err
}

// BlockOutcome is what became of one text.
type BlockOutcome string

// The outcomes of SetBlocked.
const (
	BlockChanged BlockOutcome = "changed"
	BlockSame    BlockOutcome = "same"
	BlockFull    BlockOutcome = "full"
)

// SetBlocked puts clean texts on a block list of at most so many, or takes them off.
func (s *Store) SetBlocked(ctx context.Context, space Space, blocked bool, most int, texts []string) ([]BlockOutcome, error) {
	outcomes := make([]BlockOutcome, 0, len(texts))
	for batch := range slices.Chunk(texts, textsPerScript) {
		args := append([]string{flag(blocked), strconv.Itoa(most)}, batch...)
		words, err := verdict(s.write(ctx, interactive, space.suggestCall(blockTextsScript, space.home(), args...))[0])
		if err != nil {
			return nil, err
		}
		for _, word := range words {
			outcomes = append(outcomes, BlockOutcome(word))
		}
	}
	return outcomes, nil
}
