package kustomize

import (
	"context"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Builder runs each distinct job once. It is safe for concurrent use.
type Builder struct {
	Kit     *tools.Kit
	Index   *discover.Index
	Fetcher *fetch.Client

	results cache.Memo[cache.Key, []manifest.Object]
	queue   queue
	cuts    cache.Memo[cache.Key, cutFile]
}

// Result is the output of a job, or why there is none.
type Result struct {
	Objects []manifest.Object
	Err     error
}

// task is a job whose result this call has to deliver.
type task struct {
	Job
	key     cache.Key
	promise *cache.Promise[[]manifest.Object]
	// stored is its result as the cache has it, or nil.
	stored []byte
	// size is how many bytes its files have.
	size int
}

// Build returns a result for each job, starting as few processes as it can.
func (b *Builder) Build(ctx context.Context, jobs []Job) []Result {
	promises := make([]*cache.Promise[[]manifest.Object], len(jobs))
	tasks := make([]*task, len(jobs))
	tools.Each(b.Kit, jobs, func(i int, job Job) { promises[i], tasks[i] = b.claim(ctx, job) })
	var stored, missing []*task
	for _, t := range tasks {
		switch {
		case t == nil:
		case t.stored != nil:
			stored = append(stored, t)
		default:
			missing = append(missing, t)
		}
	}
	// The processes start first, so that the stored results are decoded while they run.
	var decoding sync.WaitGroup
	defer decoding.Wait()
	decoding.Go(func() { tools.Each(b.Kit, stored, func(_ int, t *task) { b.recall(ctx, t) }) })
	first, later, awaited := b.inTwoSteps(missing)
	b.runAll(ctx, b.takeShortcuts(ctx, first))
	for _, promise := range awaited {
		_, _ = promise.Wait() // after a failure, the later build runs whole
	}
	b.runAll(ctx, b.takeShortcuts(ctx, later))

	results := make([]Result, len(jobs))
	for i, promise := range promises {
		results[i].Objects, results[i].Err = promise.Wait()
	}
	return results
}

// claim returns a task only if this call has to deliver the job's result.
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
	if job.Survey.Err != nil {
		promise.Keep(nil, job.Survey.Err)
		return promise, nil
	}
	t := &task{Job: job, key: key, promise: promise, stored: b.Kit.Flux.Stored(ctx, key)}
	if t.stored == nil {
		b.Kit.Log.Debug("built", "unit", job.Name, "why", "no result has its key", "key", key.String())
		t.size = job.Survey.size()
		t.withoutSchema = !b.Kit.NoShortcuts && job.Survey.schemaIsWasted()
	}
	return promise, t
}

func (b *Builder) recall(ctx context.Context, t *task) {
	var objects []manifest.Object
	if manifest.FromJSON(t.stored, &objects) != nil {
		b.runAll(ctx, []*task{t})
		return
	}
	b.Kit.Log.Debug("reused", "unit", t.Name, "why", "the cache has its key", "key", t.key.String())
	t.promise.Keep(objects, nil)
}

// Patch runs objects through kustomize with these patches and images.
func (b *Builder) Patch(ctx context.Context, name manifest.ID, objects []manifest.Object, patches []manifest.Patch, images []manifest.Image) ([]manifest.Object, error) {
	survey := b.surveyObjects(ctx, objects, manifest.Overlay{Patches: patches, Images: images})
	result := b.Build(ctx, []Job{{Name: name, Survey: survey}})[0]
	return result.Objects, result.Err
}

func (b *Builder) surveyObjects(ctx context.Context, objects []manifest.Object, overlay manifest.Overlay) *Survey {
	var stream []byte
	for _, object := range objects {
		stream = append(append(stream, "---\n"...), manifest.Encode(object)...)
	}
	return b.surveyText(ctx, "objects.yaml", stream, overlay)
}

func (b *Builder) surveyText(ctx context.Context, name string, text []byte, overlay manifest.Overlay) *Survey {
	return b.Survey(ctx, source.NewTree(map[string]*source.File{name: source.NewFile(text)}), ".", overlay)
}

func (b *Builder) keep(ctx context.Context, t *task, objects []manifest.Object) {
	b.Kit.Flux.Remember(ctx, t.key, objects)
	t.promise.Keep(objects, nil)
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
