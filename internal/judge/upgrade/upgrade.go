// Package upgrade says what a new version of a chart means for the releases that take it.
// The charts' files only pick what to try: a value counts once another render has shown its effect.
package upgrade

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Upgrade is the account of one chart's step. Its JSON field names are a public interface.
type Upgrade struct {
	Chart    string    `json:"chart"`
	From     string    `json:"from"`
	To       string    `json:"to"`
	AppFrom  string    `json:"appFrom"`
	AppTo    string    `json:"appTo"`
	Releases []Release `json:"releases"`
	Points   []Point   `json:"points"`
}

// Release is one in a cluster.
type Release struct {
	Cluster string      `json:"cluster" mask:"-"`
	Release manifest.ID `json:"release"`
}

// The types of a Point.
const (
	Deprecated  = "deprecated"
	UnreadValue = "unread-value"
	CRD         = "crd"
	Pin         = "pin"
	Default     = "default"
	Unsettled   = "unsettled"
	ChartNote   = "chart-note"
	CRDGrowth   = "crd-growth"
)

// PointTypes lists them, the most important first.
func PointTypes() []string {
	return []string{Deprecated, UnreadValue, CRD, Pin, Default, Unsettled, ChartNote, CRDGrowth}
}

// Point is one thing to know of an upgrade.
type Point struct {
	Type string `json:"type" mask:"-"`
	Text string `json:"text"`
	// Key is a value, as --set spells it. MovedTo is where the new chart has it.
	Key     string `json:"key,omitempty"`
	MovedTo string `json:"movedTo,omitempty"`
	// Before and After are a default in the two charts. For a pin, they are the pinned image and the chart's own.
	Before any `json:"before,omitempty"`
	After  any `json:"after,omitempty"`
	// File and Line are where a release sets the value.
	File string `json:"file,omitempty" mask:"-"`
	Line int    `json:"line,omitempty"`
	// Fields are the versions or fields of a CRD, and Instances the objects in Git that they touch.
	Fields    []string      `json:"fields,omitempty"`
	Instances []manifest.ID `json:"instances,omitempty"`
	// Releases are those of the upgrade for which it holds.
	Releases []Release `json:"releases"`
}

// Render answers questions about one release, in their order. Calls may come at once.
type Render func([]model.Question) ([]model.Answer, error)

// Bumped lists the shown releases that take another version of their chart.
func Bumped(paired *pairing.Pairing) []model.Pair {
	return lists.Filter(paired.Compared, func(pair model.Pair) bool {
		if !pair.HasBoth() || !paired.IsShown(pair.ID) {
			return false
		}
		was, is := pair.Before.Chart, pair.After.Chart
		isRead := was.Vocabulary != nil && is.Vocabulary != nil
		return isRead && was.Name == is.Name && diff.VersionChange{From: was.Version, To: is.Version}.ChangesVersion()
	})
}

// Of gives the account for one of those.
func Of(paired *pairing.Pairing, pair model.Pair, render Render) (Upgrade, error) {
	was, is := pair.Before.Chart, pair.After.Chart
	b := newBump(paired.Sides, pair, render)
	tried, err := b.search((*bump).unreadValues, (*bump).pins, (*bump).defaults)
	points := slices.Concat(chartNotes(was.About, is.About), crdPoints(paired, pair.ID), tried)
	releases := []Release{{paired.Name, pair.ID}}
	for i := range points {
		points[i].Releases = releases
	}
	return Upgrade{
		Chart: is.Name, From: was.Version, To: is.Version, AppFrom: was.About.AppVersion, AppTo: is.About.AppVersion,
		Releases: releases, Points: points,
	}, err
}

// Merge makes one account of those of the same step.
func Merge(upgrades []Upgrade) []Upgrade {
	all := []Upgrade{}
	for _, next := range upgrades {
		at := slices.IndexFunc(all, func(u Upgrade) bool { return u.Chart == next.Chart && u.From == next.From && u.To == next.To })
		if at < 0 {
			at = len(all)
			all = append(all, next)
			all[at].Releases, all[at].Points = nil, []Point{}
		}
		all[at].Releases = lists.Extended(all[at].Releases, next.Releases)
		for _, point := range next.Points {
			all[at].Points = withPoint(all[at].Points, point)
		}
	}
	for _, u := range all {
		slices.SortStableFunc(u.Points, func(a, b Point) int { return slices.Index(PointTypes(), a.Type) - slices.Index(PointTypes(), b.Type) })
	}
	return all
}

func withPoint(points []Point, point Point) []Point {
	at := slices.IndexFunc(points, func(other Point) bool {
		other.Releases = point.Releases
		return other.Text == point.Text && reflect.DeepEqual(other, point)
	})
	if at < 0 {
		return append(points, point)
	}
	points[at].Releases = lists.Extended(points[at].Releases, point.Releases)
	return points
}
