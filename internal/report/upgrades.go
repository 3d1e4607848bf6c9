package report

import (
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/upgrade"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file words the accounts of charts, and what came of looking up images.

// upgradeEntries gives each type of point fewer lines the more charts there are.
func upgradeEntries(result review.Result) []entry {
	const linesForAType = 6
	var entries []entry
	for _, u := range result.Upgrades {
		head := versionEntry("chart", diff.VersionChange{Name: u.Chart, From: u.From, To: u.To})
		head.Names = namesOfReleases(u.Releases)
		if clusters := clustersOfReleases(u.Releases); len(clusters) < len(result.Diff.Clusters) {
			head.Where = phrase.FirstNames(clusters, 2)
		}
		head.Tail += appVersions(u)
		head.Why += appVersions(u)
		entries = append(entries, head)
		shown := max(1, linesForAType/len(result.Upgrades))
		for _, kind := range upgrade.PointTypes() {
			points := lists.Filter(u.Points, func(point upgrade.Point) bool { return point.Type == kind })
			for i, point := range points[:min(shown, len(points))] {
				if i == shown-1 && len(points) > shown {
					point.Text += fmt.Sprintf(" (and %d more, which -o json lists)", len(points)-shown)
				}
				entries = append(entries, pointEntry(u, point))
			}
		}
	}
	return entries
}

func appVersions(u upgrade.Upgrade) string {
	switch {
	case u.AppFrom == "" || u.AppTo == "":
		return ""
	case u.AppFrom == u.AppTo:
		return ", still app " + u.AppTo
	}
	return ", app " + u.AppFrom + " -> " + u.AppTo
}

func pointEntry(u upgrade.Upgrade, point upgrade.Point) entry {
	label := map[string]string{
		upgrade.Deprecated: "deprecated", upgrade.UnreadValue: "value", upgrade.CRD: "CRD", upgrade.Pin: "pin",
		upgrade.Default: "default", upgrade.Unsettled: "not known", upgrade.ChartNote: "the chart says", upgrade.CRDGrowth: "CRDs",
	}[point.Type]
	e := entry{Lead: "  " + label + ": " + point.Text, Label: label, Why: point.Text, Shown: 2}
	switch {
	case point.File != "":
		e.Names = []string{check.Finding{File: point.File, Line: point.Line}.Place()}
	case len(namesOfReleases(point.Releases)) < len(namesOfReleases(u.Releases)):
		e.Names = namesOfReleases(point.Releases)
	case len(point.Releases) < len(u.Releases):
		e.Where = phrase.FirstNames(clustersOfReleases(point.Releases), 2)
	}
	if e.Names != nil {
		e.Lead, e.Tail = e.Lead+" (", ")"
	}
	return e
}

func namesOfReleases(releases []upgrade.Release) []string {
	var names []string
	for _, release := range releases {
		names = append(names, release.Release.String())
	}
	return lists.Set(names)
}

func clustersOfReleases(releases []upgrade.Release) []string {
	var names []string
	for _, release := range releases {
		names = append(names, release.Cluster)
	}
	return lists.Set(names)
}

// hasAccount reports whether the part on upgrades speaks of a release.
func hasAccount(result review.Result, cluster string, release manifest.ID) bool {
	return slices.ContainsFunc(result.Upgrades, func(u upgrade.Upgrade) bool {
		return slices.Contains(u.Releases, upgrade.Release{Cluster: cluster, Release: release})
	})
}

// imageEntries has the images that were looked up, and gave no finding.
func imageEntries(images []review.Image) []entry {
	var entries []entry
	present := 0
	for _, image := range images {
		label := "image not checked"
		if image.IsPresent() {
			label = "platforms not checked"
			present++
		}
		if image.Reason != "" {
			entries = append(entries, entry{Lead: label + ": ", Names: []string{shortDigest(image.Reference)}, Tail: " (" + image.Reason + ")", Label: label, Why: image.Reason, Shown: 3})
		}
	}
	if entries = joined(entries); present > 0 {
		entries = append(entries, said(false, "images", "found "+phrase.Count(present, "new image")+" in the registries")...)
	}
	return entries
}
