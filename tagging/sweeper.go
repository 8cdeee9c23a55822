package tagging

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"tagwell/storage"
	"tagwell/tenancy"
)

const (
	sweepEvery = time.Second
	repairJob  = "repair"
)

func (s *Service) runSweeper(ctx context.Context) error {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			s.sweep(ctx)
		}
	}
}

// sweep delivers what dead gateways left in the outboxes. Whatever cannot be
// reached now waits for the next sweep, and shows as lag.
func (s *Service) sweep(ctx context.Context) {
	ids, _ := s.tenants.ProductIDs(ctx)
	outlines, _ := s.store.Outlines(ctx, ids...)
	lags := make([]time.Duration, len(outlines)+1)
	var group errgroup.Group
	group.SetLimit(8)
	for i, outline := range outlines {
		if outline.State != storage.Live || outline.Partitions() == 1 {
			continue
		}
		group.Go(func() error {
			swept, err := s.store.Sweep(ctx, outline)
			if lags[i] = swept.Lag; swept.Damaged {
				return s.startRepair(ctx, outline.ID())
			}
			return err
		})
	}
	if err := group.Wait(); err != nil && ctx.Err() == nil {
		s.log.Debug("a sweep was incomplete", "error", err)
	}
	s.outboxLag.Store(int64(slices.Max(lags)))
}

// startRepair starts a repair, unless one is running. The mark of damage stays
// until a repair starts, so damage during one brings another.
func (s *Service) startRepair(ctx context.Context, product string) error {
	var job Job
	_, err := s.tenants.Edit(ctx, product, func(_ *tenancy.Product, edit *storage.Edit) error {
		job = Job{}
		running, err := s.store.RunningJobs(ctx, product)
		if err != nil {
			return err
		}
		for _, id := range running {
			if other, err := s.store.Job(ctx, product, id); err != nil || other != nil && other.Kind == repairJob {
				return err
			}
		}
		job = edit.StartJob(repairJob, 0)
		return nil
	})
	if err == nil && job.ID != "" {
		s.log.Error("a partition lost writes; repairing the lists from the items", "product", product, "job", job.ID)
		s.jobs.Offer(job.ID)
	}
	return err
}

func (s *Service) repairStep(ctx context.Context, job *Job) (bool, error) {
	if job.Cursor == "" {
		p, err := s.jobProduct(ctx, job)
		if err == nil {
			err = s.store.ClearDamage(ctx, p.Space)
		}
		if err != nil {
			return false, err
		}
	}
	step, err := s.VerifyStep(ctx, job.Product(), job.Cursor, true)
	if err != nil {
		return false, err
	}
	job.Done, job.Cursor = job.Done+step.Links, step.Next
	return step.Next == "", nil
}
