// Package uncreatednamespace finds the namespaces that objects go to, and that nothing creates.
package uncreatednamespace

import (
	"cmp"
	_ "embed"
	"slices"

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
	scopes := c.Scopes()
	for u, object := range c.SelectedObjects() {
		id := scopes.Identify(object.ID())
		if done[id.Namespace] || u.Destination() != "" || u.StandIns.In(id.Namespace) {
			continue
		}
		done[id.Namespace] = true
		name := inventory.Name{Kind: manifest.Namespace, Name: id.Namespace}
		if _, exists := v.Find(name); exists {
			continue
		}
		absence, meant := v.AbsenceOf(name, c.Select((*model.Unit).IsRelease)...), v.Meant(name)
		finding := c.Finding(u, placeOf(c, u, object), cmp.Or(meant, "add a Namespace, or pass it with --assume if it is made outside Git"),
			"%s goes to the namespace %s, which nothing creates%s", id, id.Namespace, absence.Doubting()).About(name)
		switch was := c.OldInventory(); {
		case was != nil && existsIn(was, name) && absence.Doubt == "":
			findings = append(findings, finding.As(check.Error))
		case meant != "" && !absence.Explained, createsAny && absence.IsLikely():
			findings = append(findings, finding)
		}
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
