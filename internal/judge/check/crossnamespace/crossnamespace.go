// Package crossnamespace finds the references to another namespace that a controller under lockdown denies.
// Those of a Kustomization or a release fail its build.
package crossnamespace

import (
	_ "embed"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "cross-namespace", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	fields := map[string]string{
		"Alert": "eventSources", "Receiver": "resources", "ImagePolicy": "imageRepositoryRef",
		"ImageUpdateAutomation": "sourceRef", manifest.ArtifactGenerator: "sources",
	}
	var findings []check.Finding
	for u, object := range c.SelectedObjects() {
		id := object.ID()
		field, refers := fields[id.Kind]
		if !refers || !strings.HasSuffix(id.Group, ".fluxcd.io") || u.Destination() != "" || !c.Flux.LockdownOf(id.Kind).NoCrossNamespaceRefs {
			continue
		}
		places := [][]string{{"spec", field, "namespace"}}
		for i := range object.List("spec", field) {
			places = append(places, []string{"spec", field, strconv.Itoa(i), "namespace"})
		}
		for _, place := range places {
			if other := manifest.Scalar(object.At(place...)); other != "" && other != id.Namespace && !u.StandIns.In(other+id.Namespace) {
				findings = append(findings, c.Finding(u, c.PlaceOf(u, object, place...), "put both in one namespace",
					"%s refers to the namespace %s, and %s blocks cross-namespace references", id, other, model.Controllers()[id.Kind]))
			}
		}
	}
	return findings
}
