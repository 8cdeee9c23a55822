package storage

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/redis/rueidis"
)

var leaseJobScript = newScript("lease_job", "keys", "partition")

// endedJobsKept is how long a job can still be looked up after it ends.
const endedJobsKept = 7 * 24 * time.Hour

// JobState says how far a job has got.
type JobState string

// The states of a job.
const (
	JobRunning JobState = "RUNNING"
	JobDone    JobState = "DONE"
	JobFailed  JobState = "FAILED"
)

// Job is the stored record of long work.
type Job struct {
	ID          string // the product id, a dot, and the catalog version that started it
	Kind        string
	State       JobState
	Done, Total int64
	Cursor      string // where the job's kind goes on from
	Error       string
}

func jobID(product string, version int64) string { return product + "." + decimal(version) }

// DeletionJob returns the id of the job that deletes, or deleted, a product that is not live.
func (c *Catalog) DeletionJob() string { return jobID(c.id, c.SynonymsVersion) }

// SplitJobID returns the parts of a job id, which may be any text.
func SplitJobID(id string) (product string, version int64, ok bool) {
	product, digits, _ := strings.Cut(id, ".")
	version, err := strconv.ParseInt(digits, 10, 64)
	return product, version, err == nil
}

// Product returns the id of the product that the job works on.
func (j Job) Product() string {
	product, _, _ := SplitJobID(j.ID)
	return product
}

func (j Job) progress() []string {
	return []string{"state", string(j.State), "done", decimal(j.Done), "total", decimal(j.Total), "cursor", j.Cursor, "error", j.Error}
}

func parseJob(id string, fields map[string]string) *Job {
	if len(fields) == 0 {
		return nil
	}
	job := &Job{ID: id, Kind: fields["kind"], State: JobState(fields["state"]), Cursor: fields["cursor"], Error: fields["error"]}
	job.Done, _ = strconv.ParseInt(fields["done"], 10, 64)
	job.Total, _ = strconv.ParseInt(fields["total"], 10, 64)
	return job
}

// StartJob makes a job begin with the edit. An edit starts at most one.
func (e *Edit) StartJob(kind string, total int64) Job {
	product := e.Base.id
	job := Job{ID: jobID(product, e.Version), Kind: kind, State: JobRunning, Total: total}
	e.run("HSET", jobKey(product, job.ID), append(job.progress(), "kind", kind)...)
	e.run("ZADD", jobsKey(product), "0", job.ID)
	return job
}

// Job returns a job of a checked product id, or nil.
func (s *Store) Job(ctx context.Context, product, id string) (*Job, error) {
	b, err := s.builder()
	if err != nil {
		return nil, err
	}
	fields, err := s.read(ctx, fromPrimary, b.Hgetall().Key(jobKey(product, id)).Build())[0].AsStrMap()
	if err != nil {
		return nil, unavailable("reading a job", err)
	}
	return parseJob(id, fields), nil
}

// RunningJobs returns the ids of the products' running jobs. Those of a product
// that cannot be read are left out, beside an error.
func (s *Store) RunningJobs(ctx context.Context, products ...string) ([]string, error) {
	b, err := s.builder()
	if err != nil || len(products) == 0 {
		return nil, err
	}
	cmds := make(rueidis.Commands, len(products))
	for i, product := range products {
		cmds[i] = b.Zrangebyscore().Key(jobsKey(product)).Min("0").Max("0").Build()
	}
	var running []string
	for _, result := range s.read(ctx, fromPrimary, cmds...) {
		ids, failure := result.AsStrSlice()
		if failure != nil {
			err = unavailable("listing jobs", failure)
		}
		running = append(running, ids...)
	}
	return running, err
}

// ClaimJob leases a running job to a worker. It returns nil if the job has ended
// or another worker holds it.
func (s *Store) ClaimJob(ctx context.Context, id, worker string, lease time.Duration) (*Job, error) {
	return s.leaseJob(ctx, Job{ID: id}, worker, true, lease, nil)
}

// SaveJob records a job's progress and renews its lease, or with a lease of zero
// gives it up. It returns false, and records nothing, if the worker has lost it.
func (s *Store) SaveJob(ctx context.Context, job Job, worker string, lease time.Duration) (bool, error) {
	held, err := s.leaseJob(ctx, job, worker, false, lease, job.progress())
	return held != nil, err
}

func (s *Store) leaseJob(ctx context.Context, job Job, worker string, take bool, lease time.Duration, fields []string) (*Job, error) {
	product := job.Product()
	args := append([]string{
		jobKey(product, job.ID), jobsKey(product), job.ID, worker, flag(take),
		decimal(lease.Milliseconds()), decimal(endedJobsKept.Milliseconds()),
	}, fields...)
	r := s.write(ctx, interactive, call{leaseJobScript, homeTag(product), args})[0]
	if r.err != nil {
		return nil, r.err
	}
	stored, err := r.msg.AsStrMap()
	return parseJob(job.ID, stored), err
}

func flag(on bool) string {
	if on {
		return "1"
	}
	return "0"
}
