// Package reach decides which units a change can affect, and so what has to be made for a diff.
// Every Kustomization has its key before it is built, and the only ground for leaving a unit out is that its keys are equal.
package reach

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Scope is what a diff covers.
type Scope struct {
	Selection model.Selection
	// ByOutput builds every unit, and goes by output as well as by keys.
	ByOutput bool
	// Whole makes every unit too, and goes by keys alone.
	Whole bool
	// ForChecks builds every Kustomization. With InCharts, it also renders the charts that may hold policies.
	ForChecks bool
	// InCharts reads every chart, and renders those that may emit units.
	InCharts bool
	// IsGate also looks in charts for the objects that units can do without.
	IsGate bool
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
	races    *lifecycle.Races
	releases releaseReach
	// rendersAll is true if every chart is wanted, for its own sake or because it may supply a reached unit.
	rendersAll bool
}

// Of works out the reach of a change.
func Of(sides model.Sides, scope Scope) *Reach {
	r := &Reach{Sides: sides, scope: scope, pairs: sides.Pairs(), reached: model.IDs{}}
	races := lifecycle.RacesOf(sides)
	r.races = races
	for _, pair := range r.pairs {
		if pair.IsRelease() && !pair.Either(r.selects) {
			continue
		}
		if r.differs(pair) || races.MayRemove(pair.Before) || races.MayDisturb(pair.Before) {
			r.reached[pair.ID] = true
		}
	}
	r.releases = r.reachToReleases(races)
	for _, pair := range r.pairs {
		if isCandidate := !pair.IsRelease() || pair.Either(r.selects); isCandidate && r.changesCancelOut(pair) {
			r.reached[pair.ID] = true
		}
	}
	// A changed release that is not selected is not reached either, and may still supply a unit that is.
	mayChange := func(u *model.Unit) bool { return r.reached[u.ID] || !scope.Selection.IsEverything() && r.selects(u) }
	mayNeedCharts := func(side *model.Snapshot) bool { return side.MayNeedCharts(mayChange, scope.IsGate) }
	r.rendersAll = scope.ByOutput || scope.Whole || scope.Selection.WantsReleases() && slices.ContainsFunc(sides.Existing(), mayNeedCharts)
	return r
}

func (r *Reach) differs(pair model.Pair) bool {
	if !pair.HasBoth() || pair.Before.Key != pair.After.Key || lifecycle.MovesStorage(pair) {
		return true
	}
	if pair.Before.Chart.InGit && !pair.KeepsChart() { // that ships any edits which Flux has not packaged
		return true
	}
	// With no shortcut, output counts even where the key says that nothing changed.
	rendered := pair.Before.State == model.Rendered && pair.After.State == model.Rendered
	repeatable := rendered && !pair.Before.Chart.Volatile
	return r.scope.ByOutput && repeatable && !reflect.DeepEqual(model.Plain(pair.Before.Objects), model.Plain(pair.After.Objects))
}

// changesCancelOut holds for a unit whose keys are equal only because several of its inputs change together, as when
// a value moves from one ConfigMap to another. Flux may still run a mix of them.
func (r *Reach) changesCancelOut(pair model.Pair) bool {
	if r.reached[pair.ID] || !pair.HasBoth() || pair.Either((*model.Unit).Unrendered) {
		return false
	}
	if !slices.Equal(pair.Before.Files, pair.After.Files) {
		return true
	}
	changed := model.IDs{}
	for _, reference := range slices.Concat(pair.Before.References, pair.After.References) {
		if _, isChanged := slices.BinarySearchFunc(r.releases.changed, reference.ID, manifest.ID.Compare); isChanged {
			changed[reference.ID] = true
		}
	}
	return len(changed) > 1 || len(changed) == 1 && pair.ChangesSpec()
}

func (r *Reach) selects(u *model.Unit) bool { return r.scope.Selection.Has(u) && r.covers(u) }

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

// ChartsInGit lists the reached releases of the baseline whose charts Flux packages only for a new version.
func (r *Reach) ChartsInGit() []*model.Unit {
	var releases []*model.Unit
	for _, pair := range r.pairs {
		hasChartInGit := pair.Before != nil && pair.Before.Chart.InGit && pair.Before.State == model.Rendered
		staysAsItIs := pair.IsLeftAlone() && pair.KeepsChart() && !r.MayUninstall(pair.ID)
		if r.reached[pair.ID] && hasChartInGit && !staysAsItIs {
			releases = append(releases, pair.Before)
		}
	}
	return releases
}

// MayUninstall reports whether a release of the baseline may lose all its objects.
func (r *Reach) MayUninstall(id manifest.ID) bool {
	pair := r.Pair(id)
	return r.races.MayRemove(pair.Before) || r.ReinstallCause(pair) != ""
}

// Same lists the units that the change cannot affect.
func (r *Reach) Same() []*model.Unit {
	return r.Latest().Select(func(u *model.Unit) bool { return r.isSame(r.Pair(u.ID)) })
}

func (r *Reach) isSame(pair model.Pair) bool {
	return !r.reached[pair.ID] && !pair.Either(r.mayHideChange)
}
