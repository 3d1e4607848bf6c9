// Package report prints results. Text from a manifest stays text in every format.
package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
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
		if !cluster.HasChanges() && cluster.Kubernetes == nil && len(cluster.NotCompared)+len(cluster.Notices)+len(cluster.Caveats) == 0 {
			continue
		}
		s := summary{Title: manifest.Printable(cluster.Name + ": " + counts(cluster))}
		add := func(warning bool, texts ...string) {
			for _, text := range texts {
				s.Lines = append(s.Lines, summaryLine{manifest.Printable(text), warning})
			}
		}
		add(true, cluster.Caveats...)
		addRisks(cluster.Risks, add)
		add(true, NotCompared(cluster, pairing.Failed, pairing.Skipped, pairing.BaselineFailed)...)
		add(false, kubernetesLines(cluster)...)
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

// addRisks gives each critical object a line of its own, and the rest one for each reason.
func addRisks(risks []lifecycle.Risk, add func(warning bool, texts ...string)) {
	type line struct {
		kind, reason, advice string
		alone                manifest.ID
		accepted             bool
	}
	var lines phrase.Groups[line]
	for _, risk := range risks {
		key := line{kind: risk.Type, reason: risk.Reason, advice: risk.Advice, accepted: risk.Accepted}
		if risk.Critical {
			key.alone = risk.Object
		}
		name := risk.Object.String()
		if risk.File != "" {
			name += " in " + check.Finding{File: risk.File, Line: risk.Line}.Place()
		}
		lines.Add(key, name)
	}
	verbs := map[string]string{
		lifecycle.Deleted: "deletes", lifecycle.AtRisk: "may delete", lifecycle.Orphaned: "orphans",
		lifecycle.Refused: "cannot apply", lifecycle.Immutable: "cannot change", lifecycle.NotApplied: "will not apply the change to",
	}
	advised := map[string]bool{"": true}
	for key, names := range lines.All() {
		text := fmt.Sprintf("%s %s (%s)", verbs[key.kind], phrase.FirstNames(names, namesShown), key.reason)
		add(key.kind != lifecycle.Orphaned, text+acceptedMark(key.accepted))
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
		var reasons phrase.Groups[string]
		for _, unit := range cluster.NotCompared {
			if unit.Outcome == outcome {
				reasons.Add(unit.Reason+acceptedMark(unit.Accepted), unit.Unit.String())
			}
		}
		for reason, names := range reasons.All() {
			lines = append(lines, fmt.Sprintf("not compared: %s: %s", phrase.FirstNames(names, namesShown), reason))
		}
	}
	return lines
}

func kubernetesLines(cluster diff.Cluster) []string {
	change := cluster.Kubernetes
	if change == nil {
		return nil
	}
	return []string{fmt.Sprintf("Kubernetes %s -> %s (%s)", change.From, change.To, change.StatedIn)}
}

func versionLines(what string, changes []diff.VersionChange) []string {
	var groups phrase.Groups[diff.VersionChange]
	for _, change := range changes {
		groups.Add(diff.VersionChange{Name: change.Name, From: change.From, To: change.To}, change.Object.String())
	}
	var lines []string
	for change, names := range groups.All() {
		versions := shortDigest(change.From) + " -> " + shortDigest(change.To)
		if change.From == "" {
			versions = shortDigest(change.To) + " added"
		} else if change.To == "" {
			versions = shortDigest(change.From) + " removed"
		}
		lines = append(lines, fmt.Sprintf("%s %s %s (%s)", what, change.Name, versions, phrase.FirstNames(names, 3)))
	}
	return lines
}

func shortDigest(version string) string {
	if tag, digest, found := strings.Cut(version, "sha256:"); found && len(digest) > 12 {
		return tag + "sha256:" + digest[:12]
	}
	return version
}
