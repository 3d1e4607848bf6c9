package mix

import (
	"maps"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
)

// This file lists what Flux guarantees about the order in which inputs change. It alone names kinds.

func (r *run) isRuledOut() bool {
	return r.hasSourceBehindItsOwnOutput() || r.overtakesDependency() || r.overtakesItsConfig() || r.outlivesItsConfig() ||
		r.repackagesSameVersion()
}

// An object that was built from a source's new revision means that the source has that revision.
//
// That binds only whoever reads the source after reading the object. A HelmChart or an ArtifactGenerator makes an artifact of its
// own, which may lag behind. But a release waits for the HelmChart that is made from its own spec.chart.
func (r *run) hasSourceBehindItsOwnOutput() bool {
	return slices.ContainsFunc(r.picks, func(files pick) bool {
		return files.isFiles() && files.isOld() && slices.ContainsFunc(r.picks, func(witness pick) bool {
			return r.isReadBefore(witness, files.input) && r.newSources(witness)[files.input.ID]
		})
	})
}

// isReadBefore reports whether an object had the version taken when the files were taken from their source.
func (r *run) isReadBefore(witness pick, files reconcile.Input) bool {
	switch {
	case witness.isFiles():
		return false
	case witness.input.ID == files.ID:
		return true
	case files.Via == r.id:
		return witness.input.Kind == reconcile.Lineage && !witness.object().HasSameHelmChart(r.before.Manifest)
	case files.Via != manifest.ID{}:
		return witness.input.ID == files.Via
	}
	return true
}

// dependsOn holds a Kustomization back until the other has applied the same revision, if both have the same source.
// A readyExpr takes the place of that check, unless a feature gate adds it.
func (r *run) overtakesDependency() bool {
	spec := r.manifest()
	if spec.Kind() != manifest.Kustomization || !r.hasNewArtifact() {
		return false
	}
	first := r.dependenciesOnSameSource(spec, model.IDs{})
	isImpossible := func(id, supplier manifest.ID, version manifest.Object) bool {
		return first[supplier] && r.courses[supplier] != nil && !r.courses[supplier].mayLeaveOnNewArtifact(id, version)
	}
	if r.after == nil && r.before.Parent != nil && isImpossible(r.id, r.before.Parent.ID, spec) {
		return true
	}
	return slices.ContainsFunc(r.picks, func(p pick) bool {
		changesHands := p.versions[old].Object != nil && p.versions[changed].Object != nil && p.versions[old].From != p.versions[changed].From
		supplier := p.supplier()
		if changesHands {
			supplier = p.versions[changed].From
		}
		return !p.isFiles() && isImpossible(p.input.ID, supplier, p.object())
	})
}

// dependenciesOnSameSource adds the Kustomizations that come first, whichever of their own specs they run.
func (r *run) dependenciesOnSameSource(spec manifest.Object, found model.IDs) model.IDs {
	own, _ := spec.SourceRef()
	for i, id := range spec.DependsOn() {
		was, is := r.Before.Unit(id), r.After.Unit(id)
		specs := slices.DeleteFunc([]*model.Unit{was, is}, func(u *model.Unit) bool { return u == nil })
		isElsewhere := func(u *model.Unit) bool {
			from, _ := u.Manifest.SourceRef()
			return from != own
		}
		isReplaced := spec.Maps("spec", "dependsOn")[i].Text("readyExpr") != "" && !r.gates()["AdditiveCELDependencyCheck"]
		if found[id] || is == nil || isReplaced || slices.ContainsFunc(specs, isElsewhere) {
			continue
		}
		found[id] = true
		if was == nil || reflect.DeepEqual(was.Manifest.Get("spec", "dependsOn"), is.Manifest.Get("spec", "dependsOn")) {
			r.dependenciesOnSameSource(is.Manifest, found)
		}
	}
	return found
}

func (r *run) gates() map[string]bool { return r.Before.Root().Setting.Flux.Gates }

// hasNewArtifact reports whether any of what makes the unit's artifact is new.
func (r *run) hasNewArtifact() bool {
	if slices.ContainsFunc(r.picks, pick.isFiles) {
		return r.hasNewFiles()
	}
	return slices.ContainsFunc(r.picks, func(p pick) bool { return p.input.ID.Group == manifest.SourceGroup && !p.isOld() })
}

func (r *run) hasNewFiles() bool {
	return slices.ContainsFunc(r.picks, func(p pick) bool { return p.isFiles() && !p.isOld() })
}

// A Kustomization applies its ConfigMaps and Secrets before its custom resources, one object after another.
// A unit reads them after its own spec, and not from a cache unless a feature gate says so.
func (r *run) overtakesItsConfig() bool {
	spec, isPicked := r.specPick()
	if !isPicked || spec.taken != changed || spec.supplier().Kind != manifest.Kustomization || r.gates()["CacheSecretsAndConfigMaps"] {
		return false
	}
	return slices.ContainsFunc(r.picks, func(p pick) bool {
		is := p.versions[changed]
		isConfig := p.input.ID.Is("", manifest.ConfigMap) || p.input.ID.Is("", manifest.Secret)
		isAppliedWithSpec := isConfig && is.Object != nil && is.From == spec.supplier() && !isLeftAlone(p.versions[old].Object, is.Object)
		return isAppliedWithSpec && p.isOld() && r.courses[is.From] != nil && !r.courses[is.From].mayLeaveBoth(spec, p)
	})
}

// A Kustomization prunes only after it has applied all else. A release reads its values as soon as it has read its spec.
// A Kustomization does not, since it builds its files in between.
func (r *run) outlivesItsConfig() bool {
	spec, isPicked := r.specPick()
	if !isPicked || !spec.isOld() || !r.before.IsRelease() || r.courses[spec.supplier()] == nil {
		return false
	}
	return slices.ContainsFunc(r.picks, func(p pick) bool {
		isPruned := !p.isFiles() && !p.isOld() && p.object() == nil
		return isPruned && p.supplier() == spec.supplier() && !r.courses[spec.supplier()].mayLeaveBoth(spec, p)
	})
}

func isLeftAlone(was, is manifest.Object) bool {
	return is.IsExcluded() || was.IsExcluded() || was != nil && is.IsOnlyCreated()
}

// source-controller packages a chart in Git again only if its version or the HelmChart changes, unless it follows revisions.
func (r *run) repackagesSameVersion() bool {
	mixed := &model.Unit{Manifest: r.manifest(), Inputs: r.step.Inputs}
	return r.hasNewFiles() && model.Pair{Before: r.before, After: mixed}.KeepsChart() && mixed.Chart.Sum != r.before.Chart.Sum
}

// The rest of this file says what a supplier's states tell its readers.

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
	if c.states != nil {
		return c.states
	}
	for _, r := range c.runs {
		if r.answer().Reply == model.Renders {
			c.states = append(c.states, r.state(r.manifest(), r.step.Objects))
		}
	}
	if c.after != nil {
		c.states = append(c.states, c.finalState())
	}
	return c.states
}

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
	for _, s := range supplier.statesAfterMerge() {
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
	return slices.ContainsFunc(c.statesAfterMerge(), func(s state) bool { return s.hasNewArtifact && same(c.leaves(s, id), version) })
}

func (c *course) mayLeaveBoth(a, b pick) bool {
	return slices.ContainsFunc(c.statesAfterMerge(), func(s state) bool {
		return same(c.leaves(s, a.input.ID), a.object()) && same(c.leaves(s, b.input.ID), b.object())
	})
}
