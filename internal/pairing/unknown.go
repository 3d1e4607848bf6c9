package pairing

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file finds what stays unknown although no unit failed to render.

func (p *Pairing) unknowns() []Obstacle {
	var found []Obstacle
	if obstacle, moves := anotherSource(p.Comparison); moves {
		found = append(found, obstacle)
	}
	for _, pair := range p.Compared {
		if name := changedSeal(pair); name != "" && pair.Judged {
			found = append(found, Obstacle{pair.ID, Skipped, "an encrypted value that it uses changes (" + name + "), and what comes of that is not known"})
		}
	}
	for _, match := range p.Matches {
		if it := match.Latest(); p.reached[it.Unit.ID].Judged && changesUnfollowed(match) {
			found = append(found, Obstacle{it.ID, Skipped, notFollowed(it.Unit.ID) + ", and it changes"})
		}
	}
	for _, unit := range p.Unfollowed {
		reason := notFollowed(unit.Emitter) + ", and it may read " + unit.File
		if unit.Emitter == (manifest.ID{}) {
			reason = "the Kustomizations below it went on while it was broken, and " + unit.File + " was edited meanwhile"
		}
		if !slices.ContainsFunc(found, func(other Obstacle) bool { return other.Unit == unit.ID }) {
			found = append(found, Obstacle{unit.ID, Skipped, reason})
		}
	}
	return found
}

func notFollowed(emitter manifest.ID) string {
	return "it comes from " + emitter.String() + ", from where it is not followed"
}

func changesUnfollowed(match Match) bool {
	it := match.Latest()
	if !it.ID.IsUnit() || it.Unit.Destination() == "" || it.Unit.Is(model.FluxV1) {
		return false
	}
	if match.Before == nil || match.After == nil {
		return true
	}
	return !reflect.DeepEqual(match.Before.Object["spec"], match.After.Object["spec"])
}

// changedSeal names an encrypted value that changes and that may change the unit's objects unseen, or returns "".
func changedSeal(pair model.Pair) string {
	if !pair.HasBoth() {
		return ""
	}
	was, is := pair.Before.Sealed, pair.After.Sealed
	for _, name := range slices.Concat(manifest.SortedKeys(is), manifest.SortedKeys(was)) {
		onBothSides := was[name] != "" && is[name] != ""
		switch {
		case was[name] == is[name]:
		case pair.IsRelease(): // a chart can make anything depend on a value
			return name
		case onBothSides && shapesObjects(pair.After, name):
			return name
		}
	}
	return ""
}

// shapesObjects is false for a stand-in that is only passed on: as data, or to units, which answer for themselves.
func shapesObjects(u *model.Unit, standIn string) bool {
	if !slices.Contains(u.StandIns, standIn) {
		return true
	}
	return slices.ContainsFunc(u.Objects, func(object model.Object) bool {
		rest := object.With(nil, "data").With(nil, "stringData")
		if object.ID().IsUnit() {
			rest = rest.With(nil, "spec")
		}
		return len(model.StandIns{standIn}.FoundIn(map[string]any(rest))) > 0
	})
}
