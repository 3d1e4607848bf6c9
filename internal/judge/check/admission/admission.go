// Package admission reports what policies refuse, and says which of them were not evaluated.
package admission

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/policy"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "policy", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	isEvaluated := false
	for _, outcome := range c.Policies[c.Dir] {
		isEvaluated = isEvaluated || !outcome.IsOfCI
		c.SayOfPolicies(linesOn(c, outcome)...)
		for _, v := range outcome.Violations {
			if c.Selection.Has(v.Unit) {
				findings = append(findings, findingOf(c, v))
			}
		}
	}
	if engines := policy.Engines(c.Snapshot); !isEvaluated && len(engines) > 0 {
		line := "the cluster's " + strings.Join(engines, " and ") + " policies were not evaluated"
		if engines[0] == "Kyverno" {
			line += "; --kyverno runs Kyverno's"
		}
		c.SayOfPolicies(line)
	}
	return findings
}

func findingOf(c check.Cluster, v policy.Violation) check.Finding {
	id := v.Object.ID()
	severity, verb, fix := check.Warning, "audits", "meet the policy, or give the object an exception"
	switch {
	case v.IsError:
		verb, fix = "cannot be evaluated on", "if the policy is enforced, the cluster may refuse the object for that"
	case v.IsEnforced && v.Doubt != "":
		verb = "may refuse"
		v.Message += " (" + v.Doubt + ")"
	case v.IsEnforced:
		severity, verb = check.Error, "refuses"
	}
	at := c.PlaceOf(v.Unit, v.Object, v.Field...)
	if text := manifest.Scalar(v.Object.At(v.Field...)); v.Unit.IsRelease() && len(v.Field) > 0 && text != "" {
		at = c.PlaceOfSetting(v.Unit, v.Field[len(v.Field)-1], text, at)
	}
	subject := []any{v.Rule, id, v.IsError}
	if v.RefusesUpdates && severity == check.Error {
		subject = append(subject, cache.KeyOf("object", v.Object.Object))
	}
	return c.Finding(v.Unit, at, fix, "%s %s %s: %s", v.Rule, verb, id, v.Message).As(severity).About(subject...)
}

func linesOn(c check.Cluster, outcome policy.Outcome) []string {
	whose := "the cluster's policies"
	if outcome.IsOfCI {
		whose = "the policies of --policy"
	}
	if outcome.IsOfChange {
		whose += " on the changed objects"
	}
	lines := []string{fmt.Sprintf("evaluated %s of %s", phrase.Count(outcome.Evaluated, "rule"), whose)}
	if outcome.Evaluated == 0 {
		lines = []string{"evaluated no rule of " + whose + ", so they vouch for nothing"}
	}
	var reasons phrase.Groups[string]
	for _, name := range manifest.SortedKeys(outcome.NotRun) {
		reasons.Add(outcome.NotRun[name], name)
	}
	for reason, names := range reasons.All() {
		lines = append(lines, "not run, since "+reason+": "+strings.Join(names, ", "))
	}
	var unrendered []string
	for _, u := range c.Select((*model.Unit).Unrendered) {
		unrendered = append(unrendered, u.ID.String())
	}
	if len(unrendered) > 0 && !outcome.IsOfCI {
		lines = append(lines, "any policies in the units that did not render are not known: "+phrase.FirstNames(unrendered, 2))
	}
	return lines
}
