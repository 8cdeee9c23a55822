package tagging

import (
	"context"

	"tagwell/jobs"
	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tenancy"
)

// Job is the record of one piece of long work.
type Job = jobs.Job

// Job returns one of a product's jobs, or for the product "" any job, or nil.
func (s *Service) Job(ctx context.Context, product, id string) (*Job, error) {
	owner, version, wellFormed := storage.SplitJobID(id)
	if !wellFormed || names.ProductID(owner) != nil || product != "" && owner != product {
		return nil, nil
	}
	if product != "" {
		if p, err := s.tenants.Product(ctx, product); err != nil || version < p.Born() {
			return nil, err
		}
	}
	return s.store.Job(ctx, owner, id)
}

// jobProduct returns the current settings of the product that a job was started for.
func (s *Service) jobProduct(ctx context.Context, job *Job) (*tenancy.Product, error) {
	product, version, _ := storage.SplitJobID(job.ID)
	p, err := s.tenants.Refresh(ctx, product)
	if problem.CodeOf(err) == problem.BadInput || err == nil && version < p.Born() {
		return nil, problem.New(problem.Conflict, "the product was deleted")
	}
	return p, err
}
