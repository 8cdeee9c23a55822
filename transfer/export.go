package transfer

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"tagwell/suggest"
	"tagwell/tagging"
	"tagwell/transfer/wire"
)

type exporter struct {
	*Transfer
	to      io.Writer
	line    []byte
	records int64
}

// Export writes the product, in whole lines. It is no snapshot: whatever stands
// throughout is there, and what changes meanwhile may or may not be.
func (t *Transfer) Export(ctx context.Context, to io.Writer, linksOnly bool) error {
	e := &exporter{Transfer: t, to: to}
	if err := e.write(&wire.Record{Kind: wire.Header, Version: wire.Version}); err != nil {
		return err
	}
	if !linksOnly {
		// These come first, so that an import with too weak a key stops before it writes.
		if err := e.terms(ctx); err != nil {
			return err
		}
	}
	if err := e.links(ctx, tagging.Tags, wire.Tag); err != nil {
		return err
	}
	if err := e.links(ctx, tagging.Users, wire.User); err != nil {
		return err
	}
	return e.write(&wire.Record{Kind: wire.End, Count: e.records})
}

func (e *exporter) terms(ctx context.Context) error {
	product, err := e.Tenants.Product(ctx, e.Product)
	if err != nil {
		return err
	}
	for _, from := range slices.Sorted(maps.Keys(product.Synonyms)) {
		if err := e.add(&wire.Record{Kind: wire.Synonym, Name: from, To: product.Synonyms[from]}); err != nil {
			return err
		}
	}
	blocked, err := e.Suggest.Blocked(ctx, e.Product)
	if err != nil {
		return err
	}
	for _, text := range blocked {
		if err := e.add(&wire.Record{Kind: wire.Blocked, Name: text}); err != nil {
			return err
		}
	}
	return e.Suggest.EachSearch(ctx, e.Product, func(search suggest.Search) error {
		state, err := json.Marshal(search)
		if err != nil {
			return fmt.Errorf("encoding a search: %w", err)
		}
		return e.add(&wire.Record{Kind: wire.History, Search: string(state)})
	})
}

func (e *exporter) links(ctx context.Context, relation tagging.Relation, kind wire.Kind) error {
	return e.Tagging.EachLink(ctx, e.Product, relation, func(link tagging.Link) error {
		return e.add(&wire.Record{Kind: kind, Item: link.Item, Name: link.Name, At: link.At.UnixMilli(), Timed: true})
	})
}

func (e *exporter) add(r *wire.Record) error {
	const chargeEvery = 10 * recordsPerUnit
	if e.records++; e.records%chargeEvery == 0 {
		if err := e.charge(chargeEvery); err != nil {
			return err
		}
	}
	return e.write(r)
}

func (e *exporter) write(r *wire.Record) error {
	e.line = r.Append(e.line[:0])
	_, err := e.to.Write(e.line)
	return err
}
