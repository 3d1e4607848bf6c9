// Package oversizedrelease finds the releases that Helm cannot record.
package oversizedrelease

import (
	_ "embed"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "oversized-release", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

// The size is an estimate, so one within this share of the limit may lie on either side of it.
const doubt = 0.05

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	for _, u := range c.Selected() {
		share := float64(u.Chart.RecordSize) / manifest.MaxDataSize
		if share < 1-doubt {
			continue
		}
		const fix = "split the release, or move large objects such as CRDs and dashboards to a Kustomization"
		finding := c.Finding(u, c.PlaceOfUnit(u), fix, "%s: Helm's record of it takes about %.2f MiB, and its Secret holds at most 1 MiB", u.ID, share)
		if share < 1+doubt {
			finding.Severity = check.Warning
		}
		findings = append(findings, finding.About(u.ID))
	}
	return findings
}
