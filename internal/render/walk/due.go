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
func (s State) dueBuilds(demand Demand, apis []model.APIPattern) []*unit {
	forKey, forOutput := s.waiting(false)
	// A fetch may lack only its login.
	if ready := lists.Filter(forKey, func(u *unit) bool { return !u.step.Fetches || !u.step.HasMisses() }); len(ready) > 0 {
		return ready
	}
	sought := model.Seek(s.referredTo(s.ordered, demand.Objects))
	wanted := lists.Filter(forOutput, func(u *unit) bool {
		mayLeadOn := u.Parent == nil || u.MayEmit() || u.Survey.Incomplete || u.Survey.MayAlterAPIs() || u.Survey.MayStateKubeVersion()
		mayLeadToCRDs := len(apis) > 0 && u.MayHold(manifest.HelmRelease)
		return mayLeadOn || mayLeadToCRDs || u.isWanted || holds(demand.Build, u) || u.Survey.CouldSupplyAny(sought)
	})
	if ready := lists.Without(wanted, func(u *unit) bool { return u.step.HasMisses() }); len(ready) > 0 {
		return ready
	}
	if len(forKey) > 0 {
		return forKey
	}
	return wanted
}

// dueRenders reads charts first. A release that asks for an API then waits for those that could define it.
func (s State) dueRenders(demand Demand, sought []model.APIPattern) []*unit {
	forKey, planned := s.waiting(true)
	if len(forKey) > 0 {
		return forKey
	}
	isWanted := func(u *unit) bool { return u.isWanted || holds(demand.Render, u) }
	unread := lists.Filter(planned, func(u *unit) bool {
		return !u.Chart.IsRead && (len(sought) > 0 || isWanted(u) || holds(demand.Read, u))
	})
	if len(unread) > 0 {
		return unread
	}
	suppliers := lists.Filter(planned, func(u *unit) bool { return u.Chart.MayDefine(sought) })
	return lists.Filter(planned, func(u *unit) bool {
		waits := slices.ContainsFunc(suppliers, func(supplier *unit) bool { return supplier.Chart.MayDefine(u.Chart.Unsettled) })
		return slices.Contains(suppliers, u) || isWanted(u) && !waits
	})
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
