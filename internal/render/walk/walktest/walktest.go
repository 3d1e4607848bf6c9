// Package walktest walks clusters in memory, with no process and no network.
package walktest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/bootstrap"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/run"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// Runner stands in for flux and helm, and leaves the other jobs to the plain runner, which is offline.
//
// A build gives its objects as they are written, with variables but no patches. A render gives the
// objects that its values list under "emit", and a ConfigMap with the rest of them and its mode.
type Runner struct {
	plain *run.Runner

	mu   sync.Mutex
	jobs []job.Job
}

// NewRunner returns one that has done nothing yet.
func NewRunner() *Runner {
	kit := tools.NewKit(tools.Options{Runner: runner.New(runner.Options{Concurrency: 1}), Log: slog.New(slog.DiscardHandler)})
	return &Runner{plain: run.New(run.Config{Kit: kit, Fetcher: &fetch.Client{Kit: kit, Offline: true}, Index: &discover.Index{}})}
}

// Jobs lists those that it was given.
func (r *Runner) Jobs() []job.Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.jobs)
}

// Run implements job.Runner.
func (r *Runner) Run(ctx context.Context, jobs []job.Job) []job.Result {
	r.mu.Lock()
	r.jobs = append(r.jobs, jobs...)
	r.mu.Unlock()
	results := make([]job.Result, len(jobs))
	for i, j := range jobs {
		results[i].Key = j.Key
		results[i].Value, results[i].Err = r.do(ctx, j.Spec)
	}
	return results
}

func (r *Runner) do(ctx context.Context, spec job.Spec) (any, error) {
	switch spec := spec.(type) {
	case job.FluxVersion:
		return semver.New(2, 8, 8, "", ""), nil
	case job.Build:
		return build(spec)
	case job.Trace:
		objects, err := build(spec.Build.WithoutVariables())
		return job.Traced{Objects: objects}, err
	case job.Render:
		return r.render(ctx, spec)
	}
	return job.Do[any](ctx, r.plain, spec)
}

func build(spec job.Build) ([]manifest.Object, error) {
	if spec.Survey.Err != nil {
		return nil, spec.Survey.Err
	}
	var objects []manifest.Object
	seen := model.IDs{}
	for _, object := range spec.Survey.Resources() {
		object = object.MapLeaves(func(_ []string, leaf any) any {
			if text, isText := leaf.(string); isText && len(spec.Variables) > 0 {
				return substitute.Expand(text, spec.Variables)
			}
			return leaf
		})
		if seen[object.ID()] {
			return nil, errors.New("id matched 2 resources")
		}
		seen[object.ID()] = true
		objects = append(objects, object)
	}
	return objects, nil
}

func (r *Runner) render(ctx context.Context, spec job.Render) (job.Rendered, error) {
	chart, err := job.Do[job.ChartFacts](ctx, r.plain, spec.Chart)
	if err != nil {
		return job.Rendered{}, err
	}
	values := manifest.Object(spec.Values.Map)
	var rendered job.Rendered
	if text := values.Text("fail"); text != "" {
		return rendered, errors.New(text)
	}
	data := values.With(nil, "emit").With(chart.Version, "chart")
	if spec.Mode != (job.Mode{}) {
		data = data.With(fmt.Sprintf("%+v", spec.Mode), "mode")
	}
	if len(spec.APIVersions) > 0 {
		data = data.With(strings.Join(spec.APIVersions, " "), "apis")
	}
	own := modeltest.Objects("@cm " + spec.ID.Path())[0].With(map[string]any(data), "data")
	rendered.Objects = append(modeltest.Objects(strings.Join(values.Texts("emit"), "\n")), model.Object{Object: own})
	return rendered, nil
}

// Side has the files of modeltest.Files, and a chart in charts/echo.
func Side(texts ...string) *source.Side {
	const chart = "-- charts/echo/Chart.yaml --\n{name: echo, version: 1.0.0}"
	tree := source.NewTree(nil)
	for name, text := range modeltest.Files(append([]string{chart}, texts...)...) {
		tree.Add(name, source.LazyFile(name, false, func() ([]byte, error) { return []byte(text), nil }))
	}
	return &source.Side{Tree: tree, Path: "."}
}

// Root is that of the cluster in clusters/prod.
func (r *Runner) Root(t *testing.T, side *source.Side) walk.Root {
	t.Helper()
	root, err := bootstrap.Finder{Runner: r, Index: r.plain.Index}.Find(t.Context(), side, discover.Root{Dir: "clusters/prod", Declared: true}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// Finish takes a state on until a demand is met.
func (r *Runner) Finish(t *testing.T, state walk.State, demand walk.Demand) walk.State {
	t.Helper()
	state, err := walk.Walker{Runner: r}.Finish(t.Context(), state, demand)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

// Everything demands every unit.
func Everything() walk.Demand {
	all := func(*model.Unit) bool { return true }
	return walk.Demand{Build: all, Plan: all, Render: all}
}

// Describe gives all that a unit came to, as text to compare or to match.
func Describe(u *model.Unit) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", u.State, u.Why())
	for _, note := range u.Notes {
		fmt.Fprintf(&text, "note: %s\n", note)
	}
	fmt.Fprintf(&text, "marks: %+v\nreferences: %v\nmapped: %v\nfiles: %v\n", u.Marks, u.References, u.Mapped, u.Files)
	for _, object := range u.Objects {
		fmt.Fprintf(&text, "%s from %q: %v\n", object.ID(), object.Origin.File, object.Object)
	}
	return text.String()
}
