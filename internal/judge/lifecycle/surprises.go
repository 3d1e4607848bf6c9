package lifecycle

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Surprise returns the way in which a change to an object will not land as it looks, or false.
func (j *Judge) Surprise(match pairing.Match) (Risk, bool) {
	if match.After == nil {
		return Risk{}, false
	}
	owner := match.After.Unit
	v := cmp.Or(j.heldBack(owner), j.notApplied(match))
	if v.isNone() {
		v = j.refusal(match)
	}
	if !v.destroys() { // a source is resumed by hand, and no review comes then
		v = cmp.Or(j.sourceHeldBack(owner), v, j.ignored(match))
	}
	return j.lossOf(match.After, v), !v.isNone()
}

func (j *Judge) notApplied(match pairing.Match) verdict {
	it := match.After
	owner := j.Pair(it.Unit.ID)
	if owner.IsRelease() && owner.HasBoth() {
		return j.notUpgraded(match, owner)
	}
	if why := whyLeftAlone(it.Unit, it.Object, match.Before != nil); why != "" {
		return verdict{kind: NotApplied, reason: why}
	}
	if match.IsUpdate() && it.Unit.Is(manifest.Kustomization) && match.Before.Object.IsExcluded() {
		return newVerdict(NotApplied, "the live object is still marked so that Flux leaves it alone").advising("remove the mark by hand as well")
	}
	return verdict{}
}

func (j *Judge) notUpgraded(match pairing.Match, owner model.Pair) verdict {
	it := match.After
	upgrade := owner.After.Manifest.Map("spec", "upgrade")
	if manifest.InCRDsDir(it.Origin.Template) {
		if skipped := j.skippedCRD(match); !skipped.isNone() {
			return skipped
		}
	}
	switch {
	case it.Object.IsHook() && upgrade.Bool("disableHooks") && j.ReinstallCause(owner) == "":
		return newVerdict(NotApplied, "it is a hook, and upgrade.disableHooks is set")
	case hasUnshippedEdits(owner) && !j.comesFromOldChart(it):
		chart := owner.After.Chart
		kept := newVerdict(NotApplied, "chart %s is edited but its version is still %s, so Flux keeps the chart that it has", chart.Name, chart.Version)
		return kept.advising("bump the version in Chart.yaml, or set reconcileStrategy: Revision")
	}
	return verdict{}
}

// whyLeftAlone says why a unit will not apply one of its objects, or returns "".
func whyLeftAlone(owner *model.Unit, object manifest.Object, exists bool) string {
	switch {
	case owner.Manifest.Suspended():
		return owner.ID.String() + " is suspended"
	case !owner.Is(manifest.Kustomization):
	case object.IsExcluded():
		return "it is marked so that Flux leaves it alone"
	case exists && object.IsOnlyCreated():
		return "it is marked ssa: IfNotPresent, so Flux creates it but never updates it"
	}
	return ""
}

// ignored covers a change to a field that a Kustomization's spec.ignore leaves as it is in the cluster.
func (j *Judge) ignored(match pairing.Match) verdict {
	owner := match.After.Unit
	if !match.IsUpdate() || !owner.Is(manifest.Kustomization) || j.After.Flux.Predates(9) {
		return verdict{}
	}
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for _, rule := range owner.Manifest.Maps("spec", "ignore") {
		if !manifest.TargetMatcher(rule.Map("target"))(match.After.Object) {
			continue
		}
		for _, pointer := range rule.Texts("paths") {
			var steps []string
			for step := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
				steps = append(steps, unescape.Replace(step))
			}
			if !reflect.DeepEqual(match.Before.Object.At(steps...), match.After.Object.At(steps...)) {
				return newVerdict(NotApplied, "spec.ignore of %s leaves %s as it is in the cluster", owner.ID, pointer)
			}
		}
	}
	return verdict{}
}

// sourceHeldBack looks for a suspended source that would have to fetch something for a change to land.
func (j *Judge) sourceHeldBack(owner *model.Unit) verdict {
	suspended := func(id manifest.ID) verdict {
		return newVerdict(NotApplied, "%s is suspended", id).advising(howToResume)
	}
	// The change that suspends the repository's own source is fetched before that takes effect.
	if self := j.After.Self; j.Before.Source(self).Suspended() && j.After.Source(self).Suspended() {
		return suspended(self)
	}
	for _, u := range owner.Lineage() {
		id, _ := u.Manifest.SourceRef()
		pair := j.Pair(u.ID)
		if id == j.After.Self || !j.After.Source(id).Suspended() || !pair.HasBoth() {
			continue
		}
		needsArtifact := pair.Before.Chart.Version != u.Chart.Version || pair.Before.Chart.Sum != u.Chart.Sum
		if !u.IsRelease() {
			needsArtifact = pair.Before.Key != u.Key && !pair.ChangesSpec() && maps.Equal(pair.Before.Variables, u.Variables)
		}
		if needsArtifact {
			return suspended(id)
		}
	}
	return verdict{}
}

// hasUnshippedEdits reports whether a release's chart is edited in a way that Flux does not notice.
func hasUnshippedEdits(pair model.Pair) bool {
	return pair.KeepsChart() && pair.Before.Chart.Sum != pair.After.Chart.Sum
}

// comesFromOldChart reports whether the release's new values alone give this object.
func (j *Judge) comesFromOldChart(it *pairing.Item) bool {
	return slices.ContainsFunc(j.Answers[oldChart(it.Unit.ID)].Objects, func(object model.Object) bool {
		return reflect.DeepEqual(pairing.Normalise(object.Object, j.Scopes), it.Object)
	})
}

// heldBack looks for a unit that does not reconcile: the owner of a change, or one that would have to apply the owner's new spec.
func (j *Judge) heldBack(owner *model.Unit) verdict {
	for _, u := range owner.Lineage() {
		if u.Manifest.Suspended() {
			return newVerdict(NotApplied, "%s is suspended", u.ID).advising(howToResume)
		}
		if u.Parent == nil && j.rootLosesItsDirectory() {
			lost := newVerdict(NotApplied, "the running %s still reads %s, which is gone", u.ID, j.Before.Dir)
			return lost.advising("keep the old directory until it has applied the new path, or run flux bootstrap with the new one")
		}
		if old := j.Before.Unit(u.ID); old != nil && reflect.DeepEqual(old.Manifest, u.Manifest) {
			break
		}
	}
	return verdict{}
}

// rootLosesItsDirectory holds for a running root that only applies itself, and finds nothing to build.
func (j *Judge) rootLosesItsDirectory() bool {
	if !j.HasBoth() || j.Before.Path != j.After.Path {
		return false
	}
	root := j.Before.Root
	appliesItself := root.Is(manifest.Kustomization) && !root.Implicit && !j.Before.FromInstance
	return appliesItself && j.After.Root.ID == root.ID && !j.After.Files.IsDir(j.Before.RootDir)
}
