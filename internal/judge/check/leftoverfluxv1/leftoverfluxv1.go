// Package leftoverfluxv1 finds the settings of Flux v1 that Flux 2 ignores.
package leftoverfluxv1

import (
	_ "embed"
	"path"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "leftover-flux-v1", Severity: check.Warning, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	for _, name := range c.Files.Names() {
		if path.Base(name) != manifest.FluxV1File {
			continue
		}
		for _, u := range c.Selected() {
			if u.Survey != nil && len(u.Files) > 0 && paths.Within(name, u.Survey.Dir) {
				findings = append(findings, c.Finding(u, check.Place{File: name, Line: 1}, "move its patches into a kustomization.yaml, then delete it",
					"Flux 2 ignores this file, so its generators do not run and its patches are not applied"))
				break
			}
		}
	}
	return findings
}
