package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/review"
)

// This file has what a review says before its hunks.

// verdictOf is one line, with no text from the repository, and how bad it is from 0 to 2. What clusters share counts once.
func verdictOf(result review.Result, gates []string) (line string, level int) {
	sets := map[string]model.IDs{}
	note := func(what string, id manifest.ID) {
		if sets[what] == nil {
			sets[what] = model.IDs{}
		}
		sets[what][id] = true
	}
	for _, cluster := range result.Diff.Clusters {
		for _, risk := range cluster.Risks {
			note(strings.Replace(risk.Type, lifecycle.Immutable, lifecycle.Refused, 1), risk.Object)
		}
		if len(cluster.Caveats) > 0 {
			note("caveat", manifest.ID{Name: cluster.Name})
		}
		for _, obstacle := range cluster.NotCompared {
			note("unknown", obstacle.Unit)
		}
		for _, change := range cluster.Changes {
			if change.Verdict != lifecycle.Deleted {
				note("changed", change.Object)
			}
		}
		if cluster.Ignored || cluster.Summary.Hidden > 0 {
			note("hidden", manifest.ID{})
		}
	}
	for _, effect := range result.Effects {
		note(effect.Type, effect.Object)
		if effect.Downtime != "" {
			note("downtime", effect.Object)
		}
	}
	var parts []string
	say := func(severity, count int, noun, format string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf(format, manifest.Count(count, noun)))
			level = max(level, severity)
		}
	}
	say(2, result.Test.Errors, "new error", "%s")
	say(2, len(sets[lifecycle.Refused]), "object", "%s refused")
	say(1, len(sets[lifecycle.Deleted]), "object", "deletes %s")
	say(1, len(sets[lifecycle.AtRisk]), "object", "may delete %s")
	if result.Diff.Deletes() && len(sets[lifecycle.Deleted])+len(sets[lifecycle.AtRisk]) == 0 {
		parts, level = append(parts, "deletes objects that are hidden"), max(level, 1)
	}
	say(1, len(sets[lifecycle.Orphaned]), "object", "orphans %s")
	say(1, len(sets["caveat"]), "cluster", "a caveat for %s")
	say(1, len(sets["unknown"]), "unit", "%s not compared")
	say(1, len(sets[lifecycle.NotApplied]), "object", "will not apply %s")
	say(1, result.Test.Warnings, "new warning", "%s")
	say(1, len(sets[review.Privilege]), "object", "more privilege for %s")
	say(1, len(sets[review.StaleConfig]), "workload", "stale config in %s")
	say(0, len(sets[review.Restart]), "workload", "restarts %s")
	say(1, len(sets["downtime"]), "workload", "downtime for %s")
	say(0, len(sets["changed"]), "object", "changes %s")
	if len(parts) == 0 && len(sets["hidden"]) > 0 {
		parts = []string{"all its changes are hidden"}
	}
	if slices.ContainsFunc(gates, result.Has) {
		level = max(level, 1)
	}
	if len(parts) == 0 {
		return "No object changes", 0
	}
	return []string{"Nothing stands in the way", "Look before you merge", "Do not merge"}[level] + ": " + strings.Join(parts, ", "), level
}

// partsOf leaves out the parts that have nothing to say.
func partsOf(result review.Result) []summary {
	test := summary{Title: "Findings"}
	for _, f := range result.Test.Findings {
		test.Lines = append(test.Lines, summaryLine{manifest.Printable(fmt.Sprintf("%s: %s [%s] %s", f.Place(), f.Severity, f.Check, f.Message)), true})
		for _, detail := range detailsOf(f, len(result.Diff.Clusters) > 1) {
			test.Lines = append(test.Lines, summaryLine{Text: "  " + manifest.Printable(detail)})
		}
	}
	if result.Test.Fixed > 0 {
		test.Lines = append(test.Lines, summaryLine{Text: "it fixes " + manifest.Count(result.Test.Fixed, "finding")})
	}
	notes := shared("Notes", result, func(cluster diff.Cluster, add addLines) {
		for _, change := range cluster.Changes {
			if change.Brief != "" && change.Action != diff.Removed {
				add(false, fmt.Sprintf("%s %s", change.Object, change.Brief))
			}
		}
		add(false, slices.Concat(cluster.Notices, result.Diff.Notices)...)
	})
	parts := []summary{
		shared("Destroyed, refused or not compared", result, func(cluster diff.Cluster, add addLines) {
			add(true, cluster.Caveats...)
			addRisks(cluster.Risks, add)
			add(true, NotCompared(cluster, pairing.Failed, pairing.Skipped, pairing.BaselineFailed)...)
		}),
		test,
		shared("Effects", result, func(cluster diff.Cluster, add addLines) {
			addEffects(result.Effects, cluster.Name, add)
			addVersions("chart", cluster.Charts, add)
			addVersions("image", cluster.Images, add)
		}),
		shared("Causes", result, func(cluster diff.Cluster, add addLines) { addCauses(result.Causes, cluster.Name, add) }),
		notes,
	}
	return slices.DeleteFunc(parts, func(part summary) bool { return len(part.Lines) == 0 })
}

type addLines = func(warning bool, texts ...string)

// shared gives each line once, with the clusters that have it unless all do.
func shared(title string, result review.Result, linesOf func(diff.Cluster, addLines)) summary {
	var lines manifest.Groups[summaryLine]
	for _, cluster := range result.Diff.Clusters {
		linesOf(cluster, func(warning bool, texts ...string) {
			for _, text := range texts {
				lines.Add(summaryLine{text, warning}, cluster.Name)
			}
		})
	}
	part := summary{Title: title}
	for line, names := range lines.All() {
		if names = slices.Compact(names); len(names) < len(result.Diff.Clusters) {
			line.Text += " [" + manifest.FirstNames(names, 3) + "]"
		}
		part.Lines = append(part.Lines, summaryLine{manifest.Printable(line.Text), line.Warning})
	}
	return part
}

func addEffects(effects []review.Effect, cluster string, add addLines) {
	for _, kind := range []string{review.Privilege, review.StaleConfig, review.Restart} {
		var objects manifest.Groups[[2]string]
		for _, effect := range effects {
			if effect.Cluster == cluster && effect.Type == kind {
				objects.Add([2]string{effect.Reason, effect.Downtime}, effect.Object.String())
			}
		}
		for why, names := range objects.All() {
			text := fmt.Sprintf("%s: %s (%s)", kind, manifest.FirstNames(names, namesShown), why[0])
			if why[1] != "" {
				text += ", with downtime, since " + why[1]
			}
			add(kind != review.Restart || why[1] != "", text)
		}
	}
}

func addCauses(causes []review.Cause, cluster string, add addLines) {
	var objects manifest.Groups[string]
	for _, cause := range causes {
		if cause.Cluster != cluster {
			continue
		}
		var places []string
		for _, edit := range cause.Lines {
			places = append(places, edit.String())
		}
		text := manifest.FirstNames(places, 3)
		if !cause.Certain {
			text = "one or more of " + text
		}
		objects.Add(text, cause.Object.String())
	}
	for places, names := range objects.All() {
		add(false, places+" -> "+manifest.FirstNames(names, namesShown))
	}
}

func addVersions(what string, changes []diff.VersionChange, add addLines) {
	for _, step := range []string{"a downgrade", "a major step", ""} {
		taking := slices.DeleteFunc(slices.Clone(changes), func(change diff.VersionChange) bool { return stepOf(change) != step })
		for _, line := range versionLines(what, taking) {
			add(step != "", strings.TrimSuffix(line+": "+step, ": "))
		}
	}
}

func stepOf(change diff.VersionChange) string {
	parse := func(text string) (*semver.Version, error) {
		tag, _, _ := strings.Cut(text, "@")
		if !strings.Contains(tag, ".") && len(tag) > 4 { // a date, a build number or a commit
			return nil, semver.ErrInvalidSemVer
		}
		number, _, _ := strings.Cut(tag, "-")
		return semver.NewVersion(number)
	}
	from, fromErr := parse(change.From)
	to, toErr := parse(change.To)
	switch {
	case fromErr != nil || toErr != nil:
		return ""
	case to.LessThan(from):
		return "a downgrade"
	case to.Major() > from.Major():
		return "a major step"
	}
	return ""
}
