package manifest

import (
	"cmp"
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

// InCRDsDir reports whether a template is a file of crds/, in the chart or a subchart.
func InCRDsDir(template string) bool {
	steps := strings.Split(template, "/")
	for len(steps) > 2 && steps[0] == "charts" {
		steps = steps[2:]
	}
	return steps[0] == "crds"
}

// IsHook reports whether Helm runs the object as a hook, outside the release's inventory.
func (o Object) IsHook() bool { return o.Text("metadata", "annotations", "helm.sh/hook") != "" }
