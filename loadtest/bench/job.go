package main

import (
	"context"
	"fmt"

	"tagwell/client"
	"tagwell/loadtest/rig"
)

// runJob sends a mutation field that returns a JobPayload, and waits for the job.
func runJob(ctx context.Context, p rig.Product, field string, args ...any) error {
	var reply struct{ Started struct{ Job client.Job } }
	if err := p.GraphQL(ctx, "mutation { started: "+fmt.Sprintf(field, args...)+" { job { id } } }", nil, &reply); err != nil {
		return err
	}
	return finish(ctx, p, reply.Started.Job.ID)
}

func finish(ctx context.Context, p rig.Product, job string) error {
	_, err := p.Await(ctx, job, func(client.Job) {})
	return err
}
