package transfer

import (
	"context"
	"errors"

	"tagwell/names"
	"tagwell/problem"
	"tagwell/suggest"
	"tagwell/tagging"
	"tagwell/transfer/wire"
)

// importer writes chunks, one after another.
type importer struct {
	*Transfer
	ImportOptions
	result wire.Imported
}

// apply writes synonyms before links and blocks before searches, so that nothing
// needs merging or shows for a moment.
func (i *importer) apply(ctx context.Context, c *chunk) error {
	for kind, n := range map[wire.Kind]int{
		wire.Tag: len(c.links.values), wire.Synonym: len(c.synonyms.values), wire.Search: len(c.counts.values),
		wire.History: len(c.histories.values), wire.Blocked: len(c.blocked.values),
	} {
		if n == 0 {
			continue
		}
		if err := i.Allow(kind); err != nil {
			return err
		}
	}
	for _, step := range []func() error{
		func() error { return i.charge(int64(c.size)) },
		func() error { return i.count(c.bad.origins, c.bad.values) },
		func() error { return i.writeSynonyms(ctx, c.synonyms) },
		func() error { return write(i, c.blocked, names.Query, bind(ctx, i.Product, i.Suggest.BlockAll)) },
		func() error {
			return write(i, c.histories, suggest.CheckSearch, bind(ctx, i.Product, i.Suggest.RestoreSearches))
		},
		func() error {
			return write(i, c.counts, suggest.CheckCountRow, func(rows []suggest.CountRow) ([]tagging.Outcome, error) {
				return i.Suggest.ImportCounts(ctx, i.Product, i.Run, rows)
			})
		},
		func() error { return write(i, c.links, tagging.CheckLink, bind(ctx, i.Product, i.Tagging.ImportLinks)) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

type writer[T any] func([]T) ([]tagging.Outcome, error)

func bind[T any](ctx context.Context, product string, call func(context.Context, string, []T) ([]tagging.Outcome, error)) writer[T] {
	return func(values []T) ([]tagging.Outcome, error) { return call(ctx, product, values) }
}

// write stores a pile, or in a dry run only checks each of its values.
func write[T any](i *importer, p pile[T], check func(T) (T, error), store writer[T]) error {
	if len(p.values) == 0 {
		return nil
	}
	if i.DryRun {
		outcomes := make([]tagging.Outcome, len(p.values))
		for n, value := range p.values {
			_, outcomes[n].Err = check(value)
		}
		return i.count(p.origins, outcomes)
	}
	outcomes, err := store(p.values)
	if err != nil {
		return err
	}
	return i.count(p.origins, outcomes)
}

func (i *importer) writeSynonyms(ctx context.Context, p pile[tagging.Synonym]) error {
	if len(p.values) == 0 {
		return nil
	}
	outcomes, job, err := i.Tagging.ImportSynonyms(ctx, i.Product, p.values, i.DryRun)
	if err != nil {
		return err
	}
	if job != nil {
		i.result.Jobs = append(i.result.Jobs, job.ID)
	}
	return i.count(p.origins, outcomes)
}

// count fails on an outcome that is no fault of its line, so that the line is
// sent again and not reported as bad.
func (i *importer) count(origins []origin, outcomes []tagging.Outcome) error {
	var run wire.Counts // of lines of one kind
	for n, outcome := range outcomes {
		switch {
		case outcome.Err != nil:
			if err := i.refuse(origins[n].line, outcome.Err); err != nil {
				return err
			}
			run.Refused++
		case outcome.Added, i.DryRun:
			run.Added++
		default:
			run.Existing++
		}
		if n+1 == len(outcomes) || origins[n+1].kind != origins[n].kind {
			i.result.Counts.Add(origins[n].kind, run)
			run = wire.Counts{}
		}
	}
	return nil
}

func (i *importer) refuse(line int, err error) error {
	cause, ok := errors.AsType[*problem.Error](err)
	if !ok || cause.Code != problem.BadInput && cause.Code != problem.Conflict && cause.Code != problem.QuotaExceeded && cause.Code != problem.TooComplex {
		return err
	}
	if len(i.result.Refused) < wire.MaxRefusals {
		i.result.Refused = append(i.result.Refused, wire.Refusal{Line: line, Code: cause.Code, Message: cause.Message})
	}
	return nil
}
