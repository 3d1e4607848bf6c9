package walk

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
)

// This file chooses the units whose jobs come next. Keys come before outputs, so that builds go in few, large batches.

// waiting lists the releases, or the other units, that need a job: for their keys, and for their outputs.
func (s State) waiting(releases bool) (forKey, forOutput []*unit) {
	for _, u := range s.ordered {
		switch {
		case u.IsRelease() != releases || u.step == nil || len(u.step.Needs) == 0 || !u.isDeclared():
		case u.IsPlanned():
			forOutput = append(forOutput, u)
		default:
			forKey = append(forKey, u)
		}
	}
	return forKey, forOutput
}

// dueBuilds lets a unit with an open reference wait for any that could supply it. When only such units are
// left, they all go at once, and each is reconciled again if a supplier turns up after all.
func (s State) dueBuilds(demand Demand) []*unit {
	forKey, forOutput := s.waiting(false)
	// A fetch may lack only its login.
	if ready := lists.Filter(forKey, func(u *unit) bool { return !u.step.Fetches || !u.step.HasMisses() }); len(ready) > 0 {
		return ready
	}
	sought := model.Seek(s.referredTo(s.ordered, demand.Objects))
	wanted := lists.Filter(forOutput, func(u *unit) bool {
		mayLeadOn := u.Parent == nil || u.MayEmit() || u.Survey.Incomplete || u.Survey.MayAlterCRDs()
		return mayLeadOn || u.isWanted || holds(demand.Build, u) || u.Survey.CouldSupplyAny(sought)
	})
	if ready := lists.Without(wanted, func(u *unit) bool { return u.step.HasMisses() }); len(ready) > 0 {
		return ready
	}
	if len(forKey) > 0 {
		return forKey
	}
	return wanted
}

func (s State) dueRenders(demand Demand) []*unit {
	forKey, forOutput := s.waiting(true)
	if len(forKey) > 0 {
		return forKey
	}
	return lists.Filter(forOutput, func(u *unit) bool { return u.isWanted || holds(demand.Render, u) })
}

// referredTo adds to a list the objects that these units ask for. Nothing is built for the root's source, which bootstrap supplies.
func (s State) referredTo(units []*unit, ids []manifest.ID) []manifest.ID {
	ids = slices.Clip(ids)
	seen := model.IDs{s.root.Setting.Self: true}
	for _, u := range units {
		if u.step == nil {
			continue
		}
		for i := range u.step.Reads {
			if input := u.step.Reads[i].Input; input.Kind == reconcile.Objects && !seen[input.ID] {
				seen[input.ID] = true
				ids = append(ids, input.ID)
			}
		}
	}
	return ids
}
