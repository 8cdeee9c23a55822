package suggest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"tagwell/storage"
	"tagwell/suggest/index"
	"tagwell/tagging"
	"tagwell/tenancy"
)

const (
	restPerBuild = 10 // times what the build cost
	longestRest  = 5 * time.Minute
)

// rests reports whether it is too soon to replace live. Keystrokes that are
// waiting for a first answer cut the rest short, if the build is quick enough.
func (f *feed) rests(live storage.Snapshot) bool {
	if !isClosed(f.settled) && live.Cost < f.patience {
		return false
	}
	return time.Since(live.BuiltAt).Abs() < min(max(restPerBuild*live.Cost, f.leastRest), longestRest)
}

// build makes, publishes and uses the snapshot after live. The revision was
// read first, so a change during the build leads to another.
func (f *feed) build(ctx context.Context, p *tenancy.Product, live storage.Snapshot, revision string) error {
	started := time.Now()
	draft, err := f.store.ClaimDraft(ctx, p.Space, live, f.lease)
	if err != nil {
		// A store that is too full for a draft can still be read.
		if f.base == nil && !errors.Is(err, storage.ErrOvertaken) && !isDeleted(err) {
			if _, failure := f.rebuild(ctx, p); failure != nil {
				return failure
			}
		}
		return err
	}
	if live.Version != 0 && live.Version == f.damaged {
		f.log.WarnContext(ctx, "rebuilding a damaged snapshot", "product", f.id, "kind", live.Kind)
	}

	var renewal sync.WaitGroup
	defer renewal.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	renewal.Go(func() {
		for tenancy.Sleep(ctx, f.lease/4) == nil {
			if err := draft.Renew(ctx); errors.Is(err, storage.ErrOvertaken) {
				stop(err)
			}
		}
	})

	snapshot, err := f.rebuild(ctx, p)
	if err == nil {
		about := storage.Snapshot{Source: revision, Checksum: f.checksum, BuiltAt: time.Now(), Cost: time.Since(started)}
		err = draft.Publish(ctx, snapshot, about)
	}
	if err != nil {
		draft.Abandon()
		return errors.Join(err, context.Cause(ctx))
	}
	return nil
}

// rebuild indexes the source as it is now, for this gateway, and returns the snapshot.
func (f *feed) rebuild(ctx context.Context, p *tenancy.Product) ([]byte, error) {
	var ranking index.Ranking
	if err := f.source.gather(ctx, p, &ranking); err != nil {
		return nil, err
	}
	terms := ranking.Terms()
	snapshot := index.Encode(terms)
	if checksum := index.Checksum(snapshot); f.base == nil || checksum != f.checksum {
		f.use(index.Build(terms), checksum)
		f.save(ctx, snapshot)
	}
	return snapshot, nil
}

// source is what one kind of snapshot is built from.
type source interface {
	kind() storage.SnapshotKind
	// revision differs after any change to what gather would give.
	revision(context.Context, *tenancy.Product) (string, error)
	gather(context.Context, *tenancy.Product, *index.Ranking) error
}

type tagSource struct{ *Service }

func (tagSource) kind() storage.SnapshotKind { return storage.TagSnapshot }

func (s tagSource) revision(ctx context.Context, p *tenancy.Product) (string, error) {
	counts, err := s.tags.Revision(ctx, p.ID())
	return fmt.Sprint(counts, p.SynonymsVersion), err
}

func (s tagSource) gather(ctx context.Context, p *tenancy.Product, into *index.Ranking) error {
	return s.tags.EachTagCount(ctx, p.ID(), func(tag tagging.TagCount) error {
		into.Add(index.Term{Text: tag.Name, Count: tag.Count, Synonyms: slices.Clone(p.SynonymsOf(tag.Name))})
		return nil
	})
}

type querySource struct{ *Service }

func (querySource) kind() storage.SnapshotKind { return storage.QuerySnapshot }

func (s querySource) revision(ctx context.Context, p *tenancy.Product) (string, error) {
	states, err := s.store.SearchStates(ctx, p.Space)
	var sum int64
	for _, state := range states {
		sum += state.Revision
	}
	return strconv.FormatInt(sum, 10), err
}

func (s querySource) gather(ctx context.Context, p *tenancy.Product, into *index.Ranking) error {
	for _, shard := range p.SearchShards() {
		err := s.store.EachPublicSearch(ctx, shard, func(text string, total int64) {
			into.Add(index.Term{Text: text, Count: total})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
