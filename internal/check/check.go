package check

import (
	"cmp"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Run applies the analyzers.
func Run(analyzers []Analyzer, input Input) Result {
	pass := &Pass{Input: input, positions: map[string]manifest.Positions{}}
	var shown, silenced []Finding
	for _, analyzer := range analyzers {
		for _, finding := range analyzer.Run(pass) {
			finding.Check = analyzer.Name
			finding.Severity = cmp.Or(finding.Severity, analyzer.Severity)
			if slices.ContainsFunc(input.Silences, func(silence Silence) bool { return silence.hides(finding) }) {
				silenced = append(silenced, finding)
			} else {
				shown = append(shown, finding)
			}
		}
	}
	result := Result{
		Version: 1, Units: outcomes(input, shown), Findings: merged(shown),
		Silenced: len(merged(silenced)), WithoutSchema: len(pass.withoutSchema),
		KindsWithoutSchema: append([]string{}, slices.Compact(slices.Sorted(slices.Values(pass.withoutSchema)))...),
		Notices:            append([]string{}, pass.notices...),
	}
	for _, finding := range result.Findings {
		if finding.Severity == Error {
			result.Errors++
		} else {
			result.Warnings++
		}
	}
	return result
}

// merged gives a finding that several clusters share once. Errors come first, each severity by file and line.
func merged(findings []Finding) []Finding {
	type identity struct{ check, place, severity, message string }
	distinct := []Finding{}
	first := map[identity]int{}
	for _, finding := range findings {
		key := identity{finding.Check, finding.Place(), finding.Severity, finding.Message}
		at, seen := first[key]
		switch {
		case !seen:
			first[key] = len(distinct)
			distinct = append(distinct, finding)
		case !slices.Contains(distinct[at].Clusters, finding.Clusters[0]):
			distinct[at].Clusters = append(distinct[at].Clusters, finding.Clusters[0])
		}
	}
	slices.SortStableFunc(distinct, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	return distinct
}

// outcomes lists the selected units, and those that may be hiding some.
func outcomes(input Input, findings []Finding) []Unit {
	errors := map[Unit]int{}
	for _, finding := range findings {
		if finding.Severity == Error {
			errors[Unit{Cluster: finding.Clusters[0], Unit: finding.Unit}]++
		}
	}
	units := []Unit{}
	for _, cluster := range input.Snapshots {
		for _, u := range cluster.Select(input.Selection.Concerns) {
			if !input.Selection.Has(u) && !u.Unrendered() {
				continue
			}
			state := u.State
			if u.Failure.Blame == model.NoConsent {
				state = model.Skipped
			}
			units = append(units, Unit{
				Cluster: cluster.Dir, Unit: u.ShownID(), State: state.String(), Reason: u.Why(),
				Objects: len(u.Objects), Errors: errors[Unit{Cluster: cluster.Dir, Unit: u.ShownID()}],
			})
		}
	}
	return units
}
