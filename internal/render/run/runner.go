// Package run does jobs, for all clusters and sides. The plain runner gives each job its own fetch or process.
// Each shortcut wraps a plainer runner, in a file of its own, and must give the same results.
package run

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/helmrepo"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/oci"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/helm"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Config is what a Runner works with.
type Config struct {
	Kit     *tools.Kit
	Fetcher *fetch.Client
	// Index remembers the files that have been parsed.
	Index          *discover.Index
	Helm           helm.Settings
	RegistryConfig string
}

// Runner implements job.Runner.
type Runner struct {
	Config
	first Stage

	registries *oci.Client
	charts     *helmrepo.Client
	helm       *helm.Renderer
	trees      cache.Memo[cache.Key, opened]
	loaded     cache.Memo[cache.Key, *helm.Chart]
	// objects are those of stored builds, by the hash of their JSON.
	objects cache.Memo[cache.Key, manifest.Object]
	// results are those that Once has handed out, or is about to.
	results cache.Memo[cache.Key, kept]

	batchDelay        atomic.Int64
	started, finished atomic.Int64
}

// task is a job, and where its result goes as soon as it is there.
type task struct {
	job.Job
	done func(value any, err error)
}

// Stage calls done once for each task, and returns when it has.
type Stage func(ctx context.Context, tasks []task)

// Shortcut makes a stage that saves work for the next. It may run other jobs through the whole of the Runner.
type Shortcut func(r *Runner, next Stage) Stage

// Shortcuts lists them all, in the order in which a job meets them.
func Shortcuts() []Shortcut {
	return []Shortcut{OriginsByName, Once, Stored, ValidatedTogether, SchemasApart, SubstitutionAlone, EmptySchema, Batched}
}

// New returns the plain runner, inside these shortcuts.
func New(config Config, shortcuts ...Shortcut) *Runner {
	r := &Runner{Config: config}
	r.registries = &oci.Client{Client: config.Fetcher, RegistryConfig: config.RegistryConfig}
	r.charts = &helmrepo.Client{Client: config.Fetcher, Registries: r.registries}
	r.helm = &helm.Renderer{Kit: config.Kit, Runner: r, Settings: config.Helm, Fetcher: config.Fetcher}
	r.first = r.plain
	for _, shortcut := range slices.Backward(shortcuts) {
		r.first = shortcut(r, r.first)
	}
	return r
}

// Run implements job.Runner.
func (r *Runner) Run(ctx context.Context, jobs []job.Job) []job.Result {
	results := make([]job.Result, len(jobs))
	tasks := make([]task, 0, len(jobs))
	for i, j := range jobs {
		finish := r.count(j.Spec)
		done := func(value any, err error) {
			results[i] = job.Result{Key: j.Key, Value: value, Err: blamed(err)}
			finish()
		}
		if err := surveyFault(j.Spec); err != nil {
			done(nil, err)
		} else {
			tasks = append(tasks, task{j, done})
		}
	}
	r.first(ctx, tasks)
	return results
}

// surveyFault says why a build cannot run. Its key does not cover that, so no shortcut may see it.
func surveyFault(spec job.Spec) error {
	switch spec := spec.(type) {
	case job.Build:
		return spec.Survey.Err
	case job.Trace:
		return spec.Build.Survey.Err
	}
	return nil
}

// LookUpImages asks with the logins that sources are fetched with.
func (r *Runner) LookUpImages(ctx context.Context, questions []model.ImageQuestion) []model.ImageFacts {
	return r.registries.LookUp(ctx, questions)
}

// Progress counts builds and renders.
func (r *Runner) Progress() (finished, started int64) { return r.finished.Load(), r.started.Load() }

func (r *Runner) count(spec job.Spec) (finish func()) {
	switch spec.(type) {
	case job.Build, job.Render:
		r.started.Add(1)
		return func() { r.finished.Add(1) }
	}
	return func() {}
}

// forBuilds gives the builds to one stage, and all other tasks to another at the same time.
func forBuilds(builds, others Stage) Stage {
	return func(ctx context.Context, tasks []task) {
		isBuild := func(t task) bool {
			_, is := t.Spec.(job.Build)
			return is
		}
		sideBySide(ctx, builds, lists.Filter(tasks, isBuild), others, lists.Without(tasks, isBuild))
	}
}

// sideBySide runs two stages at once, each on its own tasks.
func sideBySide(ctx context.Context, first Stage, ofFirst []task, second Stage, ofSecond []task) {
	switch {
	case len(ofFirst) > 0 && len(ofSecond) > 0:
		parallel.Both(func() { first(ctx, ofFirst) }, func() { second(ctx, ofSecond) })
	case len(ofFirst) > 0:
		first(ctx, ofFirst)
	case len(ofSecond) > 0:
		second(ctx, ofSecond)
	}
}

// build is for a task that is known to be one.
func (t task) build() job.Build {
	build, _ := t.Spec.(job.Build)
	return build
}
