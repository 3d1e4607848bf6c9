package run

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// parts make a build's output from that of smaller builds, which are quicker or which other builds share.
type parts struct {
	why    string
	builds []job.Build
	// assemble is false on any doubt. The whole is then built, and reports its own faults.
	assemble func(outputs [][]manifest.Object) (objects []manifest.Object, ok bool)
}

// inParts is a stage for builds. Those for which split returns nil go whole.
func (r *Runner) inParts(next Stage, split func(context.Context, job.Build) *parts) Stage {
	return func(ctx context.Context, tasks []task) {
		var whole, divided []task
		var all []*parts
		for _, t := range tasks {
			if found := split(ctx, t.build()); found == nil {
				whole = append(whole, t)
			} else {
				divided = append(divided, t)
				all = append(all, found)
			}
		}
		assemble := func(ctx context.Context, tasks []task) { next(ctx, r.assemble(ctx, tasks, all)) }
		sideBySide(ctx, next, whole, assemble, divided)
	}
}

// assemble builds the parts of each task, and returns the tasks that have to be built whole after all.
func (r *Runner) assemble(ctx context.Context, tasks []task, all []*parts) (left []task) {
	var jobs []job.Job
	for _, p := range all {
		for _, build := range p.builds {
			jobs = append(jobs, job.New(build))
		}
	}
	results := r.Run(ctx, jobs)
	for i, t := range tasks {
		count := len(all[i].builds)
		if objects, ok := all[i].outputOf(results[:count]); ok {
			r.Kit.Log.Debug("assembled", "unit", t.build().Name, "why", all[i].why)
			t.done(objects, nil)
		} else {
			left = append(left, t)
		}
		results = results[count:]
	}
	return left
}

func (p *parts) outputOf(results []job.Result) (objects []manifest.Object, ok bool) {
	var outputs [][]manifest.Object
	for _, result := range results {
		output, err := job.Unpack[[]manifest.Object](result)
		if err != nil {
			return nil, false
		}
		outputs = append(outputs, output)
	}
	return p.assemble(outputs)
}

// surveyText is the survey of a directory that has one file.
func (r *Runner) surveyText(ctx context.Context, text job.Text, overlay manifest.Overlay) *job.Surveyed {
	tree := source.NewTree(map[string]*source.File{text.Name: source.NewFile(text.Content)})
	return kustomize.Survey(ctx, r.Index, r.Fetcher, tree, ".", overlay)
}
