// Package healthcheck finds the health checks that can never pass.
package healthcheck

import (
	"cmp"
	_ "embed"
	"reflect"
	"slices"
	"strconv"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "health-check", Severity: check.Warning, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	for _, u := range c.Selected() {
		if !u.Is(manifest.Kustomization) || u.Manifest.Bool("spec", "wait") || u.Destination() != "" {
			continue
		}
		for i, entry := range u.Manifest.Maps("spec", "healthChecks") {
			name := inventory.Name{Kind: entry.Kind(), Namespace: cmp.Or(entry.Text("namespace"), u.ID.Namespace), Name: entry.Text("name")}
			if why, fix := whyNever(c, u, name, entry); why != "" && !u.StandIns.In(name.String()) {
				at := c.PlaceOfUnit(u, "spec", "healthChecks", strconv.Itoa(i))
				findings = append(findings, c.Finding(u, at, fix, "%s waits for %s to be healthy, %s", u.ID, name, why).About(u.ID, name))
			}
		}
	}
	return findings
}

// isNew holds for an entry that the change brings, and for one whose object it takes away.
func isNew(c check.Cluster, u *model.Unit, name inventory.Name, entry manifest.Object) bool {
	was := c.OldInventory()
	if was == nil {
		return false
	}
	_, existed := was.Find(name)
	old := was.Unit(u.ID)
	isSame := func(other manifest.Object) bool { return reflect.DeepEqual(other, entry) }
	return existed || old == nil || !slices.ContainsFunc(old.Manifest.Maps("spec", "healthChecks"), isSame)
}

func whyNever(c check.Cluster, u *model.Unit, name inventory.Name, entry manifest.Object) (why, fix string) {
	v := c.Inventory()
	found, exists := v.Find(name)
	if !exists {
		if _, exists = v.Find(inventory.Name{Kind: name.Kind, Name: name.Name}); exists { // of a kind whose scope is not known
			return "", ""
		}
		absence, meant := v.AbsenceOf(name), v.Meant(name)
		if !absence.IsLikely() && !c.HasEvidence(name, absence, isNew(c, u, name, entry)) {
			return "", ""
		}
		return "which nothing applies" + absence.Doubting(), cmp.Or(meant, "remove the entry, or name what it applies")
	}
	version := entry.APIVersion()
	if found.Object != nil && version != "" && manifest.GroupOf(version) != found.Object.ID().Group {
		return "but in another API group", "use apiVersion: " + found.Object.APIVersion()
	}
	last := cmp.Or(v.Unit(found.Object.ID()), found.Unit)
	if last != nil && v.NeedsReady(last, u) {
		return "and " + last.ID.String() + " waits for it in turn", "remove the entry, or the dependency"
	}
	return "", ""
}
