package render

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/kustomization"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// The walk goes in rounds. Each unit is planned against what is known so far,
// and planned again if one of its answers changes. Units whose references are
// all found are built first. When only those with open references are left,
// they are all built, and judged again if a supplier turns up after all.

const (
	maxRevisions = 8 // outcomes of one unit, after which its references count as circular
	maxRounds    = 2000
)

// plan is a unit's private state during the walk.
type plan struct {
	planned   bool
	questions []question
	// prepare reads the unit's source, which may mean fetching it. It is nil once that is done.
	prepare func(context.Context) (*kustomization.Job, error)
	foreign bool
	// inputs is the hash of all but the files.
	inputs    cache.Key
	revisions int
	common    manifest.CommonMetadata
	release   *releasePlan
}

func (u *Unit) hasOpenQuestions() bool {
	return slices.ContainsFunc(u.questions, func(q question) bool { return q.answer == nil })
}

// Build renders the wanted Kustomizations, and every unit that may lead to more
// units or that another could need. With none wanted, it is the walk alone.
func (c *Cluster) Build(ctx context.Context, wanted func(*Unit) bool) error {
	for round := 0; ctx.Err() == nil; round++ {
		c.adopt()
		if c.overflow != nil {
			return c.overflow
		}
		if round > maxRounds {
			return fmt.Errorf("%s: %w: the references between its units do not settle", c.Dir, manifest.ErrLimit)
		}
		if !c.replan(ctx) && !c.advance(ctx, wanted, false) && !c.advance(ctx, wanted, true) {
			return nil
		}
	}
	return context.Cause(ctx)
}

// replan plans each unit that is new or whose answers changed, and reports whether there was one.
func (c *Cluster) replan(ctx context.Context) (changed bool) {
	for _, u := range c.ordered {
		if u.Is(manifest.HelmRelease) || !u.parentIsSettled() || u.planned && !c.outdated(u) {
			continue
		}
		if u.revisions >= maxRevisions {
			u.note("its references lead back to its own output and never settle, so this is one of several outcomes")
			continue
		}
		changed = true
		u.planned, u.questions, u.prepare, u.Guessed, u.Missing = true, nil, nil, false, nil
		if err := c.planUnit(ctx, u); err != nil {
			u.Job, u.Files = nil, nil
			c.conclude(u, cache.KeyOf("unplanned", u.Manifest["spec"], u.inputs), nil, err)
		}
	}
	return changed
}

func (u *Unit) parentIsSettled() bool {
	return u.Parent == nil || u.Parent.State == Rendered && u.Parent.prepare == nil
}

func (c *Cluster) planUnit(ctx context.Context, u *Unit) error {
	if err := checkDepth(u); err != nil {
		return err
	}
	switch u.ID.Kind {
	case manifest.ResourceSet:
		return asker{c, u}.expandResourceSet()
	case FluxV1:
		c.renderFluxV1(ctx, u)
		return nil
	}
	return asker{c, u}.planKustomization(ctx)
}

// conclude records an outcome.
func (c *Cluster) conclude(u *Unit, key cache.Key, objects []manifest.Object, err error) {
	u.revisions++
	u.Key, u.State, u.Err, u.Objects = key, Rendered, nil, objects
	if err != nil {
		c.stop(u, err)
		c.renderer.Kit.Log.Debug(u.State.String(), "unit", u.ID, "why", u.Err)
	}
}

// advance prepares or builds the units that are due, and reports whether there were any.
func (c *Cluster) advance(ctx context.Context, wanted func(*Unit) bool, despiteOpenQuestions bool) bool {
	var unprepared, due []*Unit
	asked := c.askedFor()
	for _, u := range c.ordered {
		ready := despiteOpenQuestions || !u.hasOpenQuestions()
		switch {
		case !u.Is(manifest.Kustomization) || !u.parentIsSettled():
		case u.prepare != nil:
			if ready || !u.foreign { // a fetch may be waiting for its credentials
				unprepared = append(unprepared, u)
			}
		case u.State == Pending && u.Job != nil && ready:
			if u.MayEmit() || u.Survey().Incomplete() || wanted != nil && wanted(u) || slices.ContainsFunc(asked, u.Survey().CouldSupply) {
				due = append(due, u)
			}
		}
	}
	if len(unprepared) > 0 {
		c.prepareAll(ctx, unprepared)
	} else {
		c.buildAll(ctx, due)
	}
	return len(unprepared)+len(due) > 0
}

// askedFor lists what Kustomizations and ResourceSets refer to. The root's source never waits.
func (c *Cluster) askedFor() []manifest.ID {
	var ids []manifest.ID
	seen := map[manifest.ID]bool{c.self: true}
	for _, u := range c.ordered {
		for _, q := range u.questions {
			if !u.Is(manifest.HelmRelease) && !seen[q.id] {
				ids, seen[q.id] = append(ids, q.id), true
			}
		}
	}
	return ids
}

func (c *Cluster) prepareAll(ctx context.Context, units []*Unit) {
	jobs, errs := make([]*kustomization.Job, len(units)), make([]error, len(units))
	tools.Each(c.renderer.Kit, units, func(i int, u *Unit) { jobs[i], errs[i] = u.prepare(ctx) })
	for i, u := range units {
		u.prepare, u.Job, u.Files = nil, jobs[i], nil
		if errs[i] != nil {
			c.conclude(u, u.inputs, nil, errs[i])
			continue
		}
		u.Files = u.Survey().Origins()
		for name, value := range u.Job.Variables {
			if value == manifest.StandIn(name) {
				c.standIns[value] = true
			}
		}
		if key := cache.KeyOf("unit", u.Job.Key(), u.common, u.Destination(), u.Manifest.Get("spec", "decryption") != nil); key != u.Key || u.State == Skipped {
			u.Key, u.State, u.Err = key, Pending, nil // the old output stands until there is a new one
		} else if u.State == Rendered {
			noteOutput(u)
		}
	}
}

func (c *Cluster) buildAll(ctx context.Context, units []*Unit) {
	jobs := make([]kustomization.Job, len(units))
	for i, u := range units {
		jobs[i] = *u.Job
	}
	for i, result := range c.renderer.build(ctx, jobs...) {
		u := units[i]
		objects := make([]manifest.Object, len(result.Objects))
		for j, object := range result.Objects {
			if object.Kind() != manifest.CRD {
				object = object.With(nil, "status")
			}
			objects[j] = u.common.Apply(object.OwnedBy(manifest.KustomizeGroup, u.ID))
		}
		if c.conclude(u, u.Key, objects, result.Err); u.State == Rendered {
			noteOutput(u)
		}
	}
}

// BuildSuppliers renders every Kustomization that could hold one of these objects.
func (c *Cluster) BuildSuppliers(ctx context.Context, ids []manifest.ID) error {
	return c.Build(ctx, func(u *Unit) bool { return slices.ContainsFunc(ids, u.Survey().CouldSupply) })
}
