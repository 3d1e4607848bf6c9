package diff

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// Sides is one cluster before and after a change. A side on which it does not exist is nil.
type Sides struct {
	Name          string
	Before, After *render.Cluster
	// Reached are the units that the change can affect, rendered on both sides.
	Reached []*Pair
}

// Pair is one unit before and after. A side on which it does not exist is nil.
type Pair struct {
	ID            manifest.ID
	Before, After *render.Unit
	// Selected units are reported. Judged ones are reported if they could not be compared.
	Selected, Judged bool
	// Raced is what the old spec gives on the new files, or nil if that cannot happen or changes nothing.
	Raced map[manifest.ID]bool
	// BeforeAgain and AfterAgain are second renders of a chart that may draw on chance or the clock.
	BeforeAgain, AfterAgain []manifest.Object
	// OnOldChart is what a release's new values give on the chart that Flux keeps.
	OnOldChart []manifest.Object
}

// UnitOf returns a unit of a cluster that may be nil.
func UnitOf(cluster *render.Cluster, id manifest.ID) *render.Unit {
	if cluster == nil {
		return nil
	}
	return cluster.Unit(id)
}

// isMigration reports whether the change moves the cluster from Flux v1 to Flux 2.
func (s Sides) isMigration() bool {
	return s.Before != nil && s.After != nil && s.Before.Root.Is(render.FluxV1) != s.After.Root.Is(render.FluxV1)
}

// obstacle says why a unit's own two sides cannot be compared, or returns nil.
func (s Sides) obstacle(id manifest.ID) *NotCompared {
	before, after := UnitOf(s.Before, id), UnitOf(s.After, id)
	is := func(u *render.Unit, state render.State) bool { return u != nil && u.State == state }
	found := func(outcome, format string, args ...any) *NotCompared {
		return &NotCompared{Ref(id), outcome, fmt.Sprintf(format, args...)}
	}
	switch {
	case is(after, render.Failed):
		return found(Failed, "%v", after.Failure())
	case is(before, render.Failed) && !before.IsBroken():
		return found(Failed, "in the baseline: %v", before.Failure())
	case is(after, render.Skipped):
		return found(Skipped, "%v", after.Err)
	case is(before, render.Skipped):
		return found(Skipped, "in the baseline: %v", before.Err)
	case is(before, render.Failed):
		return found(BaselineFailed, "it does not build in the baseline: %v", before.Failure())
	case before == nil || after == nil:
		return nil
	}
	// Stand-ins on one side only would show as changes, and names made from them as deletions.
	had, has := before.References(), after.References()
	for _, reference := range slices.SortedFunc(maps.Keys(had), manifest.ID.Compare) {
		stillFound, stillAsked := has[reference]
		switch lost := had[reference] && !stillFound; {
		case !stillAsked || reference == s.After.Self():
		case lost && hides(s.After, s.Before, reference):
			return found(Skipped, "it needs %s, whose Kustomization did not render", reference)
		case lost && slices.Contains(after.Missing, reference):
			return found(Skipped, "it needs %s, which this change removes from Git; unless something else supplies that, Flux fails the unit", reference)
		case !had[reference] && stillFound && hides(s.Before, s.After, reference):
			return found(BaselineFailed, "it needs %s, whose Kustomization did not render in the baseline", reference)
		}
	}
	return nil
}

// hides reports whether an object is missing from one side only because its supplier on the other did not render there.
func hides(missing, present *render.Cluster, id manifest.ID) bool {
	for supplier := present.SupplierOf(id); supplier != nil; supplier = supplier.Parent {
		if twin := missing.Unit(supplier.ID); twin != nil {
			return twin.Unrendered()
		}
	}
	return false
}

// inDoubt reports whether a unit, or one above it on either side, cannot be compared.
// Its absence from a side then means nothing.
func (c *comparison) inDoubt(id manifest.ID) bool {
	doubt, known := c.doubts[id]
	if known {
		return doubt
	}
	c.doubts[id] = false // the two sides may nest units in opposite ways
	before, after := UnitOf(c.Before, id), UnitOf(c.After, id)
	doubt = c.obstacle(id) != nil
	for _, u := range []*render.Unit{before, after} {
		switch {
		case doubt || u == nil:
		case u.Parent == nil: // the root may have another name or kind on the other side
			doubt = c.Before != nil && c.After != nil && (c.Before.Root.Unrendered() || c.After.Root.Unrendered())
		case before == nil || after == nil || before.Parent != nil && after.Parent != nil && before.Parent.ID == after.Parent.ID:
			doubt = c.inDoubt(u.Parent.ID)
		}
	}
	c.doubts[id] = doubt
	return doubt
}

// warnOfAnotherSource covers a change that points the cluster at another repository or revision, for which the working tree cannot stand.
func (c *comparison) warnOfAnotherSource() {
	if c.Before == nil || c.After == nil {
		return
	}
	if was, is := c.Before.Follows(), c.After.Follows(); was != is && was != "" && is != "" {
		reason := fmt.Sprintf("the cluster will follow %s in place of %s, and the working tree may not be what that holds", is, was)
		c.result.NotCompared = append(c.result.NotCompared, NotCompared{Ref(c.After.Self()), Skipped, reason})
	}
}
