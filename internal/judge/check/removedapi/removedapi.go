// Package removedapi finds the objects whose API version the cluster no longer serves.
package removedapi

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "removed-api", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

type kind struct{ apiVersion, name string }

type removal struct{ product, fix, severity string }

func run(c check.Cluster) []check.Finding {
	fluxSeverity := check.Warning
	if c.Flux.Given {
		fluxSeverity = check.Error
	}
	removed := map[kind]removal{}
	if c.KubeVersion.IsStated() {
		removed = removals(manifest.KubernetesAPIs(), c.KubeVersion.Minor, "Kubernetes 1.%d", check.Error)
	}
	maps.Copy(removed, removals(manifest.FluxAPIs(), int(c.Flux.Minor), "Flux 2.%d", fluxSeverity)) //nolint:gosec // a small number
	var findings []check.Finding
	for u, object := range c.SelectedObjects() {
		if found, ok := removed[kind{object.APIVersion(), object.Kind()}]; ok {
			at := c.PlaceOf(u, object, "apiVersion")
			findings = append(findings, c.Finding(u, at, found.fix, "%s uses %s, which %s removed", object.ID(), object.APIVersion(), found.product).As(found.severity))
		}
	}
	return findings
}

func removals(apis []manifest.API, minor int, product, severity string) map[kind]removal {
	removed := map[kind]removal{}
	for _, api := range apis {
		if api.Removed == 0 || minor < api.Removed {
			continue
		}
		fix := "remove it, since it has no successor"
		if at := slices.IndexFunc(apis, func(other manifest.API) bool { return other.Kind == api.Kind && other.ServedBy(minor) }); at >= 0 {
			fix = "move it to " + apis[at].APIVersion
		}
		removed[kind{api.APIVersion, api.Kind}] = removal{fmt.Sprintf(product, api.Removed), fix, severity}
	}
	return removed
}
