package storage

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/redis/rueidis"
)

var (
	changeItemsScript = newSourceScript("change_items")
	adoptLinksScript  = newSourceScript("adopt_links")
)

// linksPerScript keeps one script of a bulk write under three milliseconds.
const linksPerScript = 512

// The quota that an edit would have passed.
var (
	ErrItemFull    = errors.New("the item would have too many names")
	ErrProductFull = errors.New("the partition would have too many links")
)

// Mode is what an ItemEdit does with its names.
type Mode string

// The modes of an ItemEdit. Adding a name that is there keeps its time.
const (
	Add    Mode = "add"
	Remove Mode = "remove"
	Set    Mode = "set" // adds them, and removes all others
)

// ItemEdit is an all-or-nothing change to one item's names, and its result.
type ItemEdit struct {
	Mode     Mode
	Relation Relation
	Item     string
	Names    []Named // each once

	Refusal error    // ErrItemFull or ErrProductFull
	Removed []string // as they were stored
	marks   string
}

// Added reports whether the edit added its i-th name.
func (e *ItemEdit) Added(i int) bool { return i < len(e.marks) && e.marks[i] == '1' }

// EditItem applies edits to the relations of one item as one step. When it
// returns nil, both copies of every link that they name are on a replica.
// merging lists, for a tag, the tags being merged into it, which count as it.
func (s *Store) EditItem(ctx context.Context, c *Catalog, merging map[string][]string, edits ...*ItemEdit) error {
	return s.runEdits(ctx, interactive, c, merging, []*editBatch{{partition: c.partitionOf(edits[0].Item), edits: edits}})
}

// EditItems is EditItem for many items, each relation of each at most once,
// behind interactive writes. After an error some may have been applied.
func (s *Store) EditItems(ctx context.Context, c *Catalog, merging map[string][]string, edits []*ItemEdit) error {
	var batches []*editBatch
	open := make([]*editBatch, c.Partitions())
	for _, edit := range edits {
		partition := c.partitionOf(edit.Item)
		batch := open[partition]
		if batch == nil || batch.links+len(edit.Names) > linksPerScript {
			batch = &editBatch{partition: partition}
			open[partition], batches = batch, append(batches, batch)
		}
		batch.edits, batch.links = append(batch.edits, edit), batch.links+len(edit.Names)
	}
	return s.runEdits(ctx, bulk, c, merging, batches)
}

// editBatch is the edits of one script.
type editBatch struct {
	partition int
	edits     []*ItemEdit
	links     int
	places    places
}

func (s *Store) runEdits(ctx context.Context, l lane, c *Catalog, merging map[string][]string, batches []*editBatch) error {
	var ends []outboxEnd
	var stale error
	for len(batches) > 0 {
		calls := make([]call, len(batches))
		for i, batch := range batches {
			calls[i] = batch.call(c, merging)
		}
		var again []*editBatch
		for i, r := range s.write(ctx, l, calls...) {
			batch := batches[i]
			parsed, err := parseSourceReply(batch.partition, r)
			if _, isStale := errors.AsType[*StaleError](err); isStale {
				stale = err // the other batches' results still count
				continue
			}
			if err == nil {
				err = batch.record(parsed.results)
			}
			if err != nil {
				return err
			}
			ends = append(ends, parsed.ends...)
			for _, name := range parsed.unplaced {
				batch.places = c.place(batch.places, name)
			}
			if len(parsed.unplaced) > 0 {
				again = append(again, batch)
			}
		}
		batches = again
	}
	if err := s.drain(ctx, l, c.Space, ends); err != nil {
		return err
	}
	return stale
}

func (b *editBatch) call(c *Catalog, merging map[string][]string) call {
	var former map[string][]string
	rows := make([][]string, len(b.edits))
	for i, edit := range b.edits {
		row := append(make([]string, 0, 3+2*len(edit.Names)), string(edit.Mode), string(edit.Relation), edit.Item)
		for _, named := range edit.Names {
			row = append(row, named.Name, decimal(named.At))
			b.places = c.place(b.places, named.Name)
			if names := merging[named.Name]; names != nil {
				if former == nil {
					former = map[string][]string{}
				}
				former[named.Name] = names
			}
		}
		rows[i] = row
	}
	formerJSON := ""
	if former != nil {
		formerJSON = toJSON(former)
	}
	return c.sourceCall(changeItemsScript, b.partition, b.places,
		strconv.Itoa(c.Quota.MaxTagsPerItem), decimal(c.linkShare(b.partition)), toJSON(rows), formerJSON)
}

// linkShare is a partition's part of MaxLinks. The shares add up to it, except
// that none is zero, which would mean no limit.
func (c *Catalog) linkShare(partition int) int64 {
	if c.Quota.MaxLinks == 0 {
		return 0
	}
	return max(1, (c.Quota.MaxLinks+int64(partition))/int64(c.Partitions()))
}

func (b *editBatch) record(results []rueidis.RedisMessage) error {
	for i, result := range results {
		parts, err := result.AsStrSlice()
		if err != nil {
			return fmt.Errorf("reading the result of an edit: %w", err)
		}
		switch edit := b.edits[i]; parts[0] {
		case "item_full":
			edit.Refusal = ErrItemFull
		case "product_full":
			edit.Refusal = ErrProductFull
		default:
			edit.marks, edit.Removed = parts[0], parts[1:]
		}
	}
	return nil
}

// AdoptLinks gives the new tag to those of the items that have the old one, at
// the earlier of their two times, in both directions.
func (s *Store) AdoptLinks(ctx context.Context, c *Catalog, oldName, newName string, items []string) error {
	calls := map[int]call{}
	for _, item := range items {
		partition := c.partitionOf(item)
		next, started := calls[partition]
		if !started {
			next = c.sourceCall(adoptLinksScript, partition, c.place(nil, newName), oldName, newName)
		}
		next.args = append(next.args, item)
		calls[partition] = next
	}
	return s.runSources(ctx, c, calls)
}
