package storage

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/rueidis"
)

var (
	findMissingScript   = newScript("find_missing", "keys", "partition", "order", "shards")
	findStraysScript    = newScript("find_strays", "keys", "partition", "order", "shards")
	collectDoubtsScript = newScript("collect_doubts", "keys")
	probeLinksScript    = newSourceScript("probe_links")
)

// Link is one link, as one of its two copies has it.
type Link struct {
	Subject
	Position
}

func (l Link) row() []string { return []string{string(l.Relation), l.Name, l.Item, decimal(l.At)} }

// LinkKeys is what one step of a walk over a product's keys found.
type LinkKeys struct {
	ByItem []Link    // the links of some items
	ByName []Link    // the links of some short lists and shards
	Lists  []Subject // the names that have a short list or a directory
	Next   string    // the cursor of the next step, "" after the last

	sets []linkKey // where ByName came from
}

// linkKey is a key that holds links, taken apart.
type linkKey struct {
	key, kind string
	relation  Relation
	owner     string // the item id or the name
}

func parseLinkKey(key string) (linkKey, bool) {
	_, rest := splitKey(key)
	if len(rest) < 4 || rest[2] != ':' {
		return linkKey{}, false
	}
	k := linkKey{key: key, kind: rest[:1], relation: Relation(rest[1:2]), owner: rest[3:]}
	if k.kind == shardKind {
		_, k.owner, _ = strings.Cut(k.owner, ":")
	}
	return k, strings.Contains(itemKind+shortListKind+directoryKind+shardKind, k.kind) && (k.relation == Tags || k.relation == Users)
}

// WalkLinkKeys takes one step through all the keys that hold a product's links,
// trusting no directory or count to lead to them. A key may come twice.
func (s *Store) WalkLinkKeys(ctx context.Context, space Space, cursor string) (*LinkKeys, error) {
	b, err := s.builder()
	if err != nil {
		return nil, err
	}
	keys, next, err := s.scan(ctx, space.tags, space.keyPattern(), cursor)
	if err != nil {
		return nil, err
	}
	found := &LinkKeys{Next: next}
	var sets []linkKey
	var cmds rueidis.Commands
	for _, key := range keys {
		k, holdsLinks := parseLinkKey(key)
		if !holdsLinks {
			continue
		}
		if k.kind == shortListKind || k.kind == directoryKind {
			found.Lists = append(found.Lists, Subject{k.relation, k.owner})
		}
		if k.kind != directoryKind {
			sets, cmds = append(sets, k), append(cmds, b.Zrange().Key(key).Min("0").Max("-1").Withscores().Build())
		}
	}
	for i, result := range s.read(ctx, fromPrimary, cmds...) {
		members, err := result.AsZScores()
		if err != nil {
			return nil, unavailable("reading links to verify", err)
		}
		k := sets[i]
		for _, m := range members {
			if k.kind == itemKind {
				found.ByItem = append(found.ByItem, Link{Subject{k.relation, m.Member}, Position{int64(m.Score), k.owner}})
			} else {
				found.ByName = append(found.ByName, Link{Subject{k.relation, k.owner}, Position{int64(m.Score), m.Member}})
			}
		}
		if k.kind != itemKind {
			found.sets = append(found.sets, k)
		}
	}
	return found, nil
}

// Strays returns the links of a step that lie where no reader looks for them,
// and with repair removes them from there.
func (s *Store) Strays(ctx context.Context, step *LinkKeys, repair bool) ([]Link, error) {
	calls := make([]call, len(step.sets))
	for i, k := range step.sets {
		tag, _ := splitKey(k.key)
		calls[i] = call{findStraysScript, tag, []string{k.key, string(k.relation), k.owner, flag(repair)}}
	}
	var strays []Link
	for i, r := range s.write(ctx, bulk, calls...) {
		if r.err != nil {
			return nil, r.err
		}
		times, err := r.msg.AsIntMap()
		if err != nil {
			return nil, fmt.Errorf("reading stray links: %w", err)
		}
		for item, at := range times {
			strays = append(strays, Link{Subject{step.sets[i].relation, step.sets[i].owner}, Position{at, item}})
		}
	}
	return strays, nil
}

// Unlisted returns the links that their lists lack. Under live writes they are
// only suspects, for Probe.
func (s *Store) Unlisted(ctx context.Context, space Space, links []Link) ([]Link, error) {
	var calls []call
	var asked [][]Link
	for partition, group := range groupBy(links, func(l Link) int { return space.partitionOf(l.Name) }) {
		for chunk := range slices.Chunk(group, linksPerScript) {
			rows := make([][]string, len(chunk))
			for i, link := range chunk {
				rows[i] = link.row()
			}
			calls, asked = append(calls, call{findMissingScript, space.tags[partition], []string{toJSON(rows)}}), append(asked, chunk)
		}
	}
	var missing []Link
	for i, r := range s.write(ctx, bulk, calls...) {
		if r.err != nil {
			return nil, r.err
		}
		indexes, err := r.msg.AsIntSlice()
		if err != nil {
			return nil, fmt.Errorf("reading unlisted links: %w", err)
		}
		for _, index := range indexes {
			missing = append(missing, asked[i][index])
		}
	}
	return missing, nil
}

func groupBy[T any](values []T, group func(T) int) map[int][]T {
	groups := map[int][]T{}
	for _, value := range values {
		g := group(value)
		groups[g] = append(groups[g], value)
	}
	return groups
}

// Probe returns those of the suspects on which list and item truly disagree,
// whatever is being written. With repair it makes the list follow the item.
func (s *Store) Probe(ctx context.Context, c *Catalog, suspects []Link, repair bool) ([]Link, error) {
	var wrong []Link
	for chunk := range slices.Chunk(suspects, linksPerScript/4) {
		token := rand.Text()
		rows, known, doubts, doubted := map[int][][]string{}, places(nil), map[int][]string{}, map[int][]Link{}
		for i, link := range chunk {
			source, target, doubt := c.partitionOf(link.Item), c.partitionOf(link.Name), token+strconv.Itoa(i)
			rows[source], known = append(rows[source], append(link.row(), doubt)), c.place(known, link.Name)
			doubts[target], doubted[target] = append(doubts[target], doubt), append(doubted[target], link)
		}
		calls := map[int]call{}
		for source := range rows {
			calls[source] = c.sourceCall(probeLinksScript, source, known, flag(repair), toJSON(rows[source]))
		}
		if err := s.runSources(ctx, c, calls); err != nil {
			return nil, err
		}
		for target := range doubts {
			r := s.write(ctx, bulk, call{collectDoubtsScript, c.tags[target], doubts[target]})[0]
			if r.err != nil {
				return nil, r.err
			}
			recorded, err := r.msg.AsIntSlice()
			if err != nil {
				return nil, fmt.Errorf("reading doubts: %w", err)
			}
			for i, link := range doubted[target] {
				if recorded[i] == 1 {
					wrong = append(wrong, link)
				}
			}
		}
	}
	return wrong, nil
}
