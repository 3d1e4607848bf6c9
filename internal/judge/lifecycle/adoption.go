package lifecycle

import (
	"cmp"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file finds the objects that are in the way of a release which may not take them over.

// Adoptions lists them. Helm refuses the whole install or upgrade for one.
func (j *Judge) Adoptions() []Risk {
	var risks []Risk
	for _, match := range j.Matches {
		it := match.After
		if it == nil || !it.Unit.IsRelease() || !j.IsSelected(it.Unit.ID) || j.MayAdopt(it.Unit) || !j.heldBack(it.Unit).isNone() {
			continue
		}
		if it.Object.IsHook() || manifest.InCRDsDir(it.Origin.Template) {
			continue
		}
		if whose := j.otherOwner(match); whose != "" {
			refused := newVerdict(Refused, "it exists %s, and %s may not take over its ownership", whose, it.Unit.ID)
			risks = append(risks, j.riskOf(it, refused.advising(j.howToAdopt(it.Unit))))
		}
	}
	return risks
}

// otherOwner says whose a live object is when its new release meets it, or returns "".
func (j *Judge) otherOwner(match pairing.Match) string {
	it := match.After
	if !match.IsUpdate() {
		if live := j.After.Assumed.Find(it.ID); live != nil && it.Destination == "" && !belongsTo(live, it.Unit) {
			return "outside Git"
		}
		return ""
	}
	live := match.Before
	wasInRelease := live.Unit.IsRelease() && !live.Object.IsHook() && !manifest.InCRDsDir(live.Origin.Template)
	if wasInRelease && releaseOf(live.Unit) == releaseOf(it.Unit) || !wasInRelease && belongsTo(live.Object, it.Unit) {
		return ""
	}
	isGoneBefore := j.isMadeAfresh(match) && live.Unit.ID == it.Unit.ID
	if isGoneBefore || slices.Contains(deletePolicies(live.Object), "hook-succeeded") {
		return ""
	}
	if wasInRelease {
		return "as a part of the release " + releaseOf(live.Unit).Path()
	}
	return "as " + live.Unit.ID.String() + " applied it"
}

// releaseOf is the name and the namespace by which Helm knows a release.
func releaseOf(u *model.Unit) manifest.ID {
	return manifest.ID{Namespace: cmp.Or(u.Manifest.Text("spec", "targetNamespace"), u.ID.Namespace), Name: u.Manifest.ReleaseName()}
}

// belongsTo reports whether an object has the marks by which Helm knows its own.
func belongsTo(object manifest.Object, u *model.Unit) bool {
	annotations := object.Map("metadata", "annotations")
	marked := manifest.ID{Namespace: annotations.Text("meta.helm.sh/release-namespace"), Name: annotations.Text("meta.helm.sh/release-name")}
	return marked == releaseOf(u) && object.Text("metadata", "labels", "app.kubernetes.io/managed-by") == "Helm"
}

func (j *Judge) howToAdopt(u *model.Unit) string {
	const marks = "first merge a change that gives it Helm's managed-by label and the meta.helm.sh annotations of that release"
	if j.After.Flux.Predates(4) {
		return marks
	}
	return "remove " + j.ActionOf(u) + ".disableTakeOwnership, or " + marks
}
