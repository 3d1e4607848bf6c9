package walk

import (
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// This file starts builds before the walk asks for them. That only warms the
// builder: the walk finds such a result by its key, or else never looks at it.

// maxAnticipated tells a few layers or edits from many, whose builds are better left to one batch.
const maxAnticipated = 10

// workBeside keeps another process busy while a root is built. Asking for flux's version takes as long as a build.
func (c *Cluster) workBeside(ctx context.Context, root *model.Survey) {
	if c.isAlone && root.Dir == c.dir && c.walker.kit.StartsCold() {
		c.walker.buildUnits(ctx, c.childrenAsWritten(ctx, root))
	}
	_, _ = c.walker.kit.Flux.Version(ctx) // whoever needs the answer gets any error
}

// childrenAsWritten returns the builds that the root will lead to if it turns out as its files are written.
func (c *Cluster) childrenAsWritten(ctx context.Context, survey *model.Survey) []kustomize.Job {
	if len(survey.Patches())+len(survey.Rewrites) > 0 || survey.Incomplete {
		return nil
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
		return nil
	}
	// One with a source of its own could make a request that Flux never would.
	children := guess.where(func(u *unit) bool {
		from, _ := u.Manifest.SourceRef()
		return u.parent != nil && u.Is(manifest.Kustomization) && from == guess.self
	})
	if len(children) > maxAnticipated {
		return nil
	}
	// Waiting for the version would lose the head start, and few specs depend on it.
	dependsOnVersion := func(u *unit) bool {
		return u.Manifest.Get("spec", "postBuild") != nil || u.Manifest.Get("spec", "images") != nil
	}
	if slices.ContainsFunc(children, dependsOnVersion) && guess.readFlux(ctx, nil) != nil {
		return nil
	}
	return guess.jobsOf(ctx, children, (*unit).MayEmit)
}

// editsBetween lists the YAML files that differ, if they are few.
func (w *Walker) editsBetween(before, after *source.Tree) []string {
	if w.kit.NoShortcuts {
		return nil
	}
	names := slices.DeleteFunc(after.Names(), func(name string) bool { return !paths.IsYAMLFile(name) })
	// The search for roots reads them all anyway.
	differs, _ := tools.Map(w.kit, names, func(name string) (bool, error) { return before.Sum(name) != after.Sum(name), nil })
	var edits []string
	for i, name := range names {
		if differs[i] {
			edits = append(edits, name)
		}
	}
	if len(edits) > maxAnticipated {
		return nil
	}
	return edits
}

// startEdited starts those of the units that read an edited file of their own directory, so that flux runs while the others get their keys.
func (c *Cluster) startEdited(ctx context.Context, units []*unit) {
	var copies []*unit
	for _, u := range units {
		liesBelow := func(name string) bool { return paths.Within(name, u.Manifest.Path()) }
		if u.parent != nil && u.Is(manifest.Kustomization) && slices.ContainsFunc(c.edits, liesBelow) {
			copies = append(copies, newUnit(u.Manifest, u.parent))
		}
	}
	if len(copies) > maxAnticipated || len(copies) == len(units) {
		return
	}
	readsEdit := func(u *unit) bool {
		return slices.ContainsFunc(c.edits, func(name string) bool { return slices.Contains(u.Files, name) })
	}
	if jobs := c.jobsOf(ctx, copies, readsEdit); len(jobs) > 0 {
		go c.walker.buildUnits(ctx, jobs)
	}
}

// jobsOf plans units that are no part of the walk, and returns the jobs of the wanted ones that wait for nothing.
func (c *Cluster) jobsOf(ctx context.Context, units []*unit, wanted func(*unit) bool) []kustomize.Job {
	c.planAll(ctx, units)
	units = slices.DeleteFunc(units, func(u *unit) bool { return u.plan.prepare == nil || u.plan.foreign || !u.hasAllAnswers() })
	c.prepareAll(ctx, units)
	var jobs []kustomize.Job
	for _, u := range units {
		if u.job != nil && wanted(u) {
			jobs = append(jobs, *u.job)
		}
	}
	return jobs
}
