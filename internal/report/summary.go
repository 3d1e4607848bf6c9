// Package report prints results. Text from a manifest stays text in every format.
package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// namesShown is how many objects a line names before it counts the rest.
const namesShown = 10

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
	for _, cluster := range result.Clusters {
		if !cluster.HasChanges() && len(cluster.NotCompared) == 0 {
			continue
		}
		s := summary{Title: manifest.Printable(cluster.Name + ": " + counts(cluster))}
		add := func(warning bool, texts ...string) {
			for _, text := range texts {
				s.Lines = append(s.Lines, summaryLine{manifest.Printable(text), warning})
			}
		}
		addRisks(cluster.Risks, add)
		add(true, NotCompared(cluster, diff.Failed, diff.Skipped, diff.BaselineFailed)...)
		add(false, versionLines("chart", cluster.Charts)...)
		add(false, versionLines("image", cluster.Images)...)
		for _, change := range cluster.Changes {
			if change.Brief != "" && change.Action != diff.Removed {
				add(false, fmt.Sprintf("%s (%s) %s", change.Object, change.Owner, change.Brief))
			}
		}
		for _, notice := range cluster.Notices {
			add(false, "note: "+notice)
		}
		summaries = append(summaries, s)
	}
	if last := len(summaries) - 1; last >= 0 {
		for _, notice := range result.Notices {
			summaries[last].Lines = append(summaries[last].Lines, summaryLine{Text: manifest.Printable("note: " + notice)})
		}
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
	if count := len(cluster.NotCompared); count > 0 {
		parts = append(parts, manifest.Count(count, "unit")+" not compared")
	}
	return cmp.Or(strings.Join(parts, ", "), "no object changed")
}

// grouper collects names under keys, in the order in which the keys first come.
type grouper[K comparable] struct {
	keys  []K
	names map[K][]string
}

func (g *grouper[K]) add(key K, name fmt.Stringer) {
	if g.names == nil {
		g.names = map[K][]string{}
	}
	if g.names[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.names[key] = append(g.names[key], name.String())
}

// addRisks gives each critical object a line of its own, and the rest one for each reason.
func addRisks(risks []diff.Risk, add func(warning bool, texts ...string)) {
	type line struct {
		kind, reason, advice string
		alone                diff.Ref
	}
	var lines grouper[line]
	for _, risk := range risks {
		key := line{kind: risk.Type, reason: risk.Reason, advice: risk.Advice}
		if risk.Critical {
			key.alone = risk.Object
		}
		lines.add(key, risk.Object)
	}
	verbs := map[string]string{
		diff.Deleted: "deletes", diff.AtRisk: "may delete", diff.Orphaned: "orphans", diff.Immutable: "cannot change", diff.NotApplied: "will not apply the change to",
	}
	advised := map[string]bool{"": true}
	for _, key := range lines.keys {
		add(key.kind != diff.Orphaned, fmt.Sprintf("%s %s (%s)", verbs[key.kind], manifest.FirstNames(lines.names[key], namesShown), key.reason))
		if !advised[key.advice] {
			advised[key.advice] = true
			add(false, "  what to do: "+key.advice)
		}
	}
}

// NotCompared gives a line for each reason for which units with these outcomes were not compared.
func NotCompared(cluster diff.Cluster, outcomes ...string) []string {
	var lines []string
	for _, outcome := range outcomes {
		var reasons grouper[string]
		for _, unit := range cluster.NotCompared {
			if unit.Outcome == outcome {
				reasons.add(unit.Reason, unit.Unit)
			}
		}
		for _, reason := range reasons.keys {
			lines = append(lines, fmt.Sprintf("not compared: %s: %s", manifest.FirstNames(reasons.names[reason], namesShown), reason))
		}
	}
	return lines
}

func versionLines(what string, changes []diff.VersionChange) []string {
	var groups grouper[diff.VersionChange]
	for _, change := range changes {
		groups.add(diff.VersionChange{Name: change.Name, From: change.From, To: change.To}, change.Object)
	}
	var lines []string
	for _, change := range groups.keys {
		versions := shortDigest(change.From) + " -> " + shortDigest(change.To)
		if change.From == "" {
			versions = shortDigest(change.To) + " added"
		} else if change.To == "" {
			versions = shortDigest(change.From) + " removed"
		}
		lines = append(lines, fmt.Sprintf("%s %s %s (%s)", what, change.Name, versions, manifest.FirstNames(groups.names[change], 3)))
	}
	return lines
}

func shortDigest(version string) string {
	if tag, digest, found := strings.Cut(version, "sha256:"); found && len(digest) > 12 {
		return tag + "sha256:" + digest[:12]
	}
	return version
}
