package check

import (
	"cmp"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func newPass(input Input, known *inventories) *Pass {
	return &Pass{Input: input, positions: map[string]manifest.Positions{}, lines: map[string][]string{}, isManifest: map[string]bool{}, inventories: known}
}

// Questions lists the other renders that the analyzers need of a cluster, and do not have yet.
func Questions(analyzers []Analyzer, input Input, snapshot *model.Snapshot) []model.Question {
	var questions []model.Question
	for _, analyzer := range analyzers {
		if analyzer.Ask != nil && !slices.Contains(input.Silences, Silence{Check: analyzer.Name}) {
			questions = append(questions, analyzer.Ask(Cluster{newPass(input, &inventories{}), snapshot})...)
		}
	}
	return slices.DeleteFunc(questions, func(question model.Question) bool {
		_, answered := input.Answers[snapshot.Dir][question]
		return answered
	})
}

func (p *Pass) run(analyzers []Analyzer) []Finding {
	var findings []Finding
	for _, analyzer := range analyzers {
		for _, finding := range analyzer.Run(p) {
			finding.Check = analyzer.Name
			finding.Severity = cmp.Or(finding.Severity, analyzer.Severity)
			findings = append(findings, finding)
		}
	}
	return findings
}

// Run applies the analyzers.
func Run(analyzers []Analyzer, input Input) Result {
	pass := newPass(input, &inventories{})
	var before, old, fixed, shown, silenced []Finding
	var inBaseline sync.WaitGroup
	if input.Baseline != nil {
		inBaseline.Go(func() { before = newPass(*input.Baseline, pass.inventories).run(analyzers) })
	}
	findings := pass.run(analyzers)
	inBaseline.Wait()
	if input.Baseline != nil {
		findings, old, fixed = withoutOld(findings, before)
		fixed = slices.DeleteFunc(fixed, func(f Finding) bool { return !pass.wouldFind(f) })
	}
	isSilenced := func(finding Finding) bool {
		return slices.ContainsFunc(input.Silences, func(silence Silence) bool { return silence.hides(finding) })
	}
	for _, finding := range findings {
		if isSilenced(finding) {
			silenced = append(silenced, finding)
		} else {
			shown = append(shown, finding)
		}
	}
	result := Result{
		Version: 1, Units: outcomes(input, shown), Findings: merged(shown),
		Silenced: len(merged(silenced)), Old: len(merged(old)), Fixed: len(merged(slices.DeleteFunc(fixed, isSilenced))), WithoutSchema: len(pass.withoutSchema),
		KindsWithoutSchema: append([]string{}, lists.Set(pass.withoutSchema)...),
		Notices:            append([]string{}, pass.notices...), Policies: pass.policyLines,
	}
	return result.counted()
}

func (r Result) counted() Result {
	for _, finding := range r.Findings {
		if finding.Severity == Error {
			r.Errors++
		} else {
			r.Warnings++
		}
	}
	return r
}

// Merge makes one result of those for several clusters.
func Merge(parts []Result) Result {
	all := Result{Version: 1, Units: []Unit{}, KindsWithoutSchema: []string{}, Notices: []string{}}
	var findings []Finding
	for _, part := range parts {
		all.Units = append(all.Units, part.Units...)
		all.Notices = append(all.Notices, part.Notices...)
		all.KindsWithoutSchema = append(all.KindsWithoutSchema, part.KindsWithoutSchema...)
		all.Policies = lists.Extended(all.Policies, part.Policies)
		all.Silenced += part.Silenced
		all.Old += part.Old
		all.Fixed += part.Fixed
		all.WithoutSchema += part.WithoutSchema
		for _, finding := range part.Findings {
			for _, cluster := range finding.Clusters {
				finding.Clusters = []string{cluster}
				findings = append(findings, finding)
			}
		}
	}
	slices.Sort(all.KindsWithoutSchema)
	all.KindsWithoutSchema = slices.Compact(all.KindsWithoutSchema)
	all.Findings = merged(findings)
	return all.counted()
}

// merged gives one cause once, however many units and clusters share it. Errors come first, each severity by file and line.
func merged(findings []Finding) []Finding {
	type identity struct{ check, place, severity, message string }
	distinct := []Finding{}
	first := map[identity]int{}
	for _, finding := range findings {
		key := identity{finding.Check, finding.Place(), finding.Severity, cmp.Or(finding.cause, finding.Message)}
		if finding.isShared {
			key.place = ""
		}
		at, seen := first[key]
		if !seen {
			first[key] = len(distinct)
			distinct = append(distinct, finding)
			continue
		}
		kept := &distinct[at]
		if !slices.Contains(kept.Clusters, finding.Clusters[0]) {
			kept.Clusters = append(slices.Clip(kept.Clusters), finding.Clusters[0])
		}
		if finding.Unit != kept.Unit && !slices.Contains(kept.AlsoIn, finding.Unit) {
			kept.AlsoIn = append(kept.AlsoIn, finding.Unit)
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
			if u.IsPending() || !input.Selection.Has(u) && !u.Unrendered() {
				continue
			}
			state := u.State
			if u.Failure.Blame == model.NoConsent {
				state = model.Skipped
			}
			units = append(units, Unit{
				Cluster: cluster.Dir, Unit: u.ID, State: state.String(), Reason: u.Why(),
				Objects: len(u.Objects), Errors: errors[Unit{Cluster: cluster.Dir, Unit: u.ID}],
			})
		}
	}
	return units
}
