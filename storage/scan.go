package storage

import (
	"context"
	"errors"
	"math/big"
	"strconv"
	"strings"

	"github.com/redis/rueidis"

	"tagwell/problem"
)

// scanCount keeps one step to about a millisecond of Redis's time.
const scanCount = "1000"

// keyScan is the state of a scan, which its cursor spells out. A SCAN cursor
// means something only to the process that gave it, and only for the slots that
// stayed there.
type keyScan struct {
	done    big.Int // bit i: tags[i] is finished
	current big.Int // the tags being scanned now, all on one node
	runID   string
	cursor  string
}

func parseKeyScan(text string) (*keyScan, error) {
	k := new(keyScan)
	if text == "" {
		return k, nil
	}
	if parts := strings.Split(text, "."); len(parts) == 4 && len(text) < 256 && !strings.Contains(text, "-") {
		_, doneOK := k.done.SetString(parts[0], 36)
		_, currentOK := k.current.SetString(parts[1], 36)
		if k.runID, k.cursor = parts[2], parts[3]; doneOK && currentOK && isScanCursor(k.cursor) {
			return k, nil
		}
	}
	return nil, badScanCursor()
}

func (k *keyScan) String() string {
	return k.done.Text(36) + "." + k.current.Text(36) + "." + k.runID + "." + k.cursor
}

// firstOpen returns the first of so many tags that is not finished, or -1.
func (k *keyScan) firstOpen(tags int) int {
	for i := range tags {
		if k.done.Bit(i) == 0 {
			return i
		}
	}
	return -1
}

func isScanCursor(text string) bool {
	_, err := strconv.ParseUint(text, 10, 64)
	return err == nil
}

func badScanCursor() error {
	return problem.New(problem.BadInput, "the cursor is not one that this server gave out; start again without it")
}

// shortRunID tells server processes apart without giving away their full id.
func (c *redisConn) shortRunID() string { return c.runID[:min(12, len(c.runID))] }

// scan takes one step over the keys that match pattern, on the primaries that
// own tags. Cursor "" starts and next "" ends; a step may find nothing. Every
// key that stands throughout comes at least once, also across a failover or a
// slot's move, and any gateway can take the next step.
func (s *Store) scan(ctx context.Context, tags []string, pattern, cursor string) (keys []string, next string, err error) {
	err = s.retryScan(ctx, func(ctx context.Context) error {
		state, err := parseKeyScan(cursor)
		if err != nil || state.firstOpen(len(tags)) < 0 {
			return err
		}
		if keys, err = s.scanStep(ctx, state, tags, pattern); err == nil && state.firstOpen(len(tags)) >= 0 {
			next = state.String()
		}
		return err
	})
	if refusalCode(err) == "ASK" && cursor != "" {
		return nil, cursor, nil // the slot's keys are on two nodes until its migration ends
	}
	return keys, next, unavailable("scanning keys", err)
}

func (s *Store) scanStep(ctx context.Context, state *keyScan, tags []string, pattern string) ([]string, error) {
	first := state.firstOpen(len(tags))
	node, err := s.ownerOf(slotOf(tags[first]))
	if err != nil {
		return nil, err
	}
	conn, err := node.reader()
	if err != nil {
		return nil, err
	}
	if state.current.Bit(first) == 0 || state.runID != conn.shortRunID() {
		state.current, state.runID, state.cursor = big.Int{}, conn.shortRunID(), "0"
		for i, tag := range tags {
			if owner, _ := s.ownerOf(slotOf(tag)); owner == node && state.done.Bit(i) == 0 {
				state.current.SetBit(&state.current, i, 1)
			}
		}
	}

	// Asking for a key that never exists shows whether its slot is wholly here.
	cmds := []rueidis.Completed{conn.B().Arbitrary("SCAN", state.cursor, "MATCH", pattern, "COUNT", scanCount).Build()}
	var probed []int
	elsewhere := map[string]bool{}
	for i, tag := range tags {
		if elsewhere[tag] = state.current.Bit(i) == 0; !elsewhere[tag] {
			cmds, probed = append(cmds, conn.B().Exists().Key(tag).Build()), append(probed, i)
		}
	}
	results := conn.DoMulti(ctx, cmds...)
	for at, i := range probed {
		if err := results[at+1].Error(); err != nil {
			s.noteMoved(node, slotOf(tags[i]), err)
			if i == first {
				return nil, err
			}
			state.current.SetBit(&state.current, i, 0)
			elsewhere[tags[i]] = true
		}
	}
	entry, err := results[0].AsScanEntry()
	if err != nil {
		return nil, err
	}
	if state.cursor = strconv.FormatUint(entry.Cursor, 10); entry.Cursor == 0 {
		state.done.Or(&state.done, &state.current)
		state.current = big.Int{}
	}
	keys := entry.Elements[:0]
	for _, key := range entry.Elements {
		if !elsewhere[key[:strings.IndexByte(key, '}')+1]] {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// scanKey is scan for the members of one key; command is ZSCAN or HSCAN.
func (s *Store) scanKey(ctx context.Context, command, key, cursor string) (pairs []string, next string, err error) {
	runID, position, _ := strings.Cut(cursor, ".")
	if cursor != "" && !isScanCursor(position) {
		return nil, "", badScanCursor()
	}
	step := func(ctx context.Context, node *redisNode, asking bool) error {
		conn, err := node.reader()
		if err != nil {
			return err
		}
		words := []string{command, key, "0", "COUNT", scanCount}
		if cursor != "" && runID == conn.shortRunID() {
			words[2] = position
		}
		var cmds []rueidis.Completed
		if asking {
			cmds = append(cmds, conn.B().Asking().Build())
		}
		results := conn.DoMulti(ctx, append(cmds, conn.B().Arbitrary(words...).Build())...)
		entry, err := results[len(results)-1].AsScanEntry()
		if pairs = entry.Elements; entry.Cursor != 0 {
			next = conn.shortRunID() + "." + strconv.FormatUint(entry.Cursor, 10)
		}
		return err
	}
	err = s.retryScan(ctx, func(ctx context.Context) error {
		node, err := s.ownerOf(slotOf(key))
		if err != nil {
			return err
		}
		err = step(ctx, node, false)
		s.noteMoved(node, slotOf(key), err)
		if target := s.askedTo(node, err); target != nil {
			return step(ctx, target, true)
		}
		return err
	})
	return pairs, next, unavailable("scanning a key", err)
}

// retryScan repeats a step within the time of one read, and returns the last
// error that Redis gave.
func (s *Store) retryScan(ctx context.Context, step func(context.Context) error) error {
	if _, err := s.builder(); err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, s.readTimeout())
	defer cancel()
	for failures := 1; ; failures++ {
		s.roundTrips.Add(1)
		err := step(bounded)
		_, known := errors.AsType[*problem.Error](err)
		if err == nil || known || lastingOutage(err) || refusalCode(err) != "" && !turnedAway(err) {
			return err
		}
		if !sleepFor(bounded, retryPause(failures)) || bounded.Err() != nil {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return err
		}
	}
}
