package walk

import (
	"context"
	"fmt"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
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

// build renders the wanted Kustomizations, and every unit that may lead to more units or that another could need.
func (c *Cluster) build(ctx context.Context, wanted func(*model.Unit) bool) error {
	for range maxRounds {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := c.adopt(); err != nil {
			return err
		}
		if stale := c.stalePlans(); len(stale) > 0 {
			c.startEdited(ctx, stale)
			c.planAll(ctx, stale)
			continue
		}
		next := c.nextWork(wanted, (*unit).hasAllAnswers)
		if next.isEmpty() {
			next = c.nextWork(wanted, func(*unit) bool { return true })
		}
		switch {
		case len(next.unprepared) > 0:
			c.prepareAll(ctx, next.unprepared)
		case len(next.due) > 0:
			c.buildAll(ctx, next.due)
		default:
			return nil
		}
	}
	return fmt.Errorf("%s: %w: the references between its units do not settle", c.dir, manifest.ErrLimit)
}

// buildSuppliers renders every Kustomization that could hold one of these objects.
func (c *Cluster) buildSuppliers(ctx context.Context, ids []manifest.ID) error {
	sought := model.Seek(ids)
	return c.build(ctx, func(u *model.Unit) bool { return u.Survey.CouldSupplyAny(sought) })
}

// stalePlans lists the units that are new, or whose answers changed.
func (c *Cluster) stalePlans() []*unit {
	var stale []*unit
	for _, u := range c.ordered {
		switch {
		case u.IsRelease() || !u.parentIsSettled() || c.planHolds(u):
		case u.revisions >= maxRevisions:
			u.note(model.Note{Kind: model.Unsettled})
		default:
			stale = append(stale, u)
		}
	}
	return stale
}

func (c *Cluster) planAll(ctx context.Context, units []*unit) {
	for _, u := range units {
		if !u.parentIsSettled() { // its parent was planned again just now
			continue
		}
		u.startPlan()
		if err := c.planUnit(ctx, u); err != nil {
			u.setJob(nil)
			u.Key = cache.KeyOf("unplanned", u.Manifest["spec"], u.plan.inputs)
			c.conclude(u, nil, err)
		}
	}
}

func (c *Cluster) planUnit(ctx context.Context, u *unit) error {
	if err := checkDepth(u); err != nil {
		return err
	}
	switch u.ID.Kind {
	case manifest.ResourceSet:
		return asker{c, u}.expandResourceSet(ctx)
	case model.FluxV1:
		c.renderFluxV1(ctx, u)
		return nil
	}
	return asker{c, u}.planKustomization(ctx)
}

// work is the Kustomizations that can take their next step.
type work struct{ unprepared, due []*unit }

func (w work) isEmpty() bool { return len(w.unprepared)+len(w.due) == 0 }

func (c *Cluster) nextWork(wanted func(*model.Unit) bool, ready func(*unit) bool) work {
	var next work
	asked := model.Seek(c.askedFor(c.where(func(u *unit) bool { return !u.IsRelease() })))
	for _, u := range c.ordered {
		switch {
		case !u.Is(manifest.Kustomization) || !u.parentIsSettled():
		case u.plan.prepare != nil:
			if ready(u) || !u.plan.foreign { // a fetch may be waiting for its credentials
				next.unprepared = append(next.unprepared, u)
			}
		case u.State == model.Pending && u.job != nil && ready(u):
			mayLeadOn := u.MayEmit() || u.Survey.Incomplete || u.Survey.MayAlterCRDs()
			if mayLeadOn || wanted(&u.Unit) || u.Survey.CouldSupplyAny(asked) {
				next.due = append(next.due, u)
			}
		}
	}
	return next
}

// askedFor lists what these units refer to. The root's source never waits.
func (c *Cluster) askedFor(units []*unit) []manifest.ID {
	var ids []manifest.ID
	seen := model.IDs{c.self: true}
	for _, u := range units {
		for _, l := range u.plan.lookups {
			if !seen[l.id] {
				seen[l.id] = true
				ids = append(ids, l.id)
			}
		}
	}
	return ids
}

func (c *Cluster) prepareAll(ctx context.Context, units []*unit) {
	tools.Each(c.walker.kit, units, func(_ int, u *unit) {
		job, err := u.plan.prepare(ctx)
		u.plan.prepare = nil
		u.setJob(job)
		if err != nil {
			u.Key = u.plan.inputs
			c.conclude(u, nil, err)
			return
		}
		decrypts := u.Manifest.Get("spec", "decryption") != nil
		key := cache.KeyOf("unit", job.Key(), u.plan.common, u.Destination(), decrypts, u.Sealed, u.Mapped)
		if key != u.Key || u.State == model.Skipped {
			u.Key = key
			u.Outcome = model.Outcome{Objects: u.Objects} // the old output stands until there is a new one
		} else if u.State == model.Rendered {
			noteOutput(u)
			c.followCopies(u)
		}
	})
}

func (c *Cluster) buildAll(ctx context.Context, units []*unit) {
	var jobs []kustomize.Job
	for _, u := range units {
		jobs = append(jobs, *u.job)
	}
	results, traces := c.walker.buildUnits(ctx, jobs)
	tools.Each(c.walker.kit, units, func(i int, u *unit) {
		c.conclude(u, u.applied(results[i].Objects, traces[i].Files), c.explainLastResort(u, explainCollision(u, results[i].Err)))
		u.Written = traces[i].Written
		if u.State == model.Rendered {
			noteOutput(u)
			c.followCopies(u)
		}
	})
}

// applied does to a build's output what kustomize-controller does before it applies it.
func (u *unit) applied(built []manifest.Object, files []string) []model.Object {
	objects := u.job.WithOrigins(built, files)
	for i, object := range built {
		if object.Kind() != manifest.CRD {
			object = object.With(nil, "status")
		}
		objects[i].Object = u.plan.common.Apply(object.OwnedBy(manifest.KustomizeGroup, u.ID))
	}
	return objects
}
