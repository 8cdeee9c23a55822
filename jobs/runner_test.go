package jobs

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/problem"
	"tagwell/storage"
	"tagwell/storage/storetest"
)

type fixture struct {
	t       *testing.T
	store   *storage.Store
	product string
	job     Job
}

func startJob(t *testing.T) fixture {
	t.Parallel()
	f := fixture{t: t, store: storetest.Embedded(t), product: storetest.ProductID(t)}
	f.job = f.add(f.product)
	return f
}

func (f fixture) add(product string) Job {
	catalog, err := f.store.LoadCatalog(f.t.Context(), product, nil)
	require.NoError(f.t, err)
	edit := storage.NewEdit(catalog)
	job := edit.StartJob("test", 10)
	applied, err := f.store.Commit(f.t.Context(), edit)
	require.NoError(f.t, err)
	require.True(f.t, applied)
	return job
}

func (f fixture) runner(kind string, step Step) *Runner {
	products := func(context.Context) ([]string, error) { return []string{f.product}, nil }
	return NewRunner(f.store, products, map[string]Kind{kind: func() Step { return step }}, slog.New(slog.DiscardHandler))
}

func (f fixture) run(step Step) (stop func()) { return f.start(f.runner("test", step)) }

func (f fixture) start(runner *Runner) (stop func()) {
	runner.Offer(f.job.ID)
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = runner.Run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	f.t.Cleanup(stop)
	return stop
}

func (f fixture) ended() (job *Job) {
	require.Eventually(f.t, func() bool {
		job, _ = f.store.Job(f.t.Context(), f.product, f.job.ID)
		return job != nil && job.State != Running
	}, time.Minute, 10*time.Millisecond)
	return job
}

func TestAStoppedRunnerHandsItsProgressToTheNext(t *testing.T) {
	f := startJob(t)
	halfWay := make(chan struct{})
	stop := f.run(func(ctx context.Context, job *Job) (bool, error) {
		if job.Done == 5 {
			close(halfWay)
			<-ctx.Done()
			return false, ctx.Err()
		}
		job.Done, job.Cursor = job.Done+1, "mine"
		return false, nil
	})
	<-halfWay
	stop()
	var resumed Job
	f.run(func(_ context.Context, job *Job) (bool, error) {
		resumed = *job
		job.Done = 8
		return true, nil
	})
	require.Equal(t, &Job{ID: f.job.ID, Kind: "test", State: Done, Done: 8, Total: 8}, f.ended())
	require.Equal(t, Job{ID: f.job.ID, Kind: "test", State: Running, Done: 5, Total: 10, Cursor: "mine"}, resumed)
}

func TestADeadWorkersJobIsTakenOnlyWhenItsLeaseLapses(t *testing.T) {
	f := startJob(t)
	const deadLease = 500 * time.Millisecond
	claimed := time.Now()
	_, err := f.store.ClaimJob(t.Context(), f.job.ID, "dead", deadLease)
	require.NoError(t, err)
	var taken time.Duration
	f.run(func(context.Context, *Job) (bool, error) {
		taken = time.Since(claimed)
		return true, nil
	})
	require.Equal(t, Done, f.ended().State)
	require.Greater(t, taken, deadLease-2*time.Millisecond)

	held, err := f.store.SaveJob(t.Context(), f.job, "dead", time.Second)
	require.NoError(t, err)
	require.False(t, held)
	require.Equal(t, Done, f.ended().State)
}

func TestAnOutageIsWaitedOutButARefusalFailsTheJob(t *testing.T) {
	f := startJob(t)
	var steps atomic.Int64
	f.run(func(context.Context, *Job) (bool, error) {
		if steps.Add(1) < 3 {
			return false, problem.New(problem.Unavailable, "away")
		}
		return false, problem.New(problem.Conflict, "the reason")
	})
	job := f.ended()
	require.Equal(t, Failed, job.State)
	require.Equal(t, "the reason", job.Error)
	require.EqualValues(t, 3, steps.Load())
}

func TestAnOlderGatewayLeavesAJobOfAnUnknownKindToANewerOne(t *testing.T) {
	f := startJob(t)
	older := f.runner("another kind", nil)
	f.start(older)
	require.Eventually(t, func() bool { return older.Running() == 1 }, time.Minute, 10*time.Millisecond)
	f.run(func(context.Context, *Job) (bool, error) { return true, nil })
	require.Equal(t, Done, f.ended().State)
}

func TestOneProductsLongJobsDoNotHoldUpAnothers(t *testing.T) {
	f := startJob(t)
	var begun atomic.Int64
	runner := f.runner("test", func(ctx context.Context, job *Job) (bool, error) {
		if job.Product() == "busy" {
			begun.Add(1)
			<-ctx.Done()
		}
		return true, ctx.Err()
	})
	for range mostAtOnce + 2 {
		runner.Offer(f.add("busy").ID)
	}
	f.start(runner)
	require.Eventually(t, func() bool { return begun.Load() >= mostAtOnce }, time.Minute, 10*time.Millisecond)
	f.job = f.add(f.product)
	require.Equal(t, Done, f.ended().State)
	require.EqualValues(t, mostAtOnce, begun.Load())
}
