package kustomize

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

const (
	// maxBatch bounds the memory and the output of one process.
	maxBatch = 64
	// Starting a process takes about as long as building this many documents.
	documentsPerStart = 30
	// Any document, however short, takes about as long as this much text.
	bytesPerDocument = 2500
	linger           = 25 * time.Millisecond
)

// queue holds the tasks of all callers, so that those which wait for a process at the same time can share one.
type queue struct {
	mu      sync.Mutex
	waiting []*task
	ready   [][]*task
	workers int
	lingers atomic.Bool
}

// ExpectCompany has a build that finds a process free wait a moment, since those of other clusters are about to follow.
func (b *Builder) ExpectCompany() { b.queue.lingers.Store(true) }

// runAll returns at once. The tasks' promises are kept later.
func (b *Builder) runAll(ctx context.Context, tasks []*task) {
	q := &b.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, tasks...)
	for range min(len(tasks), b.Kit.Runner.Concurrency()-q.workers) {
		q.workers++
		go func() {
			if q.lingers.Load() {
				time.Sleep(linger)
			}
			for batch := b.nextBatch(); batch != nil; batch = b.nextBatch() {
				b.deliver(ctx, batch)
			}
		}()
	}
}

// nextBatch returns nil if the worker is to end.
func (b *Builder) nextBatch() []*task {
	q := &b.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.ready) == 0 {
		q.ready = b.batches(q.waiting)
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

// batches groups tasks by what is global to a process, and spreads each group over as many processes as pay.
func (b *Builder) batches(tasks []*task) [][]*task {
	type settings struct{ strict, withoutSchema bool }
	var batches [][]*task
	groups := map[settings][]*task{}
	for _, t := range tasks {
		if b.Kit.NoShortcuts || !t.Survey.fitsBatch() {
			batches = append(batches, []*task{t})
			continue
		}
		own := settings{t.strict(), t.withoutSchema}
		groups[own] = append(groups[own], t)
	}
	processes := b.Kit.Runner.Concurrency()
	for _, group := range groups {
		waves := (len(group)-1)/(processes*maxBatch) + 1
		count := min(processes, documentsIn(group)/documentsPerStart+1) * waves
		batches = append(batches, dealOut(group, count)...)
	}
	// The slowest go first, so that no process is left to run alone at the end.
	slices.SortStableFunc(batches, func(a, b []*task) int { return weightOf(b...) - weightOf(a...) })
	return batches
}

// dealOut gives each task, the slowest first, to the batch that has the least to do.
func dealOut(tasks []*task, count int) [][]*task {
	slices.SortStableFunc(tasks, func(a, b *task) int { return weightOf(b) - weightOf(a) })
	batches := make([][]*task, min(count, len(tasks)))
	weights := make([]int, len(batches))
	for _, t := range tasks {
		lightest := slices.Index(weights, slices.Min(weights))
		batches[lightest] = append(batches[lightest], t)
		weights[lightest] += weightOf(t)
		if len(batches[lightest]) == maxBatch {
			weights[lightest] = math.MaxInt
		}
	}
	return batches
}

// weightOf goes by text, since most of a build's time is spent on reading and writing YAML.
func weightOf(tasks ...*task) (weight int) {
	for _, t := range tasks {
		own := t.size + len(t.Survey.Documents)*bytesPerDocument
		if t.traceOrigins {
			own *= 2
		}
		weight += own
	}
	return weight
}

func documentsIn(tasks []*task) (count int) {
	for _, t := range tasks {
		count += len(t.Survey.Documents)
	}
	return count
}

// fitsBatch needs any Kustomizations to be hidden from flux, which would descend into them.
// They go under another kind, which a configuration for references to names would miss, and build metadata would record.
func (s *Survey) fitsBatch() bool {
	if s.CustomSchema || s.Incomplete || s.MayRewrite("/kind") {
		return false
	}
	if !s.MayEmit() {
		return true
	}
	return len(s.Overlay.BuildMetadata) == 0 && !s.hasSetting("configurations", "crds", "buildmetadata")
}

// deliver splits a batch that fails, so that every error comes from a build alone.
func (b *Builder) deliver(ctx context.Context, batch []*task) {
	outputs, err := b.run(ctx, batch)
	if err != nil && len(batch) > 1 && ctx.Err() == nil {
		size := (len(batch) + 1) / 2
		if errors.Is(err, runner.ErrTimeout) { // halving would wait out the timeout again at each step
			size = 1
		}
		tools.Each(b.Kit, slices.Collect(slices.Chunk(batch, size)), func(_ int, part []*task) { b.deliver(ctx, part) })
		return
	}
	for i, t := range batch {
		if err != nil {
			t.promise.Keep(nil, err)
			continue
		}
		b.keep(ctx, t, outputs[i])
	}
}
