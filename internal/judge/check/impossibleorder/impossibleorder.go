// Package impossibleorder finds the units that need something which comes only after them.
package impossibleorder

import (
	_ "embed"
	"slices"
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
	return check.Analyzer{Name: "impossible-order", Severity: check.Warning, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	definers := map[manifest.ID][]definer{}
	suppliers := map[manifest.ID][]*model.Unit{}
	for _, u := range c.Units {
		for _, object := range u.Objects {
			if id := object.ID(); id.IsReferable() && u.Destination() == "" {
				suppliers[id] = append(suppliers[id], u)
			}
			if object.IsCRD() && c.Assumed.Find(object.ID()) == nil {
				kind := manifest.ID{Namespace: u.Destination(), Group: object.Text("spec", "group"), Kind: object.Text("spec", "names", "kind")}
				definers[kind] = append(definers[kind], definer{u, object})
			}
		}
	}
	var findings []check.Finding
	for _, u := range c.Selected() {
		findings = append(findings, lateDefinitions(c, u, definers)...)
		findings = append(findings, lateInputs(c, u, suppliers)...)
	}
	return append(findings, earlyPods(c)...)
}

type definer struct {
	unit *model.Unit
	crd  model.Object
}

// comesAfter knows that a Kustomization applies its own CRDs first, and Helm only those in crds/.
func (d definer) comesAfter(c check.Cluster, u *model.Unit, object model.Object) bool {
	if d.unit != u {
		return c.Inventory().NeedsFirst(d.unit, u)
	}
	isEarly := manifest.InCRDsDir(d.crd.Origin.Template) || d.crd.IsHook() || object.IsHook()
	return u.IsRelease() && !isEarly
}

func lateDefinitions(c check.Cluster, u *model.Unit, definers map[manifest.ID][]definer) []check.Finding {
	var findings []check.Finding
	seen := map[*model.Unit]bool{}
	for _, object := range u.Objects {
		id := object.ID()
		all := definers[manifest.ID{Namespace: u.Destination(), Group: id.Group, Kind: id.Kind}]
		isBootstrapped := strings.Contains(id.Group, "fluxcd.")
		if len(all) == 0 || isBootstrapped || seen[all[0].unit] {
			continue
		}
		if slices.ContainsFunc(all, func(d definer) bool { return !d.comesAfter(c, u, object) }) {
			continue
		}
		seen[all[0].unit] = true
		fix := "move it to a Kustomization that waits for the one with " + all[0].unit.ID.String()
		finding := c.Finding(u, c.PlaceOf(u, object, "kind"), fix, "%s needs a CRD from %s, which on a new cluster cannot come before %s", id, all[0].unit.ID, u.ID)
		findings = append(findings, finding.About(u.ID, all[0].unit.ID))
	}
	return findings
}

// lateInputs leaves out the root, whose inputs bootstrap supplies.
func lateInputs(c check.Cluster, u *model.Unit, suppliersOf map[manifest.ID][]*model.Unit) []check.Finding {
	if u.Parent == nil {
		return nil
	}
	var findings []check.Finding
	needs := func(id manifest.ID, field ...string) {
		suppliers := suppliersOf[id]
		comesInTime := func(supplier *model.Unit) bool { return !c.Inventory().NeedsFirst(supplier, u) }
		isGiven := id == c.Self || c.Assumed.Find(id) != nil
		if len(suppliers) > 0 && !isGiven && !slices.ContainsFunc(suppliers, comesInTime) {
			fix := "move it to a unit that comes first, or pass it with --assume if bootstrap makes it"
			findings = append(findings, c.Finding(u, c.PlaceOfUnit(u, field...), fix, "%s needs %s from %s, which on a new cluster cannot come first", u.ID, id, suppliers[0].ID))
		}
	}
	if id, field := u.Manifest.SourceRef(); id.Name != "" {
		needs(id, field...)
	}
	for _, list := range [][]string{{"spec", "postBuild", "substituteFrom"}, {"spec", "valuesFrom"}} {
		for i, entry := range u.Manifest.Maps(list...) {
			if !entry.Bool("optional") {
				needs(manifest.ID{Kind: entry.Kind(), Namespace: u.ID.Namespace, Name: entry.Text("name")}, append(slices.Clip(list), strconv.Itoa(i))...)
			}
		}
	}
	return findings
}
