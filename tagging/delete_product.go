package tagging

import (
	"context"

	"tagwell/jobs"
	"tagwell/names"
	"tagwell/problem"
	"tagwell/storage"
	"tagwell/tenancy"
)

const deleteProductJob = "delete-product"

// DeleteProduct deletes a product and all its data. Its keys stop working when
// this returns, and its id is free when the job is done. Sent again, it returns
// the same job.
func (s *Service) DeleteProduct(ctx context.Context, product string) (job Job, err error) {
	p, err := s.tenants.EditAny(ctx, product, func(p *tenancy.Product, edit *storage.Edit) error {
		if p.State == storage.Live {
			edit.BeginDeletion()
			job = edit.StartJob(deleteProductJob, 0)
			return nil
		}
		earlier, err := s.store.Job(ctx, product, p.DeletionJob())
		if err != nil {
			return err
		}
		if earlier == nil {
			return problem.New(problem.BadInput, "there is no product %s to delete", names.Quote(product))
		}
		if job = *earlier; job.State == jobs.Failed && p.State == storage.Deleting {
			edit.BeginDeletion()
			job = edit.StartJob(deleteProductJob, 0)
		}
		return nil
	})
	if err != nil || p.State != storage.Deleting {
		return job, err
	}
	s.jobs.Offer(job.ID)
	return job, s.tenants.Settle(ctx, p)
}

// newDeleteProductStep purges keys until a whole pass finds none, since a slot
// that moves can carry keys past a scan. Progress is counted in keys.
func (s *Service) newDeleteProductStep() jobs.Step {
	var p *tenancy.Product
	cleanPass := false // a resumed pass does not know what its first part found
	return func(ctx context.Context, job *Job) (bool, error) {
		if p == nil {
			s.catchUp(job)
			current, err := s.tenants.EditAny(ctx, job.Product(), func(*tenancy.Product, *storage.Edit) error { return nil })
			if err != nil || current.State != storage.Deleting || current.DeletionJob() != job.ID {
				return true, err
			}
			if err := s.tenants.Settle(ctx, current); err != nil {
				return false, err
			}
			p = current
		}
		cleanPass = cleanPass || job.Cursor == ""
		deleted, next, err := s.store.Purge(ctx, p.Catalog, job.Cursor)
		if cleanPass = cleanPass && deleted == 0; err != nil {
			return false, err
		}
		job.Done, job.Cursor = job.Done+int64(deleted), next
		if next != "" || !cleanPass {
			return false, nil
		}
		_, err = s.tenants.EditAny(ctx, job.Product(), func(current *tenancy.Product, edit *storage.Edit) error {
			if current.Version == p.Version {
				edit.EndDeletion()
			}
			return nil
		})
		return true, err
	}
}
