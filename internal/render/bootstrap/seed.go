package bootstrap

import (
	"context"
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// This file makes the seed: the objects that bootstrap applies, before any controller runs.

// addToSeed builds a directory as bootstrap would, and returns the files that it read.
// A failure is left for the root's own build to report.
func (s *search) addToSeed(ctx context.Context, dir string) []string {
	runner := s.finder.Runner
	survey, err := job.Do[*job.Surveyed](ctx, runner, job.Survey{Source: job.Repository(s.Side.Tree), Dir: dir})
	if err != nil {
		return nil
	}
	id := manifest.ID{Kind: manifest.Kustomization, Namespace: manifest.FluxSystem, Name: manifest.FluxSystem}
	// The version is needed next, and asking for it takes as long as a build.
	results := runner.Run(ctx, []job.Job{job.New(job.Build{Name: id, Survey: survey}), job.New(job.FluxVersion{})})
	objects, err := job.Unpack[[]manifest.Object](results[0])
	for _, object := range objects {
		s.seed[object.ID()] = object
	}
	if err != nil {
		// The root's own settings may be what the build lacks, so look for it in the files.
		for _, object := range survey.Objects(discover.RoleResource) {
			if id := object.ID(); id.Group == manifest.SourceGroup || id.Group == manifest.KustomizeGroup {
				s.seed[id] = object
			}
		}
	}
	return survey.Files
}

// seedIDs lists the objects of one kind, in order.
func (s *search) seedIDs(group, kind string) []manifest.ID {
	ids := slices.SortedFunc(maps.Keys(s.seed), manifest.ID.Compare)
	return lists.Filter(ids, func(id manifest.ID) bool { return id.Is(group, kind) })
}

// seedView is a cluster that has only the seed.
type seedView map[manifest.ID]manifest.Object

func (v seedView) Get(input reconcile.Input) reconcile.Answer {
	if object := v[input.ID]; object != nil {
		return reconcile.Answer{Objects: []reconcile.Supplied{{Object: object}}}
	}
	return reconcile.Answer{}
}

func (seedView) Result(cache.Key) (job.Result, bool) { return job.Result{}, false }
