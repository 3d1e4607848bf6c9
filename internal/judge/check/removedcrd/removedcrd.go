// Package removedcrd finds the CRDs that a change deletes while their instances are still applied.
package removedcrd

import (
	_ "embed"
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "removed-crd", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	sides := c.Sides()
	if sides.Before == nil {
		return nil
	}
	was := model.Sides{After: sides.Before}.Definitions()
	is := model.Sides{After: sides.After}.Definitions()
	var findings []check.Finding
	for _, kind := range slices.SortedFunc(maps.Keys(was), manifest.ID.Compare) {
		crd := was[kind].CRD.ID()
		crd.Namespace = "" // a targetNamespace may have given it one
		if is[kind].Owner != nil || c.LossOf(inventory.NameOf(crd)) != lifecycle.Deleted {
			continue
		}
		if finding, found := instancesOf(c, kind, crd); found {
			findings = append(findings, finding)
		}
	}
	return findings
}

// instancesOf also looks at the units that are not selected, since the change of one that is breaks them.
func instancesOf(c check.Cluster, kind, crd manifest.ID) (check.Finding, bool) {
	var first *model.Unit
	var at check.Place
	var names []string
	for _, u := range c.Units {
		for _, object := range u.Objects {
			if !object.ID().Is(kind.Group, kind.Kind) || u.Destination() != "" {
				continue
			}
			if first == nil {
				first, at = u, c.PlaceOf(u, object, "kind")
			}
			names = append(names, object.ID().Path())
		}
	}
	if first == nil {
		return check.Finding{}, false
	}
	const fix = "keep the CRD, or first remove its instances"
	return c.Finding(first, at, fix, "%s is deleted, while Git still applies %d %s: %s", crd, len(names), kind.Kind, phrase.FirstNames(names, 3)), true
}
