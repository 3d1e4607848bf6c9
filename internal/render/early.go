package render

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/bootstrap"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// This file is a shortcut for an empty cache. While flux builds a root, it walks the cluster as if that came out as its
// files are written, and so starts the children's builds. While those leave a process free, it goes on in the same way.
// The real walk finds such builds by their keys, or never looks at them.

// maxEarly tells a few layers from many apps, whose builds are better left to one batch.
const maxEarly = 10

// early is what such a walk needs.
type early struct {
	finder    bootstrap.Finder
	log       *secret.LogFilter
	processes int
}

// start returns when the builds that it started have ended. Among them are those that read a file for which isChanged holds.
func (e early) start(ctx context.Context, side *source.Side, candidate discover.Root, isChanged func(string) bool) {
	guess := &guessingRunner{next: e.finder.Runner, free: e.processes}
	defer guess.running.Wait()
	e.finder.Runner = guess
	root, err := e.finder.Find(ctx, side, candidate, nil)
	if err != nil {
		return
	}
	guess.root = root.ID
	demand := walk.Demand{Build: func(u *model.Unit) bool { return slices.ContainsFunc(u.Files, isChanged) }}
	_, _ = walk.Walker{Runner: guess, Log: e.log}.Finish(ctx, walk.Start(root), demand) // only the jobs that it starts matter
}

var errNotGuessed = errors.New("this job is left to the real walk")

// guessingRunner makes up the output of builds, starts the real ones, and fails all other jobs.
type guessingRunner struct {
	next job.Runner
	// root is zero until it is found. Until then, every build is the root's.
	root       manifest.ID
	rootBuilds []job.Job
	// needsVersion is true if the build of some child depends on the version of Flux.
	needsVersion bool
	// free counts the processes that its builds leave.
	free    int
	running sync.WaitGroup
}

func (g *guessingRunner) Run(ctx context.Context, jobs []job.Job) []job.Result {
	surveys := g.surveyLocal(ctx, jobs)
	builds := lists.Filter(jobs, g.isChildBuild)
	if g.free -= len(builds); len(builds) > 0 && len(builds) <= maxEarly {
		g.running.Go(func() { g.next.Run(ctx, builds) })
		g.next.Run(ctx, g.rootBuilds) // this waits for the root, since more guesses would take time from it
	}
	results := make([]job.Result, len(jobs))
	for i, j := range jobs {
		results[i] = job.Result{Key: j.Key, Err: errNotGuessed}
		switch spec := j.Spec.(type) {
		case job.Survey:
			if spec.Source.Local {
				results[i], surveys = surveys[0], surveys[1:]
			}
		case job.FluxVersion:
			results[i] = g.version(ctx, j)
		case job.Build:
			if spec.Name == g.root {
				g.rootBuilds = append(g.rootBuilds, j)
			}
			if g.free > 0 {
				results[i].Value, results[i].Err = g.guess(spec)
			}
		}
	}
	return results
}

// surveyLocal leaves out any other source, which could make a request that Flux never would.
func (g *guessingRunner) surveyLocal(ctx context.Context, jobs []job.Job) []job.Result {
	return g.next.Run(ctx, lists.Filter(jobs, func(j job.Job) bool {
		survey, isSurvey := j.Spec.(job.Survey)
		return isSurvey && survey.Source.Local
	}))
}

func (g *guessingRunner) isChildBuild(j job.Job) bool {
	build, isBuild := j.Spec.(job.Build)
	if trace, isTrace := j.Spec.(job.Trace); isTrace {
		build, isBuild = trace.Build, true
	}
	return isBuild && g.root != manifest.ID{} && build.Name != g.root
}

// guess gives up on anything but a merge patch that may change a Kustomization's spec.
func (g *guessingRunner) guess(build job.Build) ([]manifest.Object, error) {
	survey := build.Survey
	if survey.Incomplete || survey.MayRewrite("/kind", "/spec/path", "/spec/sourceRef", "/spec/components") {
		return nil, errNotGuessed
	}
	objects := placedResources(survey)
	for i, object := range objects {
		if object.Kind() != manifest.Kustomization {
			continue
		}
		for _, patch := range survey.Patches() {
			fields, isMerge := patch.Content.(map[string]any)
			switch {
			case patch.Target != nil && !manifest.TargetMatcher(patch.Target)(object):
			case patch.Target == nil || !isMerge || fields["$patch"] != nil:
				return nil, errNotGuessed
			default:
				object = object.With(manifest.Merge(object.Map("spec"), manifest.Object(fields).Map("spec")), "spec")
			}
		}
		g.needsVersion = g.needsVersion || object.Get("spec", "postBuild") != nil || object.Get("spec", "images") != nil
		objects[i] = object.With(cmp.Or(object.ID().Namespace, build.Name.Namespace), "metadata", "namespace")
	}
	return objects, nil
}

// placedResources gives each generated object the namespace that its kustomization file sets, since a unit may read it there.
func placedResources(survey *job.Surveyed) []manifest.Object {
	settings := maps.Collect(survey.Objects(discover.RoleSettings))
	var objects []manifest.Object
	for file, object := range survey.Objects(discover.RoleResource) {
		if namespace := settings[file].Text("namespace"); namespace != "" {
			object = object.With(namespace, "metadata", "namespace")
		}
		objects = append(objects, object)
	}
	return objects
}

// version is made up if it cannot matter, since waiting for it would lose the head start.
func (g *guessingRunner) version(ctx context.Context, j job.Job) job.Result {
	if g.needsVersion {
		return g.next.Run(ctx, []job.Job{j})[0]
	}
	return job.Result{Key: j.Key, Value: semver.New(2, 0, 0, "", "")}
}
