// Package fluxnotselfmanaged finds a cluster that no longer applies the files of its bootstrap.
package fluxnotselfmanaged

import (
	_ "embed"
	"path"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "flux-not-self-managed", Severity: check.Warning, Doc: doc, Run: check.EachCluster(run)}
}

const (
	syncFile       = "gotk-sync.yaml"
	componentsFile = "gotk-components.yaml"
)

func run(c check.Cluster) []check.Finding {
	dir := path.Join(c.Dir, manifest.FluxSystem)
	if !c.Files.Has(path.Join(dir, syncFile)) || !isFullyKnown(c) {
		return nil
	}
	needed := []string{syncFile}
	if !c.FromInstance {
		needed = append(needed, componentsFile)
	}
	read := model.FilesRead(c.Snapshot)
	for _, base := range needed {
		if name := path.Join(dir, base); c.Files.Has(name) && !read[name] {
			return []check.Finding{unapplied(c, name, read)}
		}
	}
	return nil
}

func isFullyKnown(c check.Cluster) bool {
	hidesUnits := func(u *model.Unit) bool { return u.Unrendered() && u.Survey != nil && u.MayEmit() }
	return c.Root.Survey != nil && !c.Root.Unrendered() && !slices.ContainsFunc(c.Units, hidesUnits)
}

func unapplied(c check.Cluster, name string, read map[string]bool) check.Finding {
	file := c.Root.Survey.Kustomization
	fix := "add flux-system to its resources"
	if own := path.Join(path.Dir(name), "kustomization.yaml"); read[own] {
		file = own
		fix = "add " + path.Base(name) + " to its resources"
	} else if why := c.Root.Survey.Artifact.WhyLeftOut(name); why != "" {
		file = name
		fix = "bring it back into the artifact: " + why
	}
	at := check.Place{File: file, Line: max(1, c.LineOf(file, "resources"))}
	return c.Finding(c.Root, at, fix, "no Kustomization applies %s, so Flux no longer manages or upgrades itself", name)
}
