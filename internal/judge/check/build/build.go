// Package build finds the units that do not render.
package build

import (
	_ "embed"
	"path"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "build", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	for _, u := range c.Select(c.Selection.Concerns) {
		// A valid Flux v1 target whose generators were not run has no fault.
		if u.State != model.Failed || u.Failure.Blame == model.NoConsent {
			continue
		}
		for _, fault := range u.Failure.Faults {
			cause := fault.Cause
			fix := "correct the cause; until then Flux applies nothing of " + u.ID.String()
			if at := strings.LastIndex(cause, "; "); at > 0 && u.Is(model.FluxV1) {
				cause, fix = cause[:at], cause[at+2:]
			}
			finding := c.Finding(u, placeOf(c, u, fault), fix, "%s does not render: %s", u.ID, cause).Because(cause)
			if u.IsRelease() { // many may share a chart
				finding = finding.BecauseAnywhere(cause)
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

func placeOf(c check.Cluster, u *model.Unit, fault model.Fault) check.Place {
	if fault.File != "" {
		return check.Place{File: fault.File, Line: max(fault.Line, 1)}
	}
	sync := path.Join(c.Dir, manifest.FluxSystem, "gotk-sync.yaml")
	if line := c.LineOf(sync, "path:"); u == c.Root && line > 0 {
		return check.Place{File: sync, Line: line}
	}
	if len(fault.Field) > 2 && fault.Field[1] == "values" {
		return c.PlaceOfValues(u, fault.Field[2:]...)
	}
	return c.PlaceOfUnit(u, fault.Field...)
}
