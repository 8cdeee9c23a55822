package tagging

import (
	"context"
	"slices"
	"time"

	"tagwell/names"
	"tagwell/storage"
	"tagwell/tenancy"
)

// Link is one row of an import or an export.
type Link struct {
	Relation   Relation
	Item, Name string
	At         *time.Time // nil for now
}

// Outcome is what became of one row of an import.
type Outcome struct {
	Added bool // false if it was there already
	Err   error
}

// CheckLink returns a link with its name cleaned, or why it would be refused.
func CheckLink(link Link) (Link, error) {
	name, _, err := checkLink(link, time.Now())
	link.Name = name
	return link, err
}

func checkLink(link Link, now time.Time) (name string, at int64, err error) {
	if err := names.ItemID(link.Item); err != nil {
		return "", 0, err
	}
	if name, err = clean(link.Relation, link.Name); err != nil {
		return "", 0, err
	}
	at, err = taggedAt(link.At, now)
	return name, at, err
}

// ImportLinks adds links, each refused or not by itself. Of two equal links the
// first wins. After an error, send them all again.
func (s *Service) ImportLinks(ctx context.Context, product string, links []Link) ([]Outcome, error) {
	in := &linkImport{links: links, outcomes: make([]Outcome, len(links)), now: time.Now()}
	pending := make([]int, len(links))
	for i := range pending {
		pending[i] = i
	}
	// An item's rows go in one edit. Where a quota refuses that, some of them may
	// still fit, so they go again in ever smaller edits.
	for perEdit := mostNamesPerWrite; len(pending) > 0; {
		var left, refused []int
		err := s.writing(ctx, product, func(p *tenancy.Product) error {
			var edits []*storage.ItemEdit
			var rows [][]int
			edits, rows, left = in.group(p, pending, perEdit)
			err := s.store.EditItems(ctx, p.Catalog, p.Merging, edits)
			refused = in.record(p, edits, rows)
			return err
		})
		if err != nil {
			return nil, err
		}
		if len(refused) > 0 {
			perEdit = max(1, perEdit/32)
		}
		pending = append(refused, left...)
		slices.Sort(pending)
	}
	for _, repeat := range in.repeats {
		in.outcomes[repeat[0]].Err = in.outcomes[repeat[1]].Err
	}
	return in.outcomes, tenancy.Sleep(ctx, time.Until(in.agreed))
}

type linkImport struct {
	links    []Link
	outcomes []Outcome
	now      time.Time
	agreed   time.Time
	repeats  [][2]int // a row, and the earlier one that it repeats
}

// group makes one edit for each item among the pending rows, and returns the rows
// of each edit's names, and those that found no room.
func (in *linkImport) group(p *tenancy.Product, pending []int, perEdit int) (edits []*storage.ItemEdit, rows [][]int, left []int) {
	editOf := make(map[storage.Subject]int, len(pending)/4)
	for _, row := range pending {
		link := in.links[row]
		name, at, err := checkLink(link, in.now)
		subject := subjectOf(p, link.Relation, name)
		if err == nil && p.BeingDeleted(subject) {
			err = beingDeleted(subject)
		}
		if in.outcomes[row].Err = err; err != nil {
			continue
		}
		in.agreed = later(in.agreed, p.AgreedAt(storage.Subject{Relation: link.Relation, Name: name}))

		item := storage.Subject{Relation: link.Relation, Name: link.Item}
		i, started := editOf[item]
		if !started {
			i, editOf[item] = len(edits), len(edits)
			edits = append(edits, &storage.ItemEdit{Mode: storage.Add, Relation: link.Relation, Item: link.Item, Names: make([]storage.Named, 0, 6)})
			rows = append(rows, make([]int, 0, 6))
		}
		edit := edits[i]
		if repeat := slices.IndexFunc(edit.Names, func(n storage.Named) bool { return n.Name == subject.Name }); repeat >= 0 {
			in.repeats = append(in.repeats, [2]int{row, rows[i][repeat]})
		} else if len(edit.Names) < perEdit {
			edit.Names, rows[i] = append(edit.Names, storage.Named{Name: subject.Name, At: at}), append(rows[i], row)
		} else {
			left = append(left, row)
		}
	}
	return edits, rows, left
}

// record notes the edits' results, and returns the rows to try in smaller edits.
func (in *linkImport) record(p *tenancy.Product, edits []*storage.ItemEdit, rows [][]int) (again []int) {
	for i, edit := range edits {
		switch {
		case edit.Refusal == nil:
			for j, row := range rows[i] {
				in.outcomes[row].Added = in.outcomes[row].Added || edit.Added(j)
			}
		case len(rows[i]) == 1:
			in.outcomes[rows[i][0]].Err = refusal(p, edit)
		default:
			again = append(again, rows[i]...)
		}
	}
	return again
}
