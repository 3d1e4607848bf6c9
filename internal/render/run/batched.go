package run

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// Batched lets the builds that wait for a process at the same time share one, whichever callers they come from.
func Batched(r *Runner, next Stage) Stage {
	q := &queue{runner: r, next: next}
	return forBuilds(q.run, next)
}

// SetBatchDelay makes an idle worker wait before it starts flux, so that builds from other clusters can join its batch.
func (r *Runner) SetBatchDelay(delay time.Duration) { r.batchDelay.Store(int64(delay)) }

// queue holds the builds of all callers. Its workers end when it is empty.
type queue struct {
	runner *Runner
	next   Stage

	mu      sync.Mutex
	waiting []queued
	ready   [][]queued
	workers int
}

// queued is the task of a build, with a guess of how long it takes.
type queued struct {
	task
	weight int
}

func (q *queue) run(ctx context.Context, tasks []task) {
	var pending sync.WaitGroup
	pending.Add(len(tasks))
	builds := make([]queued, len(tasks))
	for i, t := range tasks {
		builds[i] = queued{weight: weightOf(t.build()), task: task{t.Job, func(value any, err error) {
			t.done(value, err)
			pending.Done()
		}}}
	}
	for range q.add(builds) {
		q.runner.Kit.Background.Go(func() { q.work(ctx) })
	}
	pending.Wait()
}

// add returns how many workers are to be started.
func (q *queue) add(builds []queued) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, builds...)
	more := min(len(builds), q.runner.Kit.Runner.Concurrency()-q.workers)
	q.workers += more
	return more
}

func (q *queue) work(ctx context.Context) {
	time.Sleep(time.Duration(q.runner.batchDelay.Load()))
	for batch := q.take(); batch != nil; batch = q.take() {
		q.deliver(ctx, batch)
	}
}

// take returns nil if the worker is to end.
func (q *queue) take() []queued {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.ready) == 0 {
		q.ready = batches(q.waiting, q.runner.Kit.Runner.Concurrency())
		q.waiting = nil
	}
	if len(q.ready) == 0 {
		q.workers--
		return nil
	}
	batch := q.ready[0]
	q.ready = q.ready[1:]
	return batch
}

// deliver splits a batch that fails, so that every error comes from a build alone.
func (q *queue) deliver(ctx context.Context, batch []queued) {
	if len(batch) == 1 {
		q.next(ctx, []task{batch[0].task})
		return
	}
	var builds kustomize.Batch
	for _, b := range batch {
		builds = append(builds, b.build())
	}
	var outputs [][]manifest.Object
	var failure error
	q.next(ctx, []task{{job.New(builds), func(value any, err error) {
		outputs, _ = value.([][]manifest.Object)
		failure = err
	}}})
	switch {
	case failure == nil:
		for i, b := range batch {
			b.done(outputs[i], nil)
		}
	case ctx.Err() != nil:
		for _, b := range batch {
			b.done(nil, failure)
		}
	default:
		size := (len(batch) + 1) / 2
		if errors.Is(failure, runner.ErrTimeout) { // halving would wait out the timeout again at each step
			size = 1
		}
		tools.Each(q.runner.Kit, slices.Collect(slices.Chunk(batch, size)), func(_ int, part []queued) { q.deliver(ctx, part) })
	}
}
