// Package rehearsal reports what a private API server refused.
package rehearsal

import (
	_ "embed"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "rehearsal", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	rehearsal := c.Rehearsals[c.Dir]
	if rehearsal == nil {
		return nil
	}
	isSelected := func(id manifest.ID) bool { return c.Selection.Has(c.Unit(id)) }
	c.Notice(rehearsal.Gaps(isSelected)...)
	var findings []check.Finding
	for _, said := range rehearsal.Verdicts {
		isRefusal := said.Result == model.Refused || said.Result == model.RefusedWhenNew
		if !isRefusal || !isSelected(said.Unit) {
			continue
		}
		u := c.Unit(said.Unit)
		at := c.PlaceOfUnit(u, "spec", "serviceAccountName")
		if object := u.Object(said.Object); object != nil {
			at = c.PlaceOf(u, *object, said.Field...)
		}
		finding := c.Finding(u, at, "change it as the API server says", "%s: %s", said.Object, said.Sentence())
		if said.Result == model.RefusedWhenNew {
			finding.Fix = "a new cluster would refuse it; correct it, or supply what is outside Git with --assume"
			finding.Severity = check.Warning
		}
		findings = append(findings, finding)
	}
	return findings
}
