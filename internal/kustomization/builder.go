package kustomization

import (
	"context"
	"errors"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/fetch"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// maxBatch bounds the memory and the output of one process.
const maxBatch = 64

// Builder runs each distinct job once. It is safe for concurrent use.
type Builder struct {
	Kit     *tools.Kit
	Index   *discover.Index
	Fetcher *fetch.Client

	results cache.Memo[cache.Key, []manifest.Object]
}

// Result is the output of a job, or why there is none.
type Result struct {
	Objects []manifest.Object
	Err     error
}

// task is a job whose result this call has to deliver.
type task struct {
	Job
	promise  *cache.Promise[[]manifest.Object]
	storeKey cache.Key
}

// Build returns a result for each job, starting as few processes as it can.
func (b *Builder) Build(ctx context.Context, jobs []Job) []Result {
	promises := make([]*cache.Promise[[]manifest.Object], len(jobs))
	tasks := make([]*task, len(jobs))
	tools.Each(b.Kit, jobs, func(i int, job Job) { promises[i], tasks[i] = b.claim(ctx, job) })
	tasks = slices.DeleteFunc(tasks, func(t *task) bool { return t == nil })
	tools.Each(b.Kit, b.batches(tasks), func(_ int, batch []*task) { b.deliver(ctx, batch) })

	results := make([]Result, len(jobs))
	for i, promise := range promises {
		results[i].Objects, results[i].Err = promise.Wait()
	}
	return results
}

// claim returns a task only if the job has to run.
func (b *Builder) claim(ctx context.Context, job Job) (*cache.Promise[[]manifest.Object], *task) {
	results, key := &b.results, job.Key()
	if b.Kit.NoShortcuts || job.Survey.Err != nil {
		results = &cache.Memo[cache.Key, []manifest.Object]{}
	}
	promise, mine := results.Claim(key)
	if !mine {
		b.Kit.Log.Debug("reused", "unit", job.Name, "why", "this run built an equal key", "key", key.String())
		return promise, nil
	}
	storeKey, err := b.Kit.Flux.ResultKey(ctx, key)
	var stored []manifest.Object
	switch {
	case job.Survey.Err != nil:
		promise.Keep(nil, job.Survey.Err)
	case err != nil:
		promise.Keep(nil, err)
	case b.Kit.Recall(storeKey, &stored):
		b.Kit.Log.Debug("reused", "unit", job.Name, "why", "the cache has its key", "key", key.String())
		promise.Keep(stored, nil)
	default:
		b.Kit.Log.Debug("built", "unit", job.Name, "why", "no result has its key", "key", key.String())
		job.withoutSchema = !b.Kit.NoShortcuts && job.Survey.schemaIsWasted()
		return promise, &task{job, promise, storeKey}
	}
	return promise, nil
}

// batches spreads the leaves over the free processes. A job that may emit
// Kustomizations goes alone, since flux would descend into them.
func (b *Builder) batches(tasks []*task) [][]*task {
	var batches [][]*task
	var groups [4][]*task // by what is global to a process: strictness, and the schema
	for _, t := range tasks {
		switch {
		case b.Kit.NoShortcuts || !t.Survey.fitsBatch():
			batches = append(batches, []*task{t})
		default:
			group := 0
			if t.strict() {
				group++
			}
			if t.withoutSchema {
				group += 2
			}
			groups[group] = append(groups[group], t)
		}
	}
	processes := b.Kit.Runner.Concurrency()
	for _, leaves := range groups {
		if len(leaves) > 0 {
			waves := (len(leaves)-1)/(processes*maxBatch) + 1
			batches = slices.AppendSeq(batches, slices.Chunk(leaves, (len(leaves)-1)/(processes*waves)+1))
		}
	}
	return batches
}

func (s *Survey) fitsBatch() bool { return !s.MayEmit() && !s.CustomSchema && !s.Incomplete }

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
		b.Kit.Remember(t.storeKey, outputs[i])
		t.promise.Keep(outputs[i], nil)
	}
}

// Patch runs objects through kustomize with these patches and images.
func (b *Builder) Patch(ctx context.Context, name manifest.ID, objects []manifest.Object, patches []manifest.Patch, images []manifest.Image) ([]manifest.Object, error) {
	var stream []byte
	for _, object := range objects {
		stream = append(append(stream, "---\n"...), manifest.Encode(object)...)
	}
	tree := source.NewTree(map[string]*source.File{"objects.yaml": source.NewFile(stream)})
	survey := b.Survey(ctx, tree, ".", manifest.Overlay{Patches: patches, Images: images})
	result := b.Build(ctx, []Job{{Name: name, Survey: survey}})[0]
	return result.Objects, result.Err
}

// schemaIsWasted reports whether kustomize would load its schema of the built-in kinds, which
// takes longer than most builds, for nothing. Any strategic-merge patch loads it, but one on a Flux kind finds no entry there.
func (s *Survey) schemaIsWasted() bool {
	fluxKinds := []string{manifest.Kustomization, manifest.HelmRelease, manifest.HelmRepository, manifest.GitRepository, manifest.OCIRepository}
	merges := false
	for _, patch := range s.Patches() {
		fields, isMerge := patch.Content.(map[string]any)
		if !isMerge {
			continue
		}
		if patch.Target != nil {
			fields = patch.Target
		}
		if !slices.Contains(fluxKinds, manifest.Object(fields).Kind()) {
			return false
		}
		merges = true
	}
	understood := !s.CustomSchema && !s.Incomplete && !s.MayRewrite("/kind")
	return merges && understood
}
