package render

import (
	"context"
	"errors"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/bootstrap"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// This file is a shortcut for an empty cache. While flux builds a root, it walks the cluster as if the root came out
// as its files are written, and so starts the children's builds. The real walk finds those by their keys, or never looks at them.

// maxEarly tells a few layers from many apps, whose builds are better left to one batch.
const maxEarly = 10

func startChildren(ctx context.Context, finder bootstrap.Finder, log *secret.LogFilter, side *source.Side, candidate discover.Root) {
	guess := &guessingRunner{next: finder.Runner}
	finder.Runner = guess
	root, err := finder.Find(ctx, side, candidate, nil)
	if err != nil {
		return
	}
	guess.root = root.ID
	walker := walk.Walker{Runner: guess, Log: log}
	_, _ = walker.Finish(ctx, walk.Start(root), walk.Demand{}) // only the jobs that it starts matter
}

var errNotGuessed = errors.New("this job is left to the real walk")

// guessingRunner makes up the root's output, runs the first builds that follow, and fails all else.
type guessingRunner struct {
	next job.Runner
	// root is zero until it is found. Until then, every build is the root's.
	root manifest.ID
	// needsVersion is true if the build of some child depends on the version of Flux.
	needsVersion bool
	hasStarted   bool
}

func (g *guessingRunner) Run(ctx context.Context, jobs []job.Job) []job.Result {
	results := make([]job.Result, len(jobs))
	var children []job.Job
	for i, j := range jobs {
		results[i] = job.Result{Key: j.Key, Err: errNotGuessed}
		switch spec := j.Spec.(type) {
		case job.Survey:
			if spec.Source.Local { // any other source could make a request that Flux never would
				results[i] = g.next.Run(ctx, jobs[i:i+1])[0]
			}
		case job.FluxVersion:
			results[i] = g.version(ctx, j)
		case job.Trace:
			if !g.isRoot(spec.Build) {
				children = append(children, j)
			}
		case job.Build:
			if g.isRoot(spec) {
				results[i].Value, results[i].Err = g.asWritten(spec.Survey)
			} else {
				children = append(children, j)
			}
		}
	}
	if len(children) > 0 && !g.hasStarted {
		g.hasStarted = true
		g.next.Run(ctx, children)
	}
	return results
}

func (g *guessingRunner) isRoot(build job.Build) bool {
	return g.root == manifest.ID{} || build.Name == g.root
}

func (g *guessingRunner) asWritten(survey *job.Surveyed) ([]manifest.Object, error) {
	objects := survey.Resources()
	children := lists.Filter(objects, func(object manifest.Object) bool { return object.Kind() == manifest.Kustomization })
	isRewritten := len(survey.Patches())+len(survey.Rewrites) > 0
	if isRewritten || survey.Incomplete || len(children) > maxEarly {
		return nil, errNotGuessed
	}
	g.needsVersion = slices.ContainsFunc(children, func(child manifest.Object) bool {
		return child.Get("spec", "postBuild") != nil || child.Get("spec", "images") != nil
	})
	return objects, nil
}

// version is made up if it cannot matter, since waiting for it would lose the head start.
func (g *guessingRunner) version(ctx context.Context, j job.Job) job.Result {
	if g.needsVersion {
		return g.next.Run(ctx, []job.Job{j})[0]
	}
	return job.Result{Key: j.Key, Value: semver.New(2, 0, 0, "", "")}
}
