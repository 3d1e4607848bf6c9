package model

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Sides is one cluster before and after a change. A side on which it does not exist is nil.
type Sides struct {
	Name          string
	Before, After *Snapshot
	// Scopes knows the kinds that the files of either side define.
	Scopes manifest.Scopes
	// SameCapabilities is true if the files give the same APIs and version of Kubernetes on both sides.
	// SameChartAPIs says that of the CRDs in the charts that have been rendered.
	SameCapabilities, SameChartAPIs bool
	Answers                         Answers
	// Held has the releases whose charts in Git were edited with no new version, or may have been.
	Held map[manifest.ID]HeldChart
	// Hidden has what may lie below each unit that did not render, or is not followed, on either side.
	Hidden map[manifest.ID]Hidden
}

// HeldChart says which chart Flux has for a release.
type HeldChart struct {
	// Commit is "" for the baseline's.
	Commit string
	// IsUncertain is true if the clone is too shallow to rule out an earlier one.
	IsUncertain bool
}

// Comparison is a cluster whose sides are rendered as far as the change reaches.
type Comparison struct {
	Sides
	// Reached are the units that the change can affect, in order. The rest are the same on both sides.
	Reached []Pair
	// Unfollowed are the units that the walk does not follow, and that may read a changed file.
	Unfollowed []Unfollowed
	// Earlier is true if Before is older than the baseline, and stands for only some units.
	Earlier bool
	// Rehearsal has the verdicts on the objects that change, or is nil.
	Rehearsal *Rehearsal
}

// Pair is one unit before and after. A side on which it does not exist is nil.
type Pair struct {
	ID            manifest.ID
	Before, After *Unit
	// Selected units are reported. Judged ones are reported if they could not be compared.
	Selected, Judged bool
	// OnlyRisks marks a selected unit whose changes are not shown.
	OnlyRisks bool
	// Through is a changed file or object that only something hidden below the unit may read, or "".
	Through string
}

// Latest is the cluster after the change or, if that removes it, before.
func (s Sides) Latest() *Snapshot { return cmp.Or(s.After, s.Before) }

// HasBoth reports whether the cluster exists on both sides.
func (s Sides) HasBoth() bool { return s.Before != nil && s.After != nil }

// Existing lists the sides on which the cluster exists.
func (s Sides) Existing() []*Snapshot {
	return slices.DeleteFunc([]*Snapshot{s.Before, s.After}, func(side *Snapshot) bool { return side == nil })
}

// IsMigration reports whether the change moves the cluster from Flux v1 to Flux 2.
func (s Sides) IsMigration() bool {
	return s.HasBoth() && s.Before.Root.Is(FluxV1) != s.After.Root.Is(FluxV1)
}

// Pair returns a unit on both sides.
func (s Sides) Pair(id manifest.ID) Pair {
	return Pair{ID: id, Before: s.Before.Unit(id), After: s.After.Unit(id)}
}

// Pairs lists every unit known on either side, in order.
func (s Sides) Pairs() []Pair {
	var pairs []Pair
	for _, side := range s.Existing() {
		for _, u := range side.Units {
			if side == s.Before || s.Before.Unit(u.ID) == nil {
				pairs = append(pairs, s.Pair(u.ID))
			}
		}
	}
	slices.SortFunc(pairs, func(a, b Pair) int { return a.ID.Compare(b.ID) })
	return pairs
}

// HasBoth reports whether the unit exists on both sides.
func (p Pair) HasBoth() bool { return p.Before != nil && p.After != nil }

// Latest is the unit after the change or, if that removes it, before.
func (p Pair) Latest() *Unit { return cmp.Or(p.After, p.Before) }

// IsRelease reports whether the unit is a HelmRelease.
func (p Pair) IsRelease() bool { return p.ID.Kind == manifest.HelmRelease }

// Either reports whether something holds on a side on which the unit exists.
func (p Pair) Either(holds func(*Unit) bool) bool {
	if p.Before != nil && holds(p.Before) {
		return true
	}
	return p.After != nil && holds(p.After)
}

// Demand is what has to be made before a cluster can be judged.
type Demand struct {
	// Build has the Kustomizations to build.
	Build IDs
	// Plan has the releases that need their keys, for which no chart is fetched.
	// Read has those whose charts are to be fetched, which makes their keys exact, and Render those to render.
	Plan, Read, Render IDs
	// Installed has the releases that exist already, so that what only an upgrade applies counts too.
	Installed IDs
	Questions []Question
}

// IDs is a set of identities.
type IDs map[manifest.ID]bool

// ChangesParent reports whether the unit exists on both sides, under different units.
func (p Pair) ChangesParent() bool { return p.HasBoth() && parentID(p.Before) != parentID(p.After) }

// ChangesSpec reports whether the unit exists on one side only, or with different specs.
func (p Pair) ChangesSpec() bool {
	return !p.HasBoth() || !reflect.DeepEqual(p.Before.Manifest["spec"], p.After.Manifest["spec"])
}

func parentID(u *Unit) manifest.ID {
	if u.Parent == nil {
		return manifest.ID{}
	}
	return u.Parent.ID
}

// Resumes reports whether the change takes a unit out of suspension.
func (p Pair) Resumes() bool {
	return p.HasBoth() && p.Before.Manifest.Suspended() && !p.After.Manifest.Suspended()
}

// ChangesChartVersion reports whether the unit exists on both sides, with different versions of a chart.
func (p Pair) ChangesChartVersion() bool {
	return p.HasBoth() && p.Before.Chart.Version != p.After.Chart.Version
}

// IsLeftAlone holds for a release for which only its cluster changes. Flux does not upgrade it for that.
func (p Pair) IsLeftAlone() bool {
	return p.HasBoth() && p.Before.Chart.IsRead && p.Before.Chart.Own == p.After.Chart.Own
}

// KeepsChart holds for a release whose chart in Git Flux does not package again, whatever its files now hold.
func (p Pair) KeepsChart() bool {
	if !p.HasBoth() {
		return false
	}
	was, is := p.Before.Chart, p.After.Chart
	hasSameVersion := was.InGit && is.InGit && was.Version == is.Version
	return hasSameVersion && p.Before.Manifest.HasSameHelmChart(p.After.Manifest)
}
