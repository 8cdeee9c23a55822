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
	wellFormed = wellFormed && names.ProductID(owner) == nil
	if !wellFormed || product != "" && owner != product {
		return nil, nil
	}
	if product != "" {
		if p, err := s.tenants.Product(ctx, product); err != nil || version < p.Born() {
			return nil, err
		}
	}
	return s.store.Job(ctx, owner, id)
}

// catchUp makes the next refresh reach the catalog that started a job, of which
// the partitions know nothing if its gateway died.
func (s *Service) catchUp(job *Job) (product string, version int64) {
	product, version, _ = storage.SplitJobID(job.ID)
	s.tenants.Reached(product, version)
	return product, version
}

// jobProduct returns the current settings of the product that a job was started for.
func (s *Service) jobProduct(ctx context.Context, job *Job) (*tenancy.Product, error) {
	product, version := s.catchUp(job)
	return s.sameProduct(ctx, product, version)
}

// sameProduct returns the current settings of a product that was live at a version,
// unless it has been deleted since.
func (s *Service) sameProduct(ctx context.Context, product string, version int64) (*tenancy.Product, error) {
	p, err := s.tenants.Refresh(ctx, product)
	if problem.CodeOf(err) == problem.BadInput || err == nil && version < p.Born() {
		return nil, problem.New(problem.Conflict, "the product was deleted")
	}
	return p, err
}
