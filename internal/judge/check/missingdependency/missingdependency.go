// Package missingdependency finds the units that wait for one that does not exist.
package missingdependency

import (
	"cmp"
	_ "embed"
	"strconv"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "missing-dependency", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	existing := c.Existing()
	for _, u := range c.Selected() {
		if u.Is(manifest.ResourceSet) {
			continue
		}
		for i, id := range u.Manifest.DependsOn() {
			if existing[id] || c.Assumed.Find(id) != nil || u.StandIns.In(id.Path()) {
				continue
			}
			name := inventory.NameOf(id)
			absence, meant := c.Inventory().AbsenceOf(name, u), c.Inventory().Meant(name)
			fix := cmp.Or(check.Suggestion(id, existing), meant, "remove the entry, or add what it names")
			at := c.PlaceOfUnit(u, "spec", "dependsOn", strconv.Itoa(i))
			finding := c.Finding(u, at, fix, "%s waits for %s, which does not exist%s", u.ID, id, absence.Doubting()).About(u.ID, id)
			switch {
			case absence.Doubt == "":
				findings = append(findings, finding.Because(id.String()))
			case absence.IsLikely(), meant != "" && !absence.Explained:
				findings = append(findings, finding.Because(id.String()).As(check.Warning))
			}
		}
	}
	return findings
}
