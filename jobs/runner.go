// Package jobs runs long work in small steps, under leases, so that any gateway
// can go on from where another stopped.
package jobs

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"tagwell/problem"
	"tagwell/storage"
)

// Job is the record of one piece of long work.
type Job = storage.Job

// State says how far a job has got.
type State = storage.JobState

// The states of a job.
const (
	Running = storage.JobRunning
	Done    = storage.JobDone
	Failed  = storage.JobFailed
)

// Step does a little of a job, and updates its progress. A step may run twice, and
// briefly beside a worker that lost the lease without knowing, so it must be
// safe to repeat.
type Step func(ctx context.Context, job *Job) (finished bool, err error)

// Kind makes the Step of one run of a job; the step may keep state for that run.
type Kind func() Step

const (
	lease       = 3 * time.Second
	pollEvery   = time.Second
	saveEvery   = 200 * time.Millisecond
	mostAtOnce  = 8 // of one product, on one gateway
	mostFaults  = 5 // in a row, not counting a store that is away
	restPerWork = 2 // so that a job takes under a third of any node's time
	longestRest = time.Second
)

// Runner finds running jobs, and works on those that no other gateway holds.
type Runner struct {
	store    *storage.Store
	products func(context.Context) ([]string, error)
	kinds    map[string]Kind
	log      *slog.Logger
	worker   string

	offers  chan string
	taken   sync.Map // ids of the jobs that are being worked on, await a slot, or are of an unknown kind
	running atomic.Int64
}

// NewRunner returns a runner for the jobs of the products that products lists.
func NewRunner(store *storage.Store, products func(context.Context) ([]string, error), kinds map[string]Kind, log *slog.Logger) *Runner {
	return &Runner{
		store: store, products: products, kinds: kinds, log: log, worker: rand.Text(),
		offers: make(chan string, 256),
	}
}

// Running returns how many jobs were running, on any gateway, at the last look.
func (r *Runner) Running() int { return int(r.running.Load()) }

// Offer tells the runner of a new job, to spare it the wait for its next look.
func (r *Runner) Offer(id string) {
	select {
	case r.offers <- id:
	default:
	}
}

// Run works until ctx ends, and then hands its jobs back.
func (r *Runner) Run(ctx context.Context) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	slots := map[string]chan struct{}{} // by product, so that none waits for another's jobs
	start := func(id string) {
		if _, taken := r.taken.LoadOrStore(id, true); taken {
			return
		}
		product := Job{ID: id}.Product()
		if slots[product] == nil {
			slots[product] = make(chan struct{}, mostAtOnce)
		}
		own := slots[product]
		workers.Go(func() {
			select {
			case own <- struct{}{}:
				defer func() { <-own }()
			case <-ctx.Done():
				return
			}
			if r.work(ctx, id) {
				r.taken.Delete(id)
			}
		})
	}
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case id := <-r.offers:
			start(id)
		case <-ticker.C:
			// What cannot be read now is found by a later look.
			products, _ := r.products(ctx)
			ids, _ := r.store.RunningJobs(ctx, products...)
			r.running.Store(int64(len(ids)))
			for _, id := range ids {
				start(id)
			}
		}
	}
}

// work runs a job until it ends or the lease is lost, and says whether this
// runner may claim it again.
func (r *Runner) work(ctx context.Context, id string) (again bool) {
	job, err := r.store.ClaimJob(ctx, id, r.worker, lease)
	if job == nil || err != nil {
		return true
	}
	kind, known := r.kinds[job.Kind]
	if !known {
		return false // a newer gateway started it, and will claim it when this lease lapses
	}

	held, release := context.WithCancel(ctx)
	var progress atomic.Pointer[Job]
	progress.Store(new(*job))
	var keeper sync.WaitGroup
	keeper.Go(func() {
		defer release()
		r.keep(held, &progress)
	})
	r.steps(held, kind(), job, &progress)
	release()
	keeper.Wait()

	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.store.Timeout())
	defer cancel()
	if _, err := r.store.SaveJob(parting, *progress.Load(), r.worker, 0); err != nil && ctx.Err() == nil {
		r.log.Warn("cannot record a job's progress; it will be resumed", "job", id, "error", err)
	}
	return true
}

// keep records progress and renews the lease, until ctx ends or the lease is lost.
func (r *Runner) keep(ctx context.Context, progress *atomic.Pointer[Job]) {
	ticker := time.NewTicker(saveEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if held, err := r.store.SaveJob(ctx, *progress.Load(), r.worker, lease); err == nil && !held {
				return
			}
		}
	}
}

func (r *Runner) steps(ctx context.Context, step Step, job *Job, progress *atomic.Pointer[Job]) {
	for faults := 0; job.State == Running; {
		started, doneBefore := time.Now(), job.Done
		finished, err := step(ctx, job)
		job.Total = max(job.Total, job.Done)
		rest := min(time.Since(started)*restPerWork, longestRest)
		switch code := problem.CodeOf(err); {
		case ctx.Err() != nil && err != nil:
			return
		case finished && err == nil:
			job.State, job.Total, job.Cursor, rest = Done, job.Done, "", 0
		case err == nil && job.Done == doneBefore:
			faults, rest = 0, min(rest, 10*time.Millisecond) // it was waiting or looking, not working
		case err == nil:
			faults = 0
		case code == problem.Unavailable:
			rest = longestRest / 4
		case code == problem.Internal && faults < mostFaults:
			faults, rest = faults+1, longestRest
		default:
			job.State, job.Error, rest = Failed, problem.Present(ctx, r.log, err).Message, 0
		}
		progress.Store(new(*job))
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			return
		}
	}
}
