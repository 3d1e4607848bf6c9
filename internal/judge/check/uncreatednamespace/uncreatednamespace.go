// Package uncreatednamespace finds the namespaces that objects go to, and that nothing creates.
package uncreatednamespace

import (
	"cmp"
	_ "embed"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "uncreated-namespace", Severity: check.Warning, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	v := c.Inventory()
	done := map[string]bool{"": true, c.Root.ID.Namespace: true}
	createsAny := false
	for _, u := range c.Units {
		if target := u.Manifest.Text("spec", "targetNamespace"); u.IsRelease() && mayCreateTarget(u) {
			done[target] = true
		}
		createsAny = createsAny || slices.ContainsFunc(u.Objects, func(object model.Object) bool {
			return object.ID().Is("", manifest.Namespace) && object.ID().Name != c.Root.ID.Namespace
		})
	}
	var findings []check.Finding
	needs := func(u *model.Unit, namespace, who string, place func() check.Place) {
		if done[namespace] || u.Destination() != "" || u.StandIns.In(namespace) {
			return
		}
		done[namespace] = true
		name := inventory.Name{Kind: manifest.Namespace, Name: namespace}
		if existsIn(v, name) {
			return
		}
		absence, meant := v.AbsenceOf(name, c.Select((*model.Unit).IsRelease)...), v.Meant(name)
		finding := c.Finding(u, place(), cmp.Or(meant, "add a Namespace, or pass it with --assume if it is made outside Git"),
			"%s goes to the namespace %s, which nothing creates%s", who, namespace, absence.Doubting()).About(name)
		switch was := c.OldInventory(); {
		case was != nil && existsIn(was, name) && absence.Doubt == "":
			findings = append(findings, finding.As(check.Error))
		case meant != "" && !absence.Explained, createsAny && absence.IsLikely():
			findings = append(findings, finding)
		}
	}
	scopes := c.Scopes()
	for u, object := range c.SelectedObjects() {
		if id := scopes.Identify(object.ID()); !done[id.Namespace] {
			needs(u, id.Namespace, id.String(), func() check.Place { return placeOf(c, u, object) })
		}
	}
	for _, u := range lists.Filter(c.Selected(), (*model.Unit).IsRelease) {
		place := func() check.Place { return c.PlaceOfUnit(u, "spec", "storageNamespace") }
		needs(u, u.Manifest.Text("spec", "storageNamespace"), "Helm's record of "+u.ID.String(), place)
	}
	return findings
}

func existsIn(v *inventory.Inventory, name inventory.Name) bool {
	_, exists := v.Find(name)
	return exists
}

// mayCreateTarget also covers a chart that was not seen, which may hold its own Namespace.
func mayCreateTarget(u *model.Unit) bool {
	isElsewhere := u.Manifest.Text("spec", "targetNamespace") != u.ID.Namespace
	if u.State != model.Rendered && isElsewhere {
		return true
	}
	return u.Manifest.Bool("spec", "install", "createNamespace") && isElsewhere
}

func placeOf(c check.Cluster, u *model.Unit, object model.Object) check.Place {
	if u.Manifest.Text("spec", "targetNamespace") == object.ID().Namespace {
		return c.PlaceOfUnit(u, "spec", "targetNamespace")
	}
	return c.PlaceOf(u, object, "metadata", "namespace")
}
