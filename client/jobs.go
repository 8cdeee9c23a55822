package client

import (
	"context"
	"fmt"
	"time"

	"tagwell/names"
)

// Job is long work that the server does in the background.
type Job struct {
	ID    string `json:"id"`
	State string `json:"state"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
	Error string `json:"error,omitempty"`
}

const jobFields = `{ id state done total error }`

type jobPayload struct {
	Job Job `json:"job"`
}

// Job returns a job as it stands.
func (c *Client) Job(ctx context.Context, id string) (Job, error) {
	data, err := run[result[*Job]](ctx, c, `query($id: ID!) { result: job(id: $id) `+jobFields+` }`, Variables{"id": id}, always)
	if err != nil {
		return Job{}, err
	}
	if data.Result == nil {
		return Job{}, fmt.Errorf("there is no job %s; a job is shown only to the product or operator that started it, and is forgotten some time after it ends", names.Quote(id))
	}
	return *data.Result, nil
}

// Await follows a job to its end. A job that failed is an error.
func (c *Client) Await(ctx context.Context, id string, progress func(Job)) (Job, error) {
	for wait := 20 * time.Millisecond; ; wait = min(2*wait, 250*time.Millisecond) {
		job, err := c.Job(ctx, id)
		switch {
		case err != nil, job.State == "DONE":
			return job, err
		case job.State == "FAILED":
			return job, fmt.Errorf("job %s failed: %s", job.ID, job.Error)
		}
		progress(job)
		if err := pause(ctx, wait); err != nil {
			return job, err
		}
	}
}
