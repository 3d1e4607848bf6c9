package mix

import (
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
)

// This file says what a supplier's states tell its readers.

// state is what a unit has applied at some moment after the merge.
type state struct {
	objects map[manifest.ID]manifest.Object
	// newSources must have their new revisions by then.
	newSources     model.IDs
	hasNewArtifact bool
	prunes         bool
}

// statesAfterMerge lists its mixes that render, and the new side.
func (c *course) statesAfterMerge() []state {
	var states []state
	for _, r := range c.runs {
		if r.answer().Reply == model.Renders {
			states = append(states, r.state(r.manifest(), r.step.Objects))
		}
	}
	if c.after != nil {
		states = append(states, c.finalState())
	}
	return states
}

func (r *run) knowsStatesOf(id manifest.ID) bool { return r.courses[id] != nil && r.isSupplier[id] }

func (r *run) state(spec manifest.Object, objects []model.Object) state {
	s := state{objects: byID(objects), newSources: model.IDs{}, hasNewArtifact: r.hasNewArtifact(), prunes: model.Prunes(spec)}
	for _, p := range r.picks {
		maps.Copy(s.newSources, r.newSources(p))
	}
	return s
}

func (c *course) finalState() state {
	r := c.newRun(choices{})
	for _, read := range c.After.Step(c.id).Reads {
		if c.before != nil || read.Kind != reconcile.Lineage {
			r.get(read.Input)
		}
	}
	for i, p := range r.picks {
		r.picks[i].taken = changed
		if p.supplier() == c.id { // its own output can tell nothing more
			r.picks[i].taken = old
		}
	}
	final := r.state(c.after.Manifest, c.after.Objects)
	final.hasNewArtifact = true
	return final
}

// newSources must have their new revisions if an input has the version taken.
func (r *run) newSources(p pick) model.IDs {
	supplier := r.courses[p.supplier()]
	switch {
	case p.isOld():
		return nil
	case p.isFiles():
		return model.IDs{p.input.ID: true}
	case p.supplier() == manifest.ID{} || p.supplier() == r.Before.Root().ID && supplier == nil:
		return model.IDs{r.Before.Root().Setting.Self: true}
	case supplier == nil:
		return nil
	}
	var common model.IDs
	for _, s := range supplier.states {
		switch {
		case !same(s.objects[p.input.ID], p.object()):
		case common == nil:
			common = maps.Clone(s.newSources)
		default:
			maps.DeleteFunc(common, func(id manifest.ID, _ bool) bool { return !s.newSources[id] })
		}
	}
	return common
}

// leaves is the version of an object that the cluster has in a state.
func (c *course) leaves(s state, id manifest.ID) manifest.Object {
	was, is := c.Before.Get(manifest.ID{}, reconcile.Input{Kind: reconcile.Objects, ID: id}), s.objects[id]
	var live manifest.Object
	if u := c.Before.Unit(id); u != nil {
		live = u.Manifest
	} else if len(was.Objects) > 0 {
		live = was.Objects[0].Object
	}
	isKept := is == nil && (!s.prunes || live.Marked(manifest.KustomizeGroup+"/prune", "disabled"))
	if isKept || isLeftAlone(live, is) {
		return live
	}
	return is
}

func (c *course) mayLeaveOnNewArtifact(id manifest.ID, version manifest.Object) bool {
	return slices.ContainsFunc(c.states, func(s state) bool { return s.hasNewArtifact && same(c.leaves(s, id), version) })
}

func (c *course) mayLeaveBoth(a, b pick) bool {
	return slices.ContainsFunc(c.states, func(s state) bool {
		return same(c.leaves(s, a.input.ID), a.object()) && same(c.leaves(s, b.input.ID), b.object())
	})
}
