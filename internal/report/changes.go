package report

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file has the entries that a diff and a review share.

// riskEntries has one for each reason, and gives each piece of advice once.
func riskEntries(risks []lifecycle.Risk) []entry {
	verbs := map[string]string{
		lifecycle.Deleted: "deletes", lifecycle.AtRisk: "may delete", lifecycle.Orphaned: "orphans",
		lifecycle.Refused: "cannot apply", lifecycle.Immutable: "cannot change", lifecycle.NotApplied: "will not apply the change to",
	}
	var entries []entry
	for _, risk := range risks {
		name := risk.Object.String()
		if risk.File != "" {
			name += " in " + check.Finding{File: risk.File, Line: risk.Line}.Place()
		}
		e := entry{
			Lead: verbs[risk.Type] + " ", Names: []string{name}, Tail: " (" + risk.Reason + ")" + acceptedMark(risk.Accepted),
			Label: verbs[risk.Type], Why: risk.Reason + acceptedMark(risk.Accepted),
			Warning: risk.Type != lifecycle.Orphaned, IsCritical: risk.Critical, IsPinned: risk.Critical && risk.Destroys(),
		}
		if risk.Advice != "" {
			e.Details = []string{"what to do: " + risk.Advice}
		}
		entries = append(entries, e)
	}
	entries = joined(entries)
	advised := map[string]bool{}
	for i, e := range entries {
		advice := strings.Join(e.Details, "")
		if advised[advice] {
			entries[i].Details = nil
		}
		advised[advice] = true
	}
	return entries
}

// obstacleEntries has one for each reason for which units were not compared, the failures first.
func obstacleEntries(obstacles []pairing.Obstacle) []entry {
	var entries []entry
	for _, outcome := range []string{pairing.Failed, pairing.Skipped, pairing.BaselineFailed} {
		for _, unit := range obstacles {
			if why := unit.Reason + acceptedMark(unit.Accepted); unit.Outcome == outcome {
				entries = append(entries, entry{Lead: "not compared: ", Names: []string{unit.Unit.String()}, Tail: ": " + why, Label: "not compared", Why: why, Warning: true})
			}
		}
	}
	return joined(entries)
}

// NotCompared gives a line for each reason for which units with these outcomes were not compared.
func NotCompared(cluster diff.Cluster, outcomes ...string) []string {
	var lines []string
	for _, e := range obstacleEntries(lists.Filter(cluster.NotCompared, func(unit pairing.Obstacle) bool { return slices.Contains(outcomes, unit.Outcome) })) {
		lines = append(lines, e.Lead+phrase.FirstNames(e.Names, namesShown)+e.Tail)
	}
	return lines
}

func platformLines(cluster diff.Cluster) []string {
	var lines []string
	if cluster.Kubernetes != nil {
		lines = append(lines, cluster.KubernetesUpgrade())
	}
	if cluster.Flux != nil {
		lines = append(lines, cluster.FluxUpgrade())
	}
	return lines
}

func versionEntry(what string, change diff.VersionChange) entry {
	versions := shortDigest(change.From) + " -> " + shortDigest(change.To)
	if change.From == "" {
		versions = shortDigest(change.To) + " added"
	} else if change.To == "" {
		versions = shortDigest(change.From) + " removed"
	}
	why := change.Name + " " + versions
	return entry{Lead: what + " " + why + " (", Names: []string{change.Object.String()}, Tail: ")", Label: what, Why: why, Shown: 3}
}

func versionEntries(what string, changes []diff.VersionChange) []entry {
	var entries []entry
	for _, change := range changes {
		entries = append(entries, versionEntry(what, change))
	}
	return joined(entries)
}

func shortDigest(version string) string {
	if tag, digest, found := strings.Cut(version, "sha256:"); found && len(digest) > 12 {
		return tag + "sha256:" + digest[:12]
	}
	return version
}
