// Package missingdependency finds the units that wait for one that does not exist.
package missingdependency

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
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
			finding = finding.BecauseAnywhere(id.String())
			switch {
			case c.IsOrphaned(name):
				finding.Message = u.Hide(fmt.Sprintf("%s waits for %s%s", u.ID, id, check.Orphaned))
				findings = append(findings, finding.As(check.Warning))
			case absence.Doubt == "":
				findings = append(findings, finding)
			case absence.IsLikely(), c.HasEvidence(name, absence, isNew(c, u, id)):
				findings = append(findings, finding.As(check.Warning))
			}
		}
	}
	return findings
}

func isNew(c check.Cluster, u *model.Unit, dependency manifest.ID) bool {
	baseline := c.Sides().Before
	old := baseline.Unit(u.ID)
	return baseline != nil && (old == nil || !slices.Contains(old.Manifest.DependsOn(), dependency))
}
