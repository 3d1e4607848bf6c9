package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file has what a review says between its verdict and its hunks.

// partsOf leaves out the parts that have nothing to say.
func partsOf(judged gate.Review, options Options) []summary {
	result := judged.Result
	test := summary{Title: "Findings"}
	for _, f := range result.Test.Findings {
		test.Lines = append(test.Lines, summaryLine{manifest.Printable(fmt.Sprintf("%s: %s [%s] %s", f.Place(), f.Severity, f.Check, f.Message)), true})
		for _, detail := range detailsOf(f, len(result.Diff.Clusters) > 1) {
			test.Lines = append(test.Lines, summaryLine{Text: "  " + manifest.Printable(detail)})
		}
	}
	if result.Test.Fixed > 0 {
		test.Lines = append(test.Lines, summaryLine{Text: "it fixes " + phrase.Count(result.Test.Fixed, "finding")})
	}
	if line := stillFailing(result.StillFailing); line != "" {
		test.Lines = append(test.Lines, summaryLine{Text: manifest.Printable(line)})
	}
	accept := summary{Title: "If that is meant"}
	for _, line := range Acceptances(judged.Verdict, options.AcceptsTrailers) {
		accept.Lines = append(accept.Lines, summaryLine{Text: line})
	}
	notes := shared("Notes", result, func(cluster diff.Cluster, add addLines) {
		for _, change := range cluster.Changes {
			if change.Brief != "" && change.Action != diff.Removed {
				add(false, fmt.Sprintf("%s %s", change.Object, change.Brief))
			}
		}
		add(false, slices.Concat(cluster.Notices, result.Diff.Notices)...)
	})
	harm := shared("Destroyed, refused or not compared", result, func(cluster diff.Cluster, add addLines) {
		add(true, cluster.Caveats...)
		addRisks(cluster.Risks, add)
		if count := len(cluster.AllRisks()) - len(cluster.Risks); count > 0 {
			add(true, phrase.Count(count, "deleted or refused object")+" hidden by --skip-kinds or --show-only")
		}
		add(true, NotCompared(cluster, pairing.Failed, pairing.Skipped, pairing.BaselineFailed)...)
	})
	harm.Lines = append(gapsOf(result), harm.Lines...)
	parts := []summary{
		harm,
		accept,
		test,
		shared("Effects", result, func(cluster diff.Cluster, add addLines) {
			addEffects(result.Effects, cluster.Name, add)
			add(false, kubernetesLines(cluster)...)
			addVersions("chart", cluster.Charts, add)
			addVersions("image", cluster.Images, add)
		}),
		shared("Causes", result, func(cluster diff.Cluster, add addLines) { addCauses(result.Causes, cluster.Name, add) }),
		notes,
	}
	return slices.DeleteFunc(parts, func(part summary) bool { return len(part.Lines) == 0 })
}

// gapsOf words the comparisons that never happened.
func gapsOf(result review.Result) []summaryLine {
	var lines []summaryLine
	if fault := result.Diff.BaselineFault; fault != "" {
		lines = append(lines, summaryLine{manifest.Printable(fault), true})
	}
	if missing := result.Clusters.Missing; len(missing) > 0 {
		text := "no result for " + phrase.FirstNames(missing, namesShown) + "; run the jobs again, or name the clusters that count with --cluster"
		lines = append(lines, summaryLine{manifest.Printable(text), true})
	}
	return lines
}

func stillFailing(failing []review.Failing) string {
	var names []string
	for _, f := range failing {
		names = append(names, f.Unit.String())
	}
	slices.Sort(names)
	switch names = slices.Compact(names); len(names) {
	case 0:
		return ""
	case 1:
		return "1 unit still fails, as in the baseline: " + names[0]
	}
	return fmt.Sprintf("%d units still fail, as in the baseline: %s", len(names), phrase.FirstNames(names, 3))
}

type addLines = func(warning bool, texts ...string)

// shared gives each line once, with the clusters that have it unless all do.
func shared(title string, result review.Result, linesOf func(diff.Cluster, addLines)) summary {
	var lines phrase.Groups[summaryLine]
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
			line.Text += " [" + phrase.FirstNames(names, 3) + "]"
		}
		part.Lines = append(part.Lines, summaryLine{manifest.Printable(line.Text), line.Warning})
	}
	return part
}

func addEffects(effects []review.Effect, cluster string, add addLines) {
	for _, kind := range []string{review.Privilege, review.StaleConfig, review.Restart} {
		var objects phrase.Groups[review.Effect]
		for _, effect := range effects {
			if effect.Cluster == cluster && effect.Type == kind {
				objects.Add(review.Effect{Reason: effect.Reason, Downtime: effect.Downtime, Accepted: effect.Accepted}, effect.Object.String())
			}
		}
		for why, names := range objects.All() {
			text := fmt.Sprintf("%s: %s (%s)", kind, phrase.FirstNames(names, namesShown), why.Reason)
			if why.Downtime != "" {
				text += ", with downtime, since " + why.Downtime
			}
			isRoutine := kind == review.Restart && why.Downtime == ""
			add(!isRoutine && !why.Accepted, text+acceptedMark(why.Accepted))
		}
	}
}

func addCauses(causes []review.Cause, cluster string, add addLines) {
	var objects phrase.Groups[string]
	for _, cause := range causes {
		if cause.Cluster != cluster {
			continue
		}
		var places []string
		for _, edit := range cause.Lines {
			places = append(places, edit.String())
		}
		text := phrase.FirstNames(places, 3)
		if !cause.Certain {
			text = "one or more of " + text
		}
		objects.Add(text, cause.Object.String())
	}
	for places, names := range objects.All() {
		add(false, places+" -> "+phrase.FirstNames(names, namesShown))
	}
}

func addVersions(what string, changes []diff.VersionChange, add addLines) {
	for _, step := range []string{"a downgrade", "a major step", ""} {
		taking := lists.Filter(changes, func(change diff.VersionChange) bool { return stepOf(change) == step })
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
