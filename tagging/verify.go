package tagging

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tagwell/names"
	"tagwell/storage"
	"tagwell/tenancy"
)

// VerifyStep is what one step of a verification found.
type VerifyStep struct {
	Links    int64 // item-tag and item-user links checked
	Problems []Problem
	Notes    []string // what could not be checked
	Next     string   // the cursor of the next step, "" after the last
}

// Problem is one disagreement in a product's data.
type Problem struct {
	Kind, Detail string
	Repaired     bool
}

// verifier runs one step.
type verifier struct {
	store  *storage.Store
	p      *tenancy.Product
	repair bool
	state  verification
	step   VerifyStep
}

// VerifyStep checks a little of a product: that both copies of each link, the
// directories and the counts agree. Live writes cause no false alarm. With repair,
// everything else is made to follow the items. Any gateway can take the next step.
func (s *Service) VerifyStep(ctx context.Context, product, cursor string, repair bool) (step VerifyStep, err error) {
	err = s.writing(ctx, product, func(p *tenancy.Product) error {
		// What a step repaired before it had to start again is still to be reported.
		repaired := slices.DeleteFunc(step.Problems, func(found Problem) bool { return !found.Repaired })
		v := &verifier{store: s.store, p: p, repair: repair, step: VerifyStep{Problems: repaired}}
		err := v.run(ctx, cursor)
		step = v.step
		return err
	})
	return step, err
}

func (v *verifier) run(ctx context.Context, cursor string) (err error) {
	if err := v.resume(ctx, cursor); err != nil {
		return err
	}
	counts := v.state.Stage - 1
	switch {
	case v.state.Stage == 0:
		err = v.checkKeys(ctx)
	case counts < 2*v.p.Partitions():
		err = v.checkCounts(ctx, counts/2, []Relation{Tags, Users}[counts%2])
	default:
		var again bool
		if again, err = v.checkTotals(ctx); !again {
			return err
		}
		v.state.Stage = -1
	}
	if v.state.Cursor == "" {
		v.state.Stage++
	}
	v.step.Next = v.state.cursor(v.p)
	return err
}

func (v *verifier) resume(ctx context.Context, cursor string) (err error) {
	if cursor == "" {
		// Delivering what is on its way spares probing all of it.
		if err := v.store.Settle(ctx, v.p.Catalog); err != nil {
			return err
		}
		_, err = v.startTally(ctx)
		return err
	}
	v.state, err = parseVerification(v.p, cursor)
	return err
}

// startTally returns the stored totals.
func (v *verifier) startTally(ctx context.Context) ([]storage.PartitionTotals, error) {
	var totals storage.TotalsRead
	v.store.LoadCurrent(ctx, v.p.Space, &totals)
	v.state.Tally = make([]storage.PartitionTotals, len(totals.Partitions))
	for i, stored := range totals.Partitions {
		v.state.Tally[i].Writes = stored.Writes
	}
	return totals.Partitions, totals.Err
}

func (v *verifier) report(kind, format string, args ...any) {
	v.step.Problems = append(v.step.Problems, Problem{kind, fmt.Sprintf(format, args...), v.repair})
}

func describe(subject storage.Subject) string {
	return noun(subject.Relation) + " " + names.Quote(subject.Name)
}

func describeLink(link storage.Link) string {
	return fmt.Sprintf("item %s and %s at %s", names.Quote(link.Item), describe(link.Subject), time.UnixMilli(link.At).UTC().Format(time.RFC3339Nano))
}

func (v *verifier) checkKeys(ctx context.Context) error {
	keys, err := v.store.WalkLinkKeys(ctx, v.p.Space, v.state.Cursor)
	if err != nil {
		return err
	}
	v.state.Cursor = keys.Next
	for _, link := range keys.ByItem {
		if tally := &v.state.Tally[v.p.PartitionOfItem(link.Item)]; link.Relation == Tags {
			tally.TagLinks++
		} else {
			tally.UserLinks++
		}
	}
	if v.state.Doubted != nil {
		return nil // the second walk only counts
	}
	v.step.Links = int64(len(keys.ByItem))

	strays, err := v.store.Strays(ctx, keys, v.repair)
	if err != nil {
		return err
	}
	for _, link := range strays {
		v.report("directory", "the link of %s lies where its list's directory does not lead", describeLink(link))
	}
	unlisted, err := v.store.Unlisted(ctx, v.p.Space, keys.ByItem)
	if err != nil {
		return err
	}
	unheld, err := v.unheld(ctx, keys.ByName)
	if err != nil {
		return err
	}
	suspects := slices.Concat(unlisted, unheld)
	if v.repair {
		suspects = append(suspects, strays...)
	}
	wrong, err := v.store.Probe(ctx, v.p.Catalog, suspects, v.repair)
	if err != nil {
		return err
	}
	lists := keys.Lists
	for _, link := range wrong {
		v.report("link", "the two copies of the link of %s disagree", describeLink(link))
	}
	for _, link := range slices.Concat(strays, wrong) {
		if v.repair && !slices.Contains(lists, link.Subject) {
			lists = append(lists, link.Subject)
		}
	}
	return v.recount(ctx, lists)
}

// unheld returns the links that their items lack, or have at another time.
func (v *verifier) unheld(ctx context.Context, links []storage.Link) (suspects []storage.Link, _ error) {
	for chunk := range slices.Chunk(links, 2_000) {
		answers, reads := make([]storage.TimesRead, len(chunk)), make([]storage.Read, len(chunk))
		for i, link := range chunk {
			answers[i], reads[i] = storage.TimesRead{Relation: link.Relation, Item: link.Item, Names: []string{link.Name}}, &answers[i]
		}
		v.store.LoadCurrent(ctx, v.p.Space, reads...)
		for i, answer := range answers {
			if answer.Err != nil {
				return nil, answer.Err
			}
			if answer.Times[0] != chunk[i].At {
				suspects = append(suspects, chunk[i])
			}
		}
	}
	return suspects, nil
}

// checkCounts finds the counts that have no list: the others were recounted with their keys.
func (v *verifier) checkCounts(ctx context.Context, partition int, r Relation) error {
	if v.state.Doubted != nil {
		return nil
	}
	counted, next, err := v.store.WalkCounts(ctx, v.p.Space, partition, r, v.state.Cursor)
	if err != nil {
		return err
	}
	v.state.Cursor = next
	listless, err := v.store.Listless(ctx, v.p.Space, counted)
	if err != nil {
		return err
	}
	return v.recount(ctx, listless)
}

func (v *verifier) recount(ctx context.Context, lists []storage.Subject) error {
	recounts, err := v.store.Recount(ctx, v.p.Space, lists, v.repair)
	for _, r := range recounts {
		if r.EmptyShards > 0 {
			v.report("directory", "the directory of %s names %d shards that are gone", describe(r.Subject), r.EmptyShards)
		}
		if !r.Finished {
			v.step.Notes = append(v.step.Notes, "the count of "+describe(r.Subject)+" was not checked: another verify was counting in its partition")
		} else if r.Counted != r.Stored {
			v.report("count", "%s has %d items, but its count says %d", describe(r.Subject), r.Counted, r.Stored)
		}
	}
	return err
}

// checkTotals says whether the keys must be walked again.
func (v *verifier) checkTotals(ctx context.Context) (again bool, err error) {
	tally := v.state.Tally
	stored, err := v.startTally(ctx)
	if err != nil {
		return false, err
	}
	unchecked := 0
	for partition, seen := range tally {
		switch first := v.state.Doubted; {
		case seen == stored[partition]:
		case seen.Writes != stored[partition].Writes:
			unchecked++
		case first == nil:
			v.state.Doubted = tally
			return true, nil
		case first[partition].TagLinks != seen.TagLinks || first[partition].UserLinks != seen.UserLinks:
			unchecked++
		default:
			v.report("total", "partition %d has %d tag and %d user links, but its totals say %d and %d",
				partition, seen.TagLinks, seen.UserLinks, stored[partition].TagLinks, stored[partition].UserLinks)
			if v.repair {
				if v.step.Problems[len(v.step.Problems)-1].Repaired, err = v.store.SetTotals(ctx, v.p.Space, partition, seen); err != nil {
					return false, err
				}
			}
		}
	}
	if unchecked > 0 {
		v.step.Notes = append(v.step.Notes, fmt.Sprintf("the link total that maxLinks is held against was not checked in %d of %d partitions, which were being written", unchecked, len(tally)))
	}
	return false, nil
}
