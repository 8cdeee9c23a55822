package resolvers

import (
	"context"

	"tagwell/graph/model"
	"tagwell/tagging"
	"tagwell/tenancy"
)

func (r queryResolver) Job(ctx context.Context, id string) (*model.Job, error) {
	caller := tenancy.CallerFrom(ctx)
	if caller == nil || !caller.Operator {
		if err := caller.Require(ctx, tenancy.ScopeAdmin); err != nil {
			return nil, err
		}
	}
	job, err := r.Tagging.Job(ctx, caller.Product, id)
	if job == nil {
		return nil, err
	}
	return new(jobOf(*job)), err
}

func (r mutationResolver) DeleteTag(ctx context.Context, name string) (*model.JobPayload, error) {
	return r.deleteName(ctx, tagging.Tags, name)
}

func (r mutationResolver) DeleteUser(ctx context.Context, id string) (*model.JobPayload, error) {
	return r.deleteName(ctx, tagging.Users, id)
}

func (r mutationResolver) deleteName(ctx context.Context, relation tagging.Relation, name string) (*model.JobPayload, error) {
	product, err := authorize(ctx, tenancy.ScopeAdmin)
	if err != nil {
		return nil, err
	}
	return jobPayload(r.Tagging.DeleteName(ctx, product, relation, name))
}

func (r mutationResolver) DeleteProduct(ctx context.Context, id string) (*model.JobPayload, error) {
	if err := tenancy.CallerFrom(ctx).RequireOperator(); err != nil {
		return nil, err
	}
	return jobPayload(r.Tagging.DeleteProduct(ctx, id))
}

func jobPayload(job tagging.Job, err error) (*model.JobPayload, error) {
	return &model.JobPayload{Job: jobOf(job)}, err
}

func jobOf(job tagging.Job) model.Job {
	return model.Job{ID: job.ID, State: model.JobState(job.State), Done: job.Done, Total: job.Total, Error: nullIfZero(job.Error)}
}
