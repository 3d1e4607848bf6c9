package reach

import (
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Demand is all that has to be made, given what has been. Once it has been met and stays the same, the comparison is complete.
// Each stage waits for the one before it, which could show a unit to be the same after all: builds, charts, renders, what-ifs.
func (r *Reach) Demand() model.Demand {
	demand := model.Demand{Build: model.IDs{}, Plan: model.IDs{}, Read: model.IDs{}, Render: model.IDs{}, Installed: model.IDs{}}
	if r.demandBuilds(demand) && r.demandCharts(demand) && r.demandRenders(demand) {
		demand.Questions = r.questions()
	}
	return demand
}

// demandBuilds also asks for the keys of releases. Like the other stages, it reports whether all that it asks for is there.
func (r *Reach) demandBuilds(demand model.Demand) bool {
	leaving := model.Seek(r.leaving())
	isMet := true
	for _, pair := range r.pairs {
		switch {
		case pair.IsRelease() && (pair.Either(r.selects) || r.looksInCharts() || pair.Either((*model.Unit).IsPlanned)):
			demand.Plan[pair.ID] = true
			isMet = isMet && !pair.Either(func(u *model.Unit) bool { return !u.IsPlanned() })
		case !pair.IsRelease() && r.needsBuild(pair, leaving):
			demand.Build[pair.ID] = true
			isMet = isMet && !pair.Either((*model.Unit).IsPending)
		}
	}
	return isMet
}

// demandCharts has what is read or rendered on one side be so on the other, or what it supplies would seem to come or go.
func (r *Reach) demandCharts(demand model.Demand) bool {
	isUnread := func(u *model.Unit) bool { return u.IsPending() && !u.Chart.IsRead }
	isTouched := func(u *model.Unit) bool { return !isUnread(u) }
	isRendered := func(u *model.Unit) bool { return u.Chart.IsRead && !u.IsPending() }
	isMet := true
	for _, pair := range r.pairs {
		if !demand.Plan[pair.ID] {
			continue
		}
		if r.reached[pair.ID] || r.looksInCharts() || !r.SameChartAPIs || pair.Either(isTouched) {
			demand.Read[pair.ID] = true
			isMet = isMet && !pair.Either(isUnread)
		}
		if r.rendersAll || pair.Either(isRendered) {
			demandRender(demand, pair)
			isMet = isMet && !pair.Either((*model.Unit).IsPending)
		}
	}
	return isMet
}

func (r *Reach) demandRenders(demand model.Demand) bool {
	isOfNote := func(u *model.Unit) bool { return u.Chart.EmitsUnits || r.scope.ForChecks && u.Chart.HasPolicies }
	isMet := true
	for _, pair := range r.pairs {
		if demand.Plan[pair.ID] && (r.reached[pair.ID] || r.looksInCharts() && pair.Either(isOfNote)) {
			demandRender(demand, pair)
			isMet = isMet && !pair.Either((*model.Unit).IsPending)
		}
	}
	return isMet
}

func demandRender(demand model.Demand, pair model.Pair) {
	demand.Render[pair.ID] = true
	demand.Installed[pair.ID] = pair.HasBoth()
}

func (r *Reach) questions() []model.Question {
	var questions []model.Question
	for _, pair := range r.pairs {
		if r.reached[pair.ID] {
			questions = append(questions, lifecycle.Questions(r.Sides, pair)...)
			questions = append(questions, pairing.Questions(r.Sides, pair)...)
		}
	}
	return questions
}

// looksInCharts holds if a unit that a chart renders may be what reads a changed file. Only rendering shows such a unit.
func (r *Reach) looksInCharts() bool {
	mayBeInChart := r.rendersAll || r.scope.InCharts || len(r.scope.Unread) > 0
	return mayBeInChart && r.scope.Selection.WantsReleases()
}

func (r *Reach) needsBuild(pair model.Pair, leaving model.Sought) bool {
	if r.rendersAll || r.scope.ForChecks || len(r.scope.Unread) > 0 || r.reached[pair.ID] || r.scope.Stale.leadsTo(pair.ID) {
		return true
	}
	return pair.Either(func(u *model.Unit) bool {
		// One that is built on one side must be built on the other, or its releases would seem to come or go.
		if !u.IsPending() {
			return true
		}
		mayTakeOver := u.Survey != nil && u.Survey.CouldSupplyAny(leaving)
		return mayTakeOver || r.looksInCharts() && u.MayHold(manifest.HelmRelease) || r.releases.mayTouch(u)
	})
}

// leaving lists the objects that their units no longer have. Another unit may still apply them.
func (r *Reach) leaving() []manifest.ID {
	var ids []manifest.ID
	for _, pair := range r.pairs {
		if !r.reached[pair.ID] || pair.Either((*model.Unit).IsPending) {
			continue
		}
		for id, versions := range versionsOf(pair) {
			if clusterScoped, _ := r.Scopes.ClusterScoped(id); clusterScoped {
				id.Namespace = ""
			}
			if versions.after == nil {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
