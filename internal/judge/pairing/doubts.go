package pairing

import (
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// The outcomes of a unit that was not compared.
const (
	Skipped        = "skipped"
	Failed         = "failed"
	BaselineFailed = "baseline-failed"
)

// Obstacle is a unit that the change reaches, but whose objects are unknown on a side.
type Obstacle struct {
	Unit    manifest.ID `json:"unit"`
	Outcome string      `json:"outcome" mask:"-"`
	Reason  string      `json:"reason"`
	// Accepted is true if the user lets the unit pass unseen.
	Accepted bool `json:"accepted,omitempty"`
}

func newObstacle(unit manifest.ID, outcome, reason string) Obstacle {
	return Obstacle{Unit: unit, Outcome: outcome, Reason: reason}
}

// ObstacleOf says why a unit's own two sides cannot be compared.
func ObstacleOf(sides model.Sides, pair model.Pair) (Obstacle, bool) {
	before, after := pair.Before, pair.After
	is := func(u *model.Unit, state model.State) bool { return u != nil && u.State == state }
	switch {
	case is(after, model.Failed):
		return newObstacle(pair.ID, Failed, after.Why()), true
	case is(before, model.Failed) && !before.IsBroken():
		return newObstacle(pair.ID, Failed, "in the baseline: "+before.Why()), true
	case is(after, model.Skipped):
		return newObstacle(pair.ID, Skipped, after.Why()), true
	case is(before, model.Skipped):
		return newObstacle(pair.ID, Skipped, "in the baseline: "+before.Why()), true
	case is(before, model.Failed):
		return newObstacle(pair.ID, BaselineFailed, "it does not build in the baseline: "+before.Why()), true
	case is(before, model.Pending) || is(after, model.Pending):
		return newObstacle(pair.ID, Skipped, "its references never settle, so it was not built"), true
	case !pair.HasBoth():
		return Obstacle{}, false
	}
	return oneSidedGuess(sides, pair)
}

// oneSidedGuess finds a reference that has stand-ins on one side only. They would show as changes, and names made from them as deletions.
func oneSidedGuess(sides model.Sides, pair model.Pair) (Obstacle, bool) {
	byID := func(a, b model.Reference) int { return a.ID.Compare(b.ID) }
	for _, was := range slices.SortedFunc(slices.Values(pair.Before.References), byID) {
		is, stillAsked := pair.After.Reference(was.ID)
		found := func(outcome, why string) (Obstacle, bool) {
			return newObstacle(pair.ID, outcome, fmt.Sprintf("it needs %s, %s", was.ID, why)), true
		}
		switch {
		case !stillAsked || was.Found == is.Found || was.ID == sides.After.Self:
		case was.Found && hides(sides.After, sides.Before, was.ID):
			return found(Skipped, "whose Kustomization did not render")
		case was.Found && is.Missing:
			return found(Skipped, "which this change removes from Git; unless something else supplies that, Flux fails the unit")
		case is.Found && hides(sides.Before, sides.After, was.ID):
			return found(BaselineFailed, "whose Kustomization did not render in the baseline")
		}
	}
	return Obstacle{}, false
}

// hides reports whether an object is missing from one side only because its supplier on the other did not render there.
func hides(missing, present *model.Snapshot, id manifest.ID) bool {
	for _, supplier := range present.SupplierOf(id).Lineage() {
		if there := missing.Unit(supplier.ID); there != nil {
			return there.Unrendered()
		}
	}
	return false
}

// anotherSource covers a change that points the cluster at another repository or revision, for which the working tree cannot stand.
func anotherSource(sides model.Comparison) (Obstacle, bool) {
	if !sides.HasBoth() || sides.Earlier {
		return Obstacle{}, false
	}
	was, is := sides.Before.Follows, sides.After.Follows
	reason := fmt.Sprintf("the cluster will follow %s in place of %s, and the working tree may not be what that holds", is, was)
	bothKnown := was.URL != "" && is.URL != ""
	return newObstacle(sides.After.Self, Skipped, reason), bothKnown && was != is
}

// doubts knows the units that cannot be compared, themselves or because of one above them.
// The absence of such a unit's objects from a side means nothing.
type doubts struct {
	sides model.Sides
	known map[manifest.ID]bool
}

func newDoubts(sides model.Sides) doubts { return doubts{sides, map[manifest.ID]bool{}} }

func (d doubts) has(id manifest.ID) bool {
	if doubt, known := d.known[id]; known {
		return doubt
	}
	d.known[id] = false // the two sides may nest units in opposite ways
	pair := d.sides.Pair(id)
	_, doubt := ObstacleOf(d.sides, pair)
	d.known[id] = doubt || pair.Either(func(u *model.Unit) bool { return d.liesAbove(pair, u) })
	return d.known[id]
}

func (d doubts) liesAbove(pair model.Pair, u *model.Unit) bool {
	if u.Parent == nil { // the root may have another name or kind on the other side
		lacksRoot := func(side *model.Snapshot) bool { return side.Root.Unrendered() }
		return d.sides.HasBoth() && slices.ContainsFunc(d.sides.Existing(), lacksRoot)
	}
	return !pair.ChangesParent() && d.has(u.Parent.ID)
}
