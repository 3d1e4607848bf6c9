package run

import (
	"context"
	"fmt"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/helm"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/resourceset"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// plain does each job as it is.
func (r *Runner) plain(ctx context.Context, tasks []task) {
	tools.Each(r.Kit, tasks, func(_ int, t task) {
		if trace, isTrace := t.Spec.(job.Trace); isTrace {
			t = tracedByKustomize(t, trace)
		}
		t.done(r.do(ctx, t.Spec))
	})
}

func (r *Runner) do(ctx context.Context, spec job.Spec) (any, error) {
	switch spec := spec.(type) {
	case job.Survey:
		return r.survey(ctx, spec)
	case job.Build:
		return kustomize.Build(ctx, r.Kit, spec)
	case kustomize.Batch:
		return spec.Run(ctx, r.Kit)
	case job.FluxVersion:
		return r.Kit.Flux.SemVer(ctx)
	case job.ListArtifacts:
		return r.listArtifacts(ctx, spec)
	case job.Chart:
		chart, err := r.chart(ctx, spec)
		return r.helm.Facts(chart), err
	case job.Render:
		return r.render(ctx, spec)
	case helm.Template:
		return r.helm.Template(ctx, spec)
	case job.Expand:
		return resourceset.Expand(spec.Set, spec.Providers)
	case job.FluxV1:
		return fluxv1.Render(ctx, r.Kit, r, spec)
	}
	panic(fmt.Sprintf("no runner does a %T", spec))
}

func (r *Runner) survey(ctx context.Context, spec job.Survey) (*job.Surveyed, error) {
	tree, err := r.open(ctx, spec.Source)
	if err != nil {
		return nil, err
	}
	return kustomize.Survey(ctx, r.Index, r.Fetcher, tree, spec.Dir, spec.Overlay), nil
}

func (r *Runner) render(ctx context.Context, spec job.Render) (job.Rendered, error) {
	chart, err := r.chart(ctx, spec.Chart)
	if err != nil {
		return job.Rendered{}, err
	}
	return r.helm.Render(ctx, spec, chart)
}

// tracedByKustomize turns a trace into a build in which kustomize names the files.
func tracedByKustomize(t task, trace job.Trace) task {
	build := trace.Build.WithoutVariables()
	build.NameFiles = true
	return traced(t, build, func(object manifest.Object) string { return kustomize.FileOf(object, build.Survey.Dir) })
}

// traced returns the task of a build whose result, with the file of each object, is that of a trace.
func traced(trace task, build job.Build, fileOf func(manifest.Object) string) task {
	return task{job.New(build), func(value any, err error) {
		objects, _ := value.([]manifest.Object)
		files := make([]string, len(objects))
		for i, object := range objects {
			files[i] = fileOf(object)
		}
		trace.done(job.Traced{Objects: objects, Files: files}, err)
	}}
}
