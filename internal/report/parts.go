package report

import (
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file has what a review says between its verdict and its hunks.

const acceptTitle = "If that is meant"

// partsOf leaves out the parts that have nothing to say.
func partsOf(judged gate.Review, options Options) []part {
	result := judged.Result
	parts := []part{
		{Title: "Destroyed, refused or not compared", Yields: 2, Entries: append(gapsOf(result), shared(result, harmIn)...)},
		{Title: acceptTitle, Yields: 4, Entries: said(false, "", Acceptances(judged.Verdict, options.AcceptsTrailers)...)},
		{Title: "Findings", Yields: 2, Entries: findingEntries(result)},
		{Title: "Clusters", Yields: 6, Entries: reachEntries(result.Diff.Clusters)},
		{Title: "Effects", Yields: 2, Entries: warningsFirst(shared(result, effectsIn))},
		{Title: "Upgrades", Yields: 3, Entries: upgradeEntries(result)},
		{Title: "Causes", Yields: 9, Entries: shared(result, causesIn), IsAside: true},
		{Title: "Notes", Yields: 7, Entries: shared(result, notesIn), IsAside: true},
	}
	return slices.DeleteFunc(parts, func(p part) bool { return len(p.Entries) == 0 })
}

func warningsFirst(entries []entry) []entry {
	isWarning := func(e entry) bool { return e.Warning }
	return append(lists.Filter(entries, isWarning), lists.Without(entries, isWarning)...)
}

// shared says each thing once, with the clusters that have it unless all do. A loss of data keeps the clusters of each object.
func shared(result review.Result, entriesIn func(review.Result, diff.Cluster) []entry) []entry {
	type subject struct{ lead, tail, name string }
	var entries []entry
	var subjects []subject
	var clusters phrase.Groups[subject]
	for _, cluster := range result.Diff.Clusters {
		for _, e := range entriesIn(result, cluster) {
			for _, own := range e.apart() {
				about := subject{lead: e.Lead, tail: e.Tail}
				if e.IsCritical {
					about.name = own.Names[0]
				}
				clusters.Add(about, cluster.Name)
				entries, subjects = append(entries, own), append(subjects, about)
			}
		}
	}
	where := map[subject]string{}
	for about, names := range clusters.All() {
		if len(names) < len(result.Diff.Clusters) {
			where[about] = phrase.FirstNames(names, 2)
		}
	}
	for i := range entries {
		entries[i].Where = where[subjects[i]]
	}
	return joined(entries)
}

// apart has an entry for each name of a critical one.
func (e entry) apart() []entry {
	if !e.IsCritical {
		return []entry{e}
	}
	var entries []entry
	for _, name := range e.Names {
		own := e
		own.Names = []string{name}
		entries = append(entries, own)
	}
	return entries
}

// gapsOf words the comparisons that never happened.
func gapsOf(result review.Result) []entry {
	var entries []entry
	if fault := result.Diff.BaselineFault; fault != "" {
		entries = said(true, "wrong baseline", fault)
	}
	if missing := result.Clusters.Missing; len(missing) > 0 {
		const advice = "run the jobs again, or name the clusters that count with --cluster"
		entries = append(entries, entry{Lead: "no result for ", Names: missing, Tail: "; " + advice, Label: "no result", Why: advice, Warning: true})
	}
	return entries
}

func harmIn(result review.Result, cluster diff.Cluster) []entry {
	entries := append(said(true, "caveat", cluster.Caveats...), riskEntries(cluster.Risks)...)
	if count := len(cluster.AllRisks()) - len(cluster.Risks); count > 0 {
		entries = append(entries, said(true, "hidden", phrase.Count(count, "deleted or refused object")+" hidden by --skip-kinds or --show-only")...)
	}
	explained := map[manifest.ID]bool{}
	for _, finding := range result.Test.Findings {
		if finding.Check == "build" && slices.Contains(finding.Clusters, cluster.Name) {
			for _, unit := range append([]manifest.ID{finding.Unit}, finding.AlsoIn...) {
				explained[unit] = true
			}
		}
	}
	obstacles := slices.Clone(cluster.NotCompared)
	for i, obstacle := range obstacles {
		if obstacle.Outcome == pairing.Failed && explained[obstacle.Unit] {
			obstacles[i].Reason = "it does not render, as the findings say"
		}
	}
	return append(entries, obstacleEntries(obstacles)...)
}

func findingEntries(result review.Result) []entry {
	var entries []entry
	for _, f := range result.Test.Findings {
		entries = append(entries, findingEntry(f, len(result.Diff.Clusters) > 1))
	}
	if result.Diff.HasChanges() {
		entries = append(entries, said(false, "policies", result.Test.Policies...)...)
	}
	entries = append(entries, imageEntries(result.Images)...)
	if result.Test.Fixed > 0 {
		entries = append(entries, said(false, "fixed", "it fixes "+phrase.Count(result.Test.Fixed, "finding"))...)
	}
	if line := stillFailing(result.StillFailing); line != "" {
		entries = append(entries, said(false, "as before", line)...)
	}
	return entries
}

func findingEntry(f check.Finding, hasSeveralClusters bool) entry {
	return entry{
		Names: []string{f.Place()}, Tail: fmt.Sprintf(": %s [%s] %s", f.Severity, f.Check, f.Message),
		Label: f.Severity + ": " + f.Check, Why: f.Message, Details: detailsOf(f, hasSeveralClusters), Warning: true,
	}
}

func stillFailing(failing []review.Failing) string {
	var names []string
	for _, f := range failing {
		names = append(names, f.Unit.String())
	}
	switch names = lists.Set(names); len(names) {
	case 0:
		return ""
	case 1:
		return "1 unit still fails, as in the baseline: " + names[0]
	}
	return fmt.Sprintf("%d units still fail, as in the baseline: %s", len(names), phrase.FirstNames(names, 3))
}

// reachEntries has one for all the clusters with the same counts, those with the most changes first.
func reachEntries(clusters []diff.Cluster) []entry {
	if len(clusters) < 2 || !slices.ContainsFunc(clusters, diff.Cluster.IsReached) {
		return nil
	}
	clusters = slices.Clone(clusters)
	slices.SortStableFunc(clusters, func(a, b diff.Cluster) int { return len(b.Changes) - len(a.Changes) })
	var entries []entry
	for _, cluster := range clusters {
		what := counts(cluster)
		if what == noChange && cluster.IsReached() {
			what = "changes that are hidden, or not applied"
		}
		entries = append(entries, entry{Names: []string{cluster.Name}, Tail: ": " + what, Why: what, Shown: namesShown})
	}
	return joined(entries)
}

func causesIn(result review.Result, cluster diff.Cluster) []entry {
	var entries []entry
	for _, cause := range result.Causes {
		if cause.Cluster != cluster.Name {
			continue
		}
		var places []string
		for _, edit := range cause.Lines {
			places = append(places, edit.String())
		}
		text := phrase.FirstNames(places, 2)
		if !cause.Certain {
			text = "one or more of " + text
		}
		entries = append(entries, entry{Lead: text + " -> ", Names: []string{cause.Object.String()}, Why: text, Shown: 3})
	}
	return joined(entries)
}

func notesIn(result review.Result, cluster diff.Cluster) []entry {
	entries := said(false, "", slices.Concat(cluster.Notices, result.Diff.Notices)...)
	for _, change := range cluster.Changes {
		isTold := change.Object.Kind == manifest.CRD && change.Action == diff.Changed && hasAccount(result, cluster.Name, change.Owner)
		if change.Brief != "" && change.Action != diff.Removed && !isTold {
			entries = append(entries, entry{Names: []string{change.Object.String()}, Tail: " " + change.Brief, Why: change.Brief, Shown: 3})
		}
	}
	return joined(entries)
}
