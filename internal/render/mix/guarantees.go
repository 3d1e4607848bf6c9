package mix

import (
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
		return first[supplier] && r.knowsStatesOf(supplier) && !r.courses[supplier].mayLeaveOnNewArtifact(id, version)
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
		return isAppliedWithSpec && p.isOld() && r.knowsStatesOf(is.From) && !r.courses[is.From].mayLeaveBoth(spec, p)
	})
}

// A Kustomization prunes only after it has applied all else. A release reads its values as soon as it has read its spec.
// A Kustomization does not, since it builds its files in between.
func (r *run) outlivesItsConfig() bool {
	spec, isPicked := r.specPick()
	if !isPicked || !spec.isOld() || !r.before.IsRelease() {
		return false
	}
	if spec.supplier().Kind != manifest.Kustomization || !r.knowsStatesOf(spec.supplier()) {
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
