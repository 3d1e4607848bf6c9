package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
)

// ReleaseName is the name that helm-controller gives a release.
func (o Object) ReleaseName() string {
	return ReleaseNameOf(o.ID(), o.Text("spec", "releaseName"), o.Text("spec", "targetNamespace"))
}

// ReleaseNameOf is ReleaseName for the fields of a spec.
func ReleaseNameOf(id ID, releaseName, targetNamespace string) string {
	const longest = 53
	name := cmp.Or(releaseName, strings.TrimPrefix(targetNamespace+"-", "-")+id.Name)
	if len(name) > longest {
		return name[:40] + "-" + cache.Fingerprint(name)[:12]
	}
	return name
}

// InOwnChart is a file's path in the chart or subchart that it belongs to.
func InOwnChart(name string) string {
	steps := strings.SplitN(name, "/", 3)
	if len(steps) == 3 && steps[0] == "charts" {
		return InOwnChart(steps[2])
	}
	return name
}

// InCRDsDir reports whether a template is a file of crds/, in the chart or a subchart.
func InCRDsDir(template string) bool { return strings.HasPrefix(InOwnChart(template), "crds/") }

// IsHook reports whether Helm runs the object as a hook, outside the release's inventory.
func (o Object) IsHook() bool { return o.Text("metadata", "annotations", "helm.sh/hook") != "" }

// IsKeptByHelm reports whether Helm leaves the object where it would delete it.
func (o Object) IsKeptByHelm() bool {
	return o.Text("metadata", "annotations", "helm.sh/resource-policy") == "keep"
}

// HookList is the value of a hook's annotation that holds a list.
func (o Object) HookList(annotation string) []string {
	return strings.Fields(strings.ReplaceAll(strings.ToLower(o.Text("metadata", "annotations", annotation)), ",", " "))
}

// RunsAt reports whether the object is a hook for an event, such as pre-upgrade.
func (o Object) RunsAt(event string) bool { return slices.Contains(o.HookList("helm.sh/hook"), event) }

// StorageNamespace is where Helm keeps the records of a release.
func (o Object) StorageNamespace() string {
	return cmp.Or(o.Text("spec", "storageNamespace"), o.ID().Namespace)
}

// RunsAround reports whether the object is a hook before or after an action, such as upgrade.
func (o Object) RunsAround(action string) bool {
	return o.RunsAt("pre-"+action) || o.RunsAt("post-"+action)
}
