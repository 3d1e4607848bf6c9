package kustomization

import (
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/fetch"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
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
}

// Build returns a result for each job, starting as few processes as it can.
func (b *Builder) Build(ctx context.Context, jobs []Job) []Result {
	promises := make([]*cache.Promise[[]manifest.Object], len(jobs))
	tasks := make([]*task, len(jobs))
	tools.Each(b.Kit, jobs, func(i int, job Job) { promises[i], tasks[i] = b.claim(ctx, job) })
	tasks = slices.DeleteFunc(tasks, func(t *task) bool { return t == nil })
	b.runAll(ctx, b.takeShortcuts(ctx, tasks))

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
	var stored []manifest.Object
	switch {
	case job.Survey.Err != nil:
		promise.Keep(nil, job.Survey.Err)
	case b.Kit.Flux.Recall(ctx, key, &stored):
		b.Kit.Log.Debug("reused", "unit", job.Name, "why", "the cache has its key", "key", key.String())
		promise.Keep(stored, nil)
	default:
		b.Kit.Log.Debug("built", "unit", job.Name, "why", "no result has its key", "key", key.String())
		job.withoutSchema = !b.Kit.NoShortcuts && job.Survey.schemaIsWasted()
		return promise, &task{job, key, promise}
	}
	return promise, nil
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
