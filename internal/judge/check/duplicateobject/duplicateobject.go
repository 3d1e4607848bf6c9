// Package duplicateobject finds the objects that two units apply with different content.
package duplicateobject

import (
	_ "embed"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "duplicate-object", Severity: check.Warning, Doc: doc, Run: check.EachCluster(run)}
}

type place struct {
	destination string
	id          manifest.ID
}

// fix protects the object first, since the unit that drops it may prune it.
const fix = "first merge a change that marks it prune: disabled (in a chart, helm.sh/resource-policy: keep), then keep it in one of them"

type application struct {
	unit    *model.Unit
	content manifest.Object
}

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	scopes := c.Scopes()
	first := map[place]application{}
	for _, u := range c.Units {
		for _, object := range u.Objects {
			if isShared(object) {
				continue
			}
			this := application{u, object.Object}
			at := place{u.Destination(), object.ID()}
			if clusterScoped, _ := scopes.ClusterScoped(at.id); clusterScoped {
				this.content = this.content.With(nil, "metadata", "namespace")
				at.id.Namespace = ""
			}
			other, seen := first[at]
			if !seen {
				first[at] = this
				continue
			}
			this.content = withoutOwnerLabels(this.content)
			other.content = withoutOwnerLabels(other.content)
			selected := c.Selection.Has(u) || c.Selection.Has(other.unit)
			if selected && conflict(other, this) {
				findings = append(findings, c.Finding(u, c.PlaceOf(u, object), fix,
					"%s is applied by both %s and %s with different content, so they undo each other", at.id, other.unit.ID, u.ID))
			}
		}
	}
	return findings
}

// isShared holds for objects that are made to be shared, or are only ever created.
func isShared(object model.Object) bool {
	if object.IsHook() || manifest.InCRDsDir(object.Origin.Template) {
		return true
	}
	return slices.ContainsFunc([]string{"Merge", "IfNotPresent", "Ignore"}, func(policy string) bool {
		return object.Marked(manifest.KustomizeGroup+"/ssa", policy)
	})
}

func conflict(a, b application) bool {
	if a.unit == b.unit || reflect.DeepEqual(a.content, b.content) {
		return false
	}
	return !a.unit.StandIns.In(a.content) && !b.unit.StandIns.In(b.content)
}

func withoutOwnerLabels(object manifest.Object) manifest.Object {
	var keys []string
	for key := range object.Map("metadata", "labels") {
		namesOwner := strings.HasSuffix(key, "/name") || strings.HasSuffix(key, "/namespace")
		if namesOwner && strings.Contains(key, "fluxcd.") {
			keys = append(keys, key)
		}
	}
	return object.WithoutMetadata("labels", keys...)
}
