// Package reach decides which units a change can affect, and so what has to be made for a diff.
// Every Kustomization has its key before it is built, and the only ground for leaving a unit out is that its keys are equal.
package reach

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Scope is what a diff covers.
type Scope struct {
	Selection model.Selection
	// ByOutput builds every unit, and goes by output as well as by keys.
	ByOutput bool
	// Whole makes every unit too, and goes by keys alone.
	Whole  bool
	Change Change
	// SameCharts is true if the change is known to touch no chart.
	SameCharts bool
	// Unread are the changed files that no known unit reads, in order.
	Unread []string
	// Stale, if there are any, are the only units of interest. The baseline is then an earlier revision.
	Stale Stale
}

// Reach is how far a change gets in one cluster, as far as that has been made.
type Reach struct {
	model.Sides
	scope    Scope
	pairs    []model.Pair
	reached  model.IDs
	releases releaseReach
}

// Of works out the reach of a change.
func Of(sides model.Sides, scope Scope) *Reach {
	r := &Reach{Sides: sides, scope: scope, pairs: sides.Pairs(), reached: model.IDs{}}
	races := lifecycle.RacesOf(sides)
	for _, pair := range r.pairs {
		if pair.IsRelease() && !pair.Either(r.selects) {
			continue
		}
		if r.differs(pair) || races.MayRemove(pair.Before) {
			r.reached[pair.ID] = true
		}
	}
	r.releases = r.reachToReleases()
	return r
}

func (r *Reach) differs(pair model.Pair) bool {
	if !pair.HasBoth() || pair.Before.Key != pair.After.Key || lifecycle.MovesStorage(pair) {
		return true
	}
	// With no shortcut, output counts even where the key says that nothing changed.
	rendered := pair.Before.State == model.Rendered && pair.After.State == model.Rendered
	repeatable := rendered && !pair.Before.Chart.Volatile
	return r.scope.ByOutput && repeatable && !reflect.DeepEqual(model.Plain(pair.Before.Objects), model.Plain(pair.After.Objects))
}

// Demand is all that has to be made, given what has been. Once it has been met and stays the same, the comparison is complete.
func (r *Reach) Demand() model.Demand {
	demand := model.Demand{Build: model.IDs{}, Plan: model.IDs{}, Render: model.IDs{}, Installed: model.IDs{}}
	leaving := model.Seek(r.leaving())
	settled := true
	for _, pair := range r.pairs {
		switch {
		case pair.IsRelease() && pair.Either(r.selects):
			demand.Plan[pair.ID] = true
			settled = settled && !pair.Either(func(u *model.Unit) bool { return !u.IsPlanned() })
		case !pair.IsRelease() && r.needsBuild(pair, leaving):
			demand.Build[pair.ID] = true
			settled = settled && !pair.Either(isPending)
		}
		if r.reached[pair.ID] {
			demand.Questions = slices.Concat(demand.Questions, lifecycle.Questions(pair), pairing.Questions(pair, r.Answers))
		}
	}
	// A chart is fetched only when no build is left that could show its release to be the same after all.
	for _, pair := range r.pairs {
		isWanted := r.looksEverywhere() || r.reached[pair.ID]
		if settled && demand.Plan[pair.ID] && isWanted {
			demand.Render[pair.ID] = true
			demand.Installed[pair.ID] = pair.HasBoth()
		}
	}
	return demand
}

// looksEverywhere holds if a unit that a chart renders may be what reads a changed file. Only rendering shows such a unit.
func (r *Reach) looksEverywhere() bool {
	return r.scope.ByOutput || r.scope.Whole || len(r.scope.Unread) > 0
}

func (r *Reach) selects(u *model.Unit) bool { return r.scope.Selection.Has(u) && r.covers(u) }

func isPending(u *model.Unit) bool { return u.State == model.Pending }

func (r *Reach) needsBuild(pair model.Pair, leaving model.Sought) bool {
	if r.looksEverywhere() || r.reached[pair.ID] || r.scope.Stale.leadsTo(pair.ID) {
		return true
	}
	return pair.Either(func(u *model.Unit) bool {
		// One that is built on one side must be built on the other, or its releases would seem to come or go.
		if !isPending(u) {
			return true
		}
		mayTakeOver := u.Survey != nil && u.Survey.CouldSupplyAny(leaving)
		return mayTakeOver || r.releases.mayTouch(u)
	})
}

// leaving lists the objects that their units no longer have. Another unit may still apply them.
func (r *Reach) leaving() []manifest.ID {
	var ids []manifest.ID
	for _, pair := range r.pairs {
		if !r.reached[pair.ID] || pair.Either(isPending) {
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

type versions struct{ before, after manifest.Object }

func versionsOf(pair model.Pair) map[manifest.ID]versions {
	all := map[manifest.ID]versions{}
	if pair.Before != nil {
		for _, object := range pair.Before.Objects {
			all[object.ID()] = versions{before: object.Object}
		}
	}
	if pair.After != nil {
		for _, object := range pair.After.Objects {
			all[object.ID()] = versions{before: all[object.ID()].before, after: object.Object}
		}
	}
	return all
}

// Comparison lists the reached units, with those whose failure may be hiding a change.
func (r *Reach) Comparison() model.Comparison {
	concerns := func(u *model.Unit) bool { return r.scope.Selection.Concerns(u) && r.covers(u) }
	aboveSelected := model.IDs{}
	for _, side := range r.Existing() {
		for _, selected := range side.Select(r.selects) {
			for _, u := range selected.Lineage() {
				aboveSelected[u.ID] = true
			}
		}
	}
	comparison := model.Comparison{Sides: r.Sides, Unfollowed: r.unfollowed(), Earlier: r.scope.Stale != nil}
	for _, pair := range r.pairs {
		if !r.isSame(pair) {
			pair.Selected = pair.Either(r.selects)
			pair.OnlyRisks = pair.Selected && !pair.Either(r.scope.Selection.Names)
			pair.Judged = aboveSelected[pair.ID] || pair.Either(concerns)
			if !r.reached[pair.ID] {
				pair.Through = r.through(pair.ID)
			}
			comparison.Reached = append(comparison.Reached, pair)
		}
	}
	return comparison
}

// Same lists the units that the change cannot affect.
func (r *Reach) Same() []*model.Unit {
	return r.Latest().Select(func(u *model.Unit) bool { return r.isSame(r.Pair(u.ID)) })
}

func (r *Reach) isSame(pair model.Pair) bool {
	return !r.reached[pair.ID] && !pair.Either(r.mayHideChange)
}
