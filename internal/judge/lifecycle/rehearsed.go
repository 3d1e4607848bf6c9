package lifecycle

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file has what follows from a rehearsal. The server's word replaces the rules in package update.

func verdictsByObject(p *pairing.Pairing) map[[2]manifest.ID]model.Verdict {
	verdicts := map[[2]manifest.ID]model.Verdict{}
	if p.Rehearsal != nil {
		for _, said := range p.Rehearsal.Verdicts {
			verdicts[[2]manifest.ID{said.Unit, p.Scopes.Identify(said.Object)}] = said
		}
	}
	return verdicts
}

func (j *Judge) verdictOf(it *pairing.Item) (model.Verdict, bool) {
	said, found := j.rehearsed[[2]manifest.ID{it.Unit.ID, it.ID}]
	return said, found
}

// IsNoChange reports whether the server has the same object after an update as before.
func (j *Judge) IsNoChange(match pairing.Match) bool {
	if !match.IsUpdate() {
		return false
	}
	said, _ := j.verdictOf(match.After)
	return said.Result == model.NoChange && !match.After.Unit.Chart.ByAction
}

func forcedRefusal(match pairing.Match, said model.Verdict) verdict {
	switch {
	case said.Result != model.Refused || !said.Forcible || !isForced(match):
		return verdict{}
	case said.Creatable:
		return newVerdict(AtRisk, "%s; so force deletes the object and creates it again", said.Message)
	}
	return newVerdict(Deleted, "%s; so force deletes the object, and cannot create it again", said.Message)
}

// isReported covers the units that the change does not reach too, whose objects a new policy or CRD may refuse.
func (j *Judge) isReported(unit manifest.ID) bool {
	return j.IsSelected(unit) || !slices.ContainsFunc(j.Reached, func(pair model.Pair) bool { return pair.ID == unit })
}

// Refusals returns the refusals that the change brings, but for those that force gets past.
func (j *Judge) Refusals() []Risk {
	if j.Rehearsal == nil {
		return nil
	}
	forced := model.IDs{}
	for _, match := range j.Matches {
		if match.IsUpdate() {
			said, _ := j.verdictOf(match.After)
			isReinstalled := said.Creatable && j.isMadeAfresh(match)
			forced[said.Object] = isReinstalled || forcedRefusal(match, said).kind == AtRisk
		}
	}
	var risks []Risk
	for _, said := range j.Rehearsal.Verdicts {
		if said.Old || forced[said.Object] || !j.isReported(said.Unit) {
			continue
		}
		if said.Result == model.RefusedWhenNew {
			j.remarks.Add("refused on a new cluster: "+said.Sentence(), said.Object.String())
		}
		if said.Result == model.Refused {
			risk := Risk{Type: Refused, Object: said.Object, Owner: said.Unit, Reason: said.Sentence(), weight: ordinary}
			risk.File, risk.Line = j.After.Place(said.Origin, said.Field...)
			risks = append(risks, risk)
		}
	}
	return risks
}
