package lifecycle

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file says what the controllers do with an object of the baseline.

// Loss returns what becomes of the baseline's side of a match, or false if it simply stays.
func (j *Judge) Loss(match pairing.Match) (Risk, bool) {
	if match.Before == nil {
		return Risk{}, false
	}
	v := j.verdictOn(match)
	if v.kind == Orphaned {
		v = cmp.Or(j.goesWithContainer(match.Before), v)
	}
	if !v.destroys() {
		v = cmp.Or(j.byHook(match), v)
	}
	if !v.destroys() {
		v = cmp.Or(j.byForcedMix(match), v)
	}
	if v.kind == Deleted && match.Before.OnlyOn != "" {
		v = newVerdict(AtRisk, "%s, if it is there: the chart rendered it only on %s", v.reason, match.Before.OnlyOn).advising(v.advice)
	}
	return j.lossOf(match.Before, v), !v.isNone()
}

func (j *Judge) verdictOn(match pairing.Match) verdict {
	before, after := match.Before, match.After
	if after != nil && after.ID != before.ID { // a generated ConfigMap with a new hash takes over from the old one
		return verdict{}
	}
	owner := before.Unit
	newOwners := j.Owners[before.Place]
	if j.IsMigration() && len(newOwners) > 0 {
		return verdict{}
	}
	listed := slices.ContainsFunc(newOwners, func(u *model.Unit) bool { return u.ID == owner.ID })
	v := j.byOldOwner(before, listed && !leavesRelease(match))
	switch why := j.protection(before); {
	case !v.destroys():
	case j.hasOtherMarkerInHeldChart(before):
		v = newVerdict(AtRisk, "%s, unless it is kept: an edit of its marker came with no new version of the chart", v.reason)
	case why != "":
		v = verdict{kind: Orphaned, reason: why}
	}
	if mix, isSaved := j.mixThatProtects(before); v.kind == Deleted && isSaved {
		v = newVerdict(AtRisk, "%s, unless %s runs %s first, which protects it", v.reason, owner.ID, mix).advising(howToProtect(owner.ID))
	}
	switch {
	case v.isNone() || len(newOwners) == 0:
		return v
	case v.kind == Orphaned:
		return verdict{}
	case v.kind == Deleted && movesToCRDs(match):
		moves := newVerdict(Deleted, "it moves from the chart's templates to crds/, so it is %s", v.reason)
		return moves.advising(howToProtect(owner.ID))
	case v.kind == Deleted && newOwners[0].ID != owner.ID:
		moves := newVerdict(AtRisk, "it moves from %s to %s, and is deleted if the old owner acts first", owner.ID, newOwners[0].ID)
		return moves.advising(howToProtect(owner.ID))
	}
	return verdict{AtRisk, v.reason, v.advice}
}

// leavesRelease holds for an object that a chart still renders, but no longer as a part of the release.
func leavesRelease(match pairing.Match) bool {
	if match.After == nil || !match.Before.Unit.IsRelease() {
		return false
	}
	becomesHook := match.After.Object.IsHook() && !match.Before.Object.IsHook()
	return becomesHook || movesToCRDs(match)
}

func movesToCRDs(match pairing.Match) bool {
	if match.After == nil || match.After.Unit.ID != match.Before.Unit.ID {
		return false
	}
	return manifest.InCRDsDir(match.After.Origin.Template) && !manifest.InCRDsDir(match.Before.Origin.Template)
}

// container is a Namespace or a CRD that will be deleted or may be, and takes other objects with it.
type container struct {
	*pairing.Item
	verdict string
}

func (j *Judge) doomedContainers() []container {
	var doomed []container
	for _, match := range j.Matches {
		it := match.Before
		if it == nil {
			continue
		}
		if !it.ID.Is("", manifest.Namespace) && !it.Object.IsCRD() {
			continue
		}
		if v := j.verdictOn(match); v.destroys() {
			doomed = append(doomed, container{it, v.kind})
		}
	}
	return doomed
}

func (c container) holds(it *pairing.Item) bool {
	if c.Destination != it.Destination {
		return false
	}
	if c.Object.IsCRD() {
		return it.ID.Is(c.Object.Text("spec", "group"), c.Object.Text("spec", "names", "kind"))
	}
	return c.ID.Name == it.ID.Namespace
}

func (j *Judge) goesWithContainer(it *pairing.Item) verdict {
	for _, c := range j.containers {
		if c.holds(it) {
			return newVerdict(c.verdict, "it goes with %s", c.ID)
		}
	}
	return verdict{}
}

// byOldOwner is what an object's old owner would do with it, were it not protected. listed says whether that owner still lists it.
func (j *Judge) byOldOwner(it *pairing.Item, listed bool) verdict {
	owner := it.Unit
	pair := j.Pair(owner.ID)
	race := cmp.Or(j.races.verdictOn(it), j.reinstallInMix(owner))
	switch {
	case j.After == nil:
		return cmp.Or(race, newVerdict(Orphaned, "the cluster's directory is gone, so its root stops and prunes nothing"))
	case owner.Is(model.FluxV1) && !listed && j.IsMigration():
		return newVerdict(Orphaned, "Flux 2 does not prune what Flux v1 applied")
	case owner.Is(model.FluxV1) && !listed:
		return newVerdict(AtRisk, "fluxd deletes it if it runs with --sync-garbage-collection")
	}
	onOwner := j.verdictOnUnit(owner)
	if onOwner.destroys() {
		removal := onRemovalOf(owner, onOwner)
		if removal.destroys() {
			return removal
		}
		if pair.After == nil {
			return cmp.Or(race, removal)
		}
	}
	var own verdict
	switch {
	case pair.After == nil:
		own = newVerdict(Orphaned, "%s keeps running, since %s", owner.ID, cmp.Or(onOwner.reason, "nothing prunes it"))
	case !listed:
		own = onLeaving(pair)
	}
	own = j.byHeldChart(it, pair, own)
	if !own.destroys() {
		own = cmp.Or(race, own)
	}
	return cmp.Or(j.reinstall(Deleted, pair), own)
}

// verdictOnUnit is what happens to a unit itself, as an object of the unit that applies it.
func (j *Judge) verdictOnUnit(u *model.Unit) verdict {
	if v, known := j.unitVerdicts[u.ID]; known {
		return v
	}
	j.unitVerdicts[u.ID] = verdict{} // the root applies itself
	parent := u.Parent
	if parent == nil {
		parent = j.Before.SupplierOf(u.ID)
	}
	if parent == nil || !j.IsCompared(parent.ID) {
		return verdict{}
	}
	self := &pairing.Item{Place: pairing.Place{ID: u.ID}, Object: u.Manifest, Unit: parent}
	dropsItself := parent.ID == u.ID && len(j.Owners[self.Place]) == 0
	if dropsItself && j.protection(self) == "" { // it runs its old spec on the new files
		j.unitVerdicts[u.ID] = onLeaving(model.Pair{Before: u, After: u})
	} else {
		j.unitVerdicts[u.ID] = j.verdictOn(pairing.Match{Before: self})
	}
	return j.unitVerdicts[u.ID]
}

// onRemovalOf is what a unit does with its objects when it is deleted itself. Its old spec decides.
func onRemovalOf(owner *model.Unit, onOwner verdict) verdict {
	policy := ""
	if owner.Is(manifest.Kustomization) {
		policy = cmp.Or(owner.Manifest.Text("spec", "deletionPolicy"), "MirrorPrune")
	}
	switch {
	case owner.Manifest.Suspended():
		return newVerdict(Orphaned, "%s is removed while it is suspended", owner.ID)
	case policy == "Orphan":
		return newVerdict(Orphaned, "%s is removed, with deletionPolicy: Orphan", owner.ID)
	case policy == "MirrorPrune" && !prunes(owner):
		return newVerdict(Orphaned, "%s is removed, and does not prune", owner.ID)
	case onOwner.kind == AtRisk:
		return newVerdict(AtRisk, "it goes with %s, which may be deleted", owner.ID).advising(onOwner.advice)
	case owner.IsRelease():
		return newVerdict(Deleted, "%s is uninstalled", owner.ID)
	}
	return newVerdict(Deleted, "%s is removed, and takes its objects with it", owner.ID)
}

func prunes(u *model.Unit) bool { return model.Prunes(u.Manifest) }

// byHeldChart corrects a verdict for a chart in Git that has no new version. Flux runs the new values on the chart that it has.
func (j *Judge) byHeldChart(it *pairing.Item, owner model.Pair, byFiles verdict) verdict {
	is := j.Answers[oldChart(owner.ID)]
	if is.Reply != model.Renders || owner.After.Manifest.Suspended() {
		return byFiles
	}
	was := owner.Before.Objects
	if held, isHeld := j.Answers[model.Question{Unit: owner.ID, Baseline: true, WhatIf: model.OldChart}]; isHeld {
		was = held.Objects
	}
	has := func(objects []model.Object) bool {
		return slices.ContainsFunc(objects, func(object model.Object) bool { return j.Scopes.Identify(object.ID()) == it.ID })
	}
	switch isLost := has(was) && !has(is.Objects); {
	case isLost && byFiles.destroys():
		return byFiles
	case isLost:
		lost := newVerdict(Deleted, "%s runs its new values on the chart that Flux has, whose version stays %s", owner.ID, owner.After.Chart.Version)
		return lost.advising("first ship a new version of the chart that takes both the old and the new values")
	case byFiles.destroys():
		return newVerdict(AtRisk, "removed by the upgrade of %s, which may wait for its chart's next version", owner.ID)
	}
	return byFiles
}

// onLeaving is what a unit that stays does with an object that it no longer lists.
func onLeaving(owner model.Pair) verdict {
	id := owner.Before.ID
	switch {
	case !prunes(owner.After):
		return newVerdict(Orphaned, "%s does not prune", id)
	case owner.After.Manifest.Suspended():
		return newVerdict(Orphaned, "it stays while %s is suspended, and is deleted when that resumes", id)
	case owner.IsLeftAlone():
		return newVerdict(AtRisk, "its chart no longer renders it on such a cluster, so the next upgrade of %s removes it", id)
	case isOnlyRepackaged(owner):
		return newVerdict(AtRisk, "Flux packages its chart again at the same version, so the next upgrade of %s removes it", id)
	case owner.Before.IsRelease():
		return newVerdict(Deleted, "removed by the upgrade of %s", id)
	case !prunes(owner.Before):
		starts := newVerdict(AtRisk, "%s starts to prune in the same change, and deletes it unless its old spec meets the new files first", id)
		return starts.advising("turn prune on in a change of its own")
	}
	return newVerdict(Deleted, "pruned by %s", id)
}

// isOnlyRepackaged holds for a release whose HelmChart changes, but neither its chart's version nor its values, which would upgrade it.
func isOnlyRepackaged(owner model.Pair) bool {
	was, is := owner.Before.Chart, owner.After.Chart
	valuesFiles := func(u *model.Unit) []any { return u.Manifest.List("spec", "chart", "spec", "valuesFiles") }
	isStamped := len(valuesFiles(owner.Before))+len(valuesFiles(owner.After)) > 0 // with the HelmChart's generation
	hasSameVersion := was.InGit && is.InGit && was.Version == is.Version && !isStamped
	return hasSameVersion && !owner.KeepsChart() && reflect.DeepEqual(was.Values, is.Values)
}

// hasOtherMarkerInHeldChart holds for an object that only one of the baseline's chart and the chart that Flux has protects.
func (j *Judge) hasOtherMarkerInHeldChart(it *pairing.Item) bool {
	for _, object := range j.Answers[model.Question{Unit: it.Unit.ID, Baseline: true, WhatIf: model.OldChart}].Objects {
		if held := *it; j.Scopes.Identify(object.ID()) == it.ID {
			held.Object = object.Object
			return j.protection(&held) != j.protection(it)
		}
	}
	return false
}

// mixThatProtects finds one that gives an object the marker which the live one lacks.
func (j *Judge) mixThatProtects(it *pairing.Item) (model.Mix, bool) {
	for _, mix := range j.races.mixes[it.Unit.ID] {
		passing := *it
		if passing.Object = mix.objects[it.ID]; passing.Object != nil && j.protection(&passing) != "" {
			return mix.Mix, true
		}
	}
	return model.Mix{}, false
}

// protection says why the owner never deletes this object, judging by the live one: the baseline's.
func (j *Judge) protection(it *pairing.Item) string {
	marked := func(key, value string) string {
		if !it.Object.Marked(key, value) {
			return ""
		}
		return fmt.Sprintf("it is marked %s: %s", key, value)
	}
	switch it.Unit.ID.Kind {
	case manifest.HelmRelease:
		return protectionFromHelm(it)
	case manifest.ResourceSet:
		return marked(manifest.OperatorGroup+"/prune", "disabled")
	case manifest.Kustomization:
		why := cmp.Or(marked(manifest.KustomizeGroup+"/prune", "disabled"), marked(manifest.KustomizeGroup+"/reconcile", "disabled"))
		if j.Before.Flux.Predates(8) {
			return why
		}
		return cmp.Or(why, marked(manifest.KustomizeGroup+"/ssa", "Ignore"))
	}
	return ""
}

func protectionFromHelm(it *pairing.Item) string {
	switch {
	case it.Object.IsKeptByHelm():
		return "it is annotated helm.sh/resource-policy: keep"
	case manifest.InCRDsDir(it.Origin.Template):
		return "Helm never deletes what came from crds/"
	case it.Object.IsHook():
		return "a hook is no part of the release"
	}
	return ""
}
