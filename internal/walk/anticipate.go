package walk

import (
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/kustomization"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// anticipate starts the builds that the root will lead to if it turns out as its files are written. It only
// warms the builder: the walk finds such a result by its key, or else never looks at it.
func (c *Cluster) anticipate(ctx context.Context, survey *model.Survey) {
	if len(survey.Patches())+len(survey.Rewrites) > 0 || survey.Incomplete {
		return
	}
	guess := c.walker.newCluster(c.side, discover.Root{Dir: c.dir}, nil)
	var written []model.Object
	for _, object := range survey.Resources() {
		guess.seed[object.ID()] = object
		written = append(written, model.Object{Object: object})
	}
	root := guess.findRoot()
	if root == nil {
		root = newRoot(manifest.ID{Namespace: manifest.FluxSystem, Name: manifest.FluxSystem}, guess.guessSource(), c.dir)
	}
	guess.root = newUnit(root, nil)
	guess.root.Outcome = model.Outcome{State: model.Rendered, Objects: written}
	guess.self, _ = root.SourceRef()
	if guess.adopt() != nil {
		return
	}
	// One with a source of its own could make a request that Flux never would.
	children := guess.where(func(u *unit) bool {
		from, _ := u.Manifest.SourceRef()
		return u.parent != nil && u.Is(manifest.Kustomization) && from == guess.self
	})
	if len(children) > maxAnticipated {
		return
	}
	// Waiting for the version would lose the head start, and few specs depend on it.
	dependsOnVersion := func(u *unit) bool {
		return u.Manifest.Get("spec", "postBuild") != nil || u.Manifest.Get("spec", "images") != nil
	}
	if slices.ContainsFunc(children, dependsOnVersion) && guess.readFlux(ctx, nil) != nil {
		return
	}
	guess.planAll(ctx, children)
	children = slices.DeleteFunc(children, func(u *unit) bool { return u.plan.prepare == nil || !u.hasAllAnswers() })
	guess.prepareAll(ctx, children)
	var jobs []kustomization.Job
	for _, u := range children {
		if u.job != nil && u.MayEmit() {
			jobs = append(jobs, *u.job)
		}
	}
	c.walker.kustomize.Build(ctx, jobs)
}

// maxAnticipated tells the few layers of a cluster from its many apps.
const maxAnticipated = 10
