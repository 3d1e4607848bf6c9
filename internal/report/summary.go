// Package report prints results. Text from a manifest stays text in every format.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// namesShown is how many objects a line names before it counts the rest.
const namesShown = 10

const noChange = "no object changed"

// summary is the part of a diff that is never cut, for one cluster.
type summary struct {
	Title string
	Lines []summaryLine
}

type summaryLine struct {
	Text    string
	Warning bool
}

// summarise leaves out the clusters with nothing to say.
func summarise(result diff.Result) []summary {
	var summaries []summary
	if fault := result.BaselineFault; fault != "" {
		summaries = append(summaries, summary{Title: "the baseline is wrong", Lines: []summaryLine{{manifest.Printable(fault), true}}})
	}
	for _, cluster := range result.Clusters {
		if !cluster.HasChanges() && len(platformLines(cluster))+len(cluster.NotCompared)+len(cluster.Notices)+len(cluster.Caveats) == 0 {
			continue
		}
		s := summary{Title: manifest.Printable(cluster.Name + ": " + counts(cluster))}
		entries := slices.Concat(
			said(true, "", cluster.Caveats...), riskEntries(cluster.Risks),
			obstacleEntries(cluster.NotCompared), said(false, "", platformLines(cluster)...),
			versionEntries("chart", cluster.Charts), versionEntries("image", cluster.Images),
		)
		for _, e := range entries {
			s.Lines = append(s.Lines, e.wholeLines()...)
		}
		add := func(text string) { s.Lines = append(s.Lines, summaryLine{Text: manifest.Printable(text)}) }
		for _, change := range cluster.Changes {
			if change.Brief != "" && change.Action != diff.Removed {
				add(fmt.Sprintf("%s (%s) %s", change.Object, change.Owner, change.Brief))
			}
		}
		for _, notice := range cluster.Notices {
			add("note: " + notice)
		}
		summaries = append(summaries, s)
	}
	if len(summaries) == 0 && len(result.Notices) > 0 {
		summaries = []summary{{Title: noChange}}
	}
	for _, notice := range result.Notices {
		last := &summaries[len(summaries)-1]
		last.Lines = append(last.Lines, summaryLine{Text: manifest.Printable("note: " + notice)})
	}
	return summaries
}

func counts(cluster diff.Cluster) string {
	var parts []string
	s := cluster.Summary
	for i, count := range []int{s.Changed, s.Added, s.Deleted, s.AtRisk, s.Orphaned} {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, []string{"changed", "added", "deleted", "at risk", "orphaned"}[i]))
		}
	}
	if len(cluster.Risks) == 0 && !cluster.Deletes && cluster.Removes() { // as between two clusters
		removed := lists.Filter(cluster.Changes, func(change diff.Change) bool { return change.Action == diff.Removed })
		parts = append(parts, fmt.Sprintf("%d removed", len(removed)))
	}
	if refused := lists.Filter(cluster.Risks, func(r lifecycle.Risk) bool { return r.Type == lifecycle.Refused }); len(refused) > 0 {
		parts = append(parts, fmt.Sprintf("%d refused", len(refused)))
	}
	if count := len(cluster.NotCompared); count > 0 {
		parts = append(parts, phrase.Count(count, "unit")+" not compared")
	}
	return cmp.Or(strings.Join(parts, ", "), noChange)
}
