package lifecycle

import (
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file says what becomes of the CRDs in a chart's crds/, which are no part of its release.

func (j *Judge) updateOf(match pairing.Match) model.CRDUpdate {
	it := match.After
	exists := match.Before != nil || j.After.Assumed.Find(it.ID) != nil
	return j.UpdateOf(it.Unit, model.Object{Object: it.Object, Origin: it.Origin}, exists)
}

// skippedCRD is the verdict on a changed one that certainly stays as it is. One that may be applied gets a remark.
func (j *Judge) skippedCRD(match pairing.Match) verdict {
	it := match.After
	advice := "set " + j.ActionOf(it.Unit) + ".crds: CreateReplace on " + it.Unit.ID.String()
	switch update := j.updateOf(match); {
	case update.Applied == model.No:
		return verdict{NotApplied, "it comes from the chart's crds/, which Helm does not upgrade", advice}
	case update.Hook != manifest.ID{}:
		j.remarks.Add("from the chart's crds/, and left to its hook "+update.Hook.String(), it.ID.String())
	case update.Applied == model.Perhaps:
		j.remarks.Add("from the chart's crds/, so not upgraded if its release was installed before Flux 2.8; to be sure, "+advice, it.ID.String())
	}
	return verdict{}
}

// Caveats says what may go wrong with CRDs, given the verdicts so far.
func (j *Judge) Caveats() []string { return slices.Concat(j.caveats, j.catchingUp()) }

// catchingUp names the CRDs that a release starts to upgrade. The cluster may have any earlier version of them, which no diff shows.
func (j *Judge) catchingUp() []string {
	var caveats []string
	baseline := model.Sides{After: j.Before}
	for _, pair := range j.Compared {
		if !pair.Selected || !pair.IsRelease() || !pair.HasBoth() {
			continue
		}
		var names []string
		for _, crd := range pair.After.Objects {
			old := pair.Before.Object(crd.ID())
			if old == nil || !manifest.InCRDsDir(old.Origin.Template) || j.UpdateOf(pair.After, crd, true).Applied != model.Yes {
				continue
			}
			if was := baseline.UpdateOf(pair.Before, *old, true); was.Applied != model.Yes && was.Hook == (manifest.ID{}) && !pair.Resumes() {
				names = append(names, crd.ID().Name)
			}
		}
		if len(names) > 0 {
			caveats = append(caveats, fmt.Sprintf("%s starts to upgrade %s (%s), so it also applies what earlier upgrades skipped; "+
				"that is refused if the cluster stores a version which is gone", pair.ID, phrase.Count(len(names), "CRD"), phrase.FirstNames(names, 3)))
		}
	}
	return caveats
}
