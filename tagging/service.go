// Package tagging links items to tags and users, and keeps one tag per meaning.
//
// Its methods take the id of a product that the caller has authorised, and raw
// user input, which they clean and check.
package tagging

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"tagwell/jobs"
	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tenancy"
)

// Relation is one kind of link from items to names.
type Relation = storage.Relation

// The two relations. They share all code; only tags have synonyms.
const (
	Tags  = storage.Tags
	Users = storage.Users
)

// Service is safe for any number of goroutines, and of gateways.
type Service struct {
	store     *storage.Store
	tenants   *tenancy.Service
	log       *slog.Logger
	jobs      *jobs.Runner
	outboxLag atomic.Int64
}

// New returns a service whose background work Run does.
func New(store *storage.Store, tenants *tenancy.Service, log *slog.Logger) *Service {
	s := &Service{store: store, tenants: tenants, log: cmp.Or(log, slog.Default())}
	s.jobs = jobs.NewRunner(store, tenants.ProductIDs, map[string]jobs.Kind{
		departureJob:     s.newDepartureStep,
		deleteProductJob: s.newDeleteProductStep,
		repairJob:        func() jobs.Step { return s.repairStep },
	}, s.log)
	return s
}

// Run works on jobs and sweeps outboxes until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.jobs.Run(ctx) })
	group.Go(func() error { return s.runSweeper(ctx) })
	return group.Wait()
}

// OutboxLag returns the age of the oldest undelivered change at the last sweep.
func (s *Service) OutboxLag() time.Duration { return time.Duration(s.outboxLag.Load()) }

// RunningJobs returns how many jobs are running, on all gateways.
func (s *Service) RunningJobs() int { return s.jobs.Running() }

func clean(r Relation, raw string) (string, error) {
	if r == Users {
		return raw, names.UserID(raw)
	}
	return names.Tag(raw)
}

// subjectOf returns the tag or user that a cleaned name stands for.
func subjectOf(p *tenancy.Product, r Relation, name string) storage.Subject {
	if r == Tags {
		name = p.Resolve(name)
	}
	return storage.Subject{Relation: r, Name: name}
}

func resolve(p *tenancy.Product, r Relation, raw string) (storage.Subject, error) {
	name, err := clean(r, raw)
	return subjectOf(p, r, name), err
}

// storedNames returns the names under which a subject's links lie, its own last.
func storedNames(p *tenancy.Product, subject storage.Subject) []string {
	if p.BeingDeleted(subject) {
		return nil
	}
	var former []string
	if subject.Relation == Tags {
		former = p.Merging[subject.Name]
	}
	return append(former[:len(former):len(former)], subject.Name)
}

func noun(r Relation) string {
	if r == Users {
		return "user"
	}
	return "tag"
}

// reading runs read under a product's settings, and again if its synonyms had
// moved on by the end: a merge starts only once that can be seen here.
func (s *Service) reading(ctx context.Context, product string, read func(*tenancy.Product) error) error {
	p, err := s.tenants.Product(ctx, product)
	for err == nil {
		failure, used := read(p), p.SynonymsVersion
		if p, err = s.tenants.Product(ctx, product); err == nil && p.SynonymsVersion == used {
			return failure
		}
	}
	return err
}

// writing runs write under a product's settings, and again under newer ones if
// a partition refuses those, or if a conflict may only be the cache's.
func (s *Service) writing(ctx context.Context, product string, write func(*tenancy.Product) error) error {
	p, err := s.tenants.Product(ctx, product)
	for err == nil {
		failure, used := write(p), p.Version
		stale, isStale := errors.AsType[*storage.StaleError](failure)
		if !isStale && problem.CodeOf(failure) != problem.Conflict {
			return failure
		}
		if p, err = s.tenants.Refresh(ctx, product); err != nil || p.Version != used {
			continue
		}
		if !isStale {
			return failure
		}
		// The partition knows a version that the catalog has lost.
		p, err = s.tenants.Edit(ctx, product, func(_ *tenancy.Product, edit *storage.Edit) error {
			edit.Overtake(stale.Version)
			return nil
		})
	}
	return err
}
