// Package missingnamespace finds the objects that need a namespace and have none.
package missingnamespace

import (
	_ "embed"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "missing-namespace", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	scopes := c.Scopes()
	for u, object := range c.SelectedObjects() {
		// Helm and fluxd have a default, and the real owner of a subtree may set targetNamespace.
		hasDefault := u.IsRelease() || u.Is(model.FluxV1)
		ownerUnknown := u == c.Root && c.Subtree
		if hasDefault || ownerUnknown {
			continue
		}
		id := object.ID()
		if clusterScoped, known := scopes.ClusterScoped(id); known && !clusterScoped && id.Namespace == "" {
			// A targetNamespace would move the unit's other objects too, which deletes them where they are.
			const fix = "set metadata.namespace"
			findings = append(findings, c.Finding(u, c.PlaceOf(u, object, "metadata"), fix, "%s has no namespace, and Flux gives it none", id))
		}
	}
	return findings
}
