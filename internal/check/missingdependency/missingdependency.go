// Package missingdependency finds the units that wait for one that does not exist.
package missingdependency

import (
	"cmp"
	_ "embed"
	"strconv"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "missing-dependency", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	if c.Subtree {
		return nil
	}
	var findings []check.Finding
	existing := c.Existing()
	for _, u := range c.Selected() {
		if u.Is(manifest.ResourceSet) {
			continue
		}
		for i, id := range u.Manifest.DependsOn() {
			exists := existing[id] || c.Assumed.Find(id) != nil
			if exists || c.MayExist(id, u) || u.StandIns.In(id.Path()) {
				continue
			}
			at := c.PlaceOfUnit(u, "spec", "dependsOn", strconv.Itoa(i))
			fix := cmp.Or(check.Suggestion(id, existing), "remove the entry, or add what it names")
			findings = append(findings, c.Finding(u, at, fix, "%s waits for %s, which does not exist", u.ID, id))
		}
	}
	return findings
}
