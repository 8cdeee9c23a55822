package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"tagwell/loadtest/process"
)

// sweepWithin is how long the sweeper gets to deliver what failed writes left.
const sweepWithin = 30 * time.Second

// snapshot is both directions of every link that the load writes.
type snapshot struct {
	byItem, byTag map[link]bool
	miscounted    error
}

func (r *rig) takeSnapshot(ctx context.Context) (snapshot, error) {
	s := snapshot{byItem: map[link]bool{}, byTag: map[link]bool{}}
	for _, p := range r.products() {
		for some := range slices.Chunk(slices.Concat(items, hotNames), 100) {
			found, err := p.linksOfItems(ctx, r.gateways[0].URL, some)
			if err != nil {
				return s, err
			}
			maps.Copy(s.byItem, found)
		}
		for _, tag := range slices.Concat(tags, hotNames) {
			list, err := p.listOfTag(ctx, r.gateways[1].URL, tag)
			if err != nil {
				return s, err
			}
			before := len(s.byTag)
			for _, item := range list.items {
				s.byTag[link{p.id, item, tag}] = true
			}
			if distinct := len(s.byTag) - before; list.count != distinct || len(list.items) != distinct {
				s.miscounted = fmt.Errorf("%s of %s has the count %d, and lists %d items, %d of them distinct", tag, p.id, list.count, len(list.items), distinct)
			}
		}
	}
	return s, nil
}

func (s snapshot) disagreement() error {
	for _, side := range []map[link]bool{s.byItem, s.byTag} {
		for l := range side {
			if s.byItem[l] != s.byTag[l] {
				return fmt.Errorf("%v is present=%t by item, but present=%t by tag", l, s.byItem[l], s.byTag[l])
			}
		}
	}
	return s.miscounted
}

// compare holds both directions against the record. Acknowledged writes must
// show at once; for failed ones, the directions must come to agree.
func (r *rig) compare(ctx context.Context, h *history) error {
	deadline := time.Now().Add(sweepWithin)
	for {
		var s snapshot
		began := time.Now()
		err := process.Poll(ctx, func() (err error) {
			s, err = r.takeSnapshot(ctx)
			return err
		})
		if err != nil {
			return err
		}
		links := map[link]bool{}
		for _, known := range []map[link]bool{h.before, s.byItem, s.byTag} {
			maps.Copy(links, known)
		}
		for l := range h.events {
			links[l] = true
		}
		ended := time.Now()
		for l := range links {
			h.note(l, event{readByItem, s.byItem[l], began, ended})
			h.note(l, event{readByTag, s.byTag[l], began, ended})
		}
		if err := h.check(); err != nil {
			return err
		}
		if err = s.disagreement(); err == nil {
			r.standing = s.byItem
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w: after %s, %w", errAnomaly, sweepWithin, err)
		}
		pause(ctx, 300*time.Millisecond)
	}
}
