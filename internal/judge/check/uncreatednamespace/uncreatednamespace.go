// Package uncreatednamespace finds the namespaces that objects go to, and that nothing creates.
package uncreatednamespace

import (
	"cmp"
	_ "embed"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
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
		if target := u.Manifest.Text("spec", "targetNamespace"); u.IsRelease() && createsTarget(u) {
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
		absence, meant := v.AbsenceOf(name, c.Select(func(other *model.Unit) bool { return other.IsRelease() && other != u })...), v.Meant(name)
		finding := c.Finding(u, place(), cmp.Or(meant, "add a Namespace, or pass it with --assume if it is made outside Git"),
			"%s goes to the namespace %s, which nothing creates%s", who, namespace, absence.Doubting()).About(name)
		was := c.OldInventory()
		existed := was != nil && existsIn(was, name)
		switch {
		case existed && c.IsOrphaned(name):
			finding.Message = u.Hide(who + " goes to the namespace " + namespace + check.Orphaned)
			findings = append(findings, finding)
		case existed && absence.Doubt == "":
			findings = append(findings, finding.As(check.Error))
		case c.HasEvidence(name, absence, was != nil && !isUsedIn(was.Snapshot, namespace)), createsAny && absence.IsLikely() && u.State == model.Rendered:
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
		place := func(field string) func() check.Place {
			return func() check.Place { return c.PlaceOfUnit(u, "spec", field) }
		}
		needs(u, u.Manifest.Text("spec", "targetNamespace"), u.ID.String(), place("targetNamespace"))
		needs(u, u.Manifest.Text("spec", "storageNamespace"), "Helm's record of "+u.ID.String(), place("storageNamespace"))
	}
	return findings
}

func existsIn(v *inventory.Inventory, name inventory.Name) bool {
	_, exists := v.Find(name)
	return exists
}

func isUsedIn(cluster *model.Snapshot, namespace string) bool {
	return slices.ContainsFunc(cluster.Units, func(u *model.Unit) bool {
		isNamed := u.Manifest.Text("spec", "targetNamespace") == namespace || u.Manifest.Text("spec", "storageNamespace") == namespace
		return isNamed || slices.ContainsFunc(u.Objects, func(object model.Object) bool { return object.ID().Namespace == namespace })
	})
}

func createsTarget(u *model.Unit) bool {
	return u.Manifest.Bool("spec", "install", "createNamespace") && u.Manifest.Text("spec", "targetNamespace") != u.ID.Namespace
}

func placeOf(c check.Cluster, u *model.Unit, object model.Object) check.Place {
	if u.Manifest.Text("spec", "targetNamespace") == object.ID().Namespace {
		return c.PlaceOfUnit(u, "spec", "targetNamespace")
	}
	return c.PlaceOf(u, object, "metadata", "namespace")
}
