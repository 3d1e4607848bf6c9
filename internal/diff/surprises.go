package diff

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/release"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// surprises lists the ways in which a change will not land as it looks. before is nil for a new object.
func (c *comparison) surprises(before, after *item) []Risk {
	risk := func(kind, reason, advice string) []Risk {
		found := c.riskOf(after, &verdict{Orphaned, reason, advice})
		if found.Type = kind; kind != AtRisk {
			found.Critical = false
		}
		return []Risk{found}
	}
	if reason, advice := c.whyNotApplied(before, after); reason != "" {
		return risk(NotApplied, reason, advice)
	}
	if before == nil || before.id != after.id || after.IsHook() || c.reinstallCause(before.unit, after.unit) != "" {
		return nil
	}
	field := immutableChange(before.Object, after.Object)
	switch {
	case field == "":
		return nil
	case after.unit.Is(manifest.Kustomization) && (after.unit.Manifest.Bool("spec", "force") || after.Marked(manifest.KustomizeGroup+"/force", "enabled")):
		return risk(AtRisk, field+", so force deletes the object and creates it again", "")
	}
	return risk(Immutable, field+", so the apply fails", "give the object a new name, or delete it by hand once this is merged")
}

func (c *comparison) whyNotApplied(before, after *item) (reason, advice string) {
	owner := after.unit
	old := UnitOf(c.Before, owner.ID)
	if reason, advice := c.whyHeldBack(owner); reason != "" {
		return reason, advice
	}
	if !owner.Is(manifest.HelmRelease) || old == nil {
		return WhyLeftAlone(owner, after.Object, before != nil), ""
	}
	policy := cmp.Or(owner.Manifest.Text("spec", "upgrade", "crds"), "Create")
	switch {
	case release.InCRDsDir(after.template) && (policy == "Skip" || policy == "Create" && before != nil):
		return "it comes from the chart's crds/, which Helm does not upgrade", "set upgrade.crds: CreateReplace on " + owner.ID.String()
	case after.IsHook() && owner.Manifest.Bool("spec", "upgrade", "disableHooks") && c.reinstallCause(old, owner) == "":
		return "it is a hook, and upgrade.disableHooks is set", ""
	case KeepsOldChart(old, owner) && !c.comesFromOldChart(after):
		return fmt.Sprintf("chart %s is edited but its version is still %s, so Flux keeps the chart that it has", owner.Chart.Name, owner.Chart.Version),
			"bump the version in Chart.yaml, or set reconcileStrategy: Revision"
	}
	return "", ""
}

// WhyLeftAlone says why a unit will not apply one of its objects, or returns "".
func WhyLeftAlone(owner *render.Unit, object manifest.Object, exists bool) string {
	switch marked := func(key, value string) bool { return object.Marked(manifest.KustomizeGroup+"/"+key, value) }; {
	case owner.Manifest.Suspended():
		return owner.ID.String() + " is suspended"
	case !owner.Is(manifest.Kustomization):
	case marked("reconcile", "disabled") || marked("ssa", "Ignore"):
		return "it is marked so that Flux leaves it alone"
	case exists && marked("ssa", "IfNotPresent"):
		return "it is marked ssa: IfNotPresent, so Flux creates it but never updates it"
	}
	return ""
}

// KeepsOldChart reports whether a release's chart is edited in a way that Flux does not notice.
func KeepsOldChart(before, after *render.Unit) bool {
	return before != nil && after != nil && after.Chart.Sum != before.Chart.Sum && after.Chart.InGit && before.Chart.InGit &&
		after.Chart.Version == before.Chart.Version && reflect.DeepEqual(after.Manifest.Get("spec", "chart"), before.Manifest.Get("spec", "chart"))
}

// comesFromOldChart reports whether the release's new values alone give this object.
func (c *comparison) comesFromOldChart(it *item) bool {
	return slices.ContainsFunc(c.pairs[it.unit.ID].OnOldChart, func(object manifest.Object) bool {
		return reflect.DeepEqual(normalise(object, c.scopes), it.Object)
	})
}

// whyHeldBack looks for a unit that does not reconcile: the owner of a change,
// or one that would have to apply the owner's new spec.
func (c *comparison) whyHeldBack(u *render.Unit) (reason, advice string) {
	for ; u != nil; u = u.Parent {
		if u.Manifest.Suspended() {
			return u.ID.String() + " is suspended", "resume it"
		}
		if u.Parent == nil && c.Before != nil && c.Before.LosesItsRoot(c.After) {
			return "the running " + u.ID.String() + " still reads " + c.Before.Dir + ", which is gone",
				"keep the old directory until it has applied the new path, or run flux bootstrap with the new one"
		}
		if old := UnitOf(c.Before, u.ID); old != nil && reflect.DeepEqual(old.Manifest, u.Manifest) {
			break
		}
	}
	return "", ""
}

// orDefault gives an immutable field that is left out its value in the cluster, or nil if that is not known.
func orDefault(object manifest.Object, field string) any {
	if value := object.Get(strings.Split(field, ".")...); value != nil {
		return value
	}
	return map[string]any{
		"type": "Opaque", "spec.volumeMode": "Filesystem", "spec.podManagementPolicy": "OrderedReady", "spec.completionMode": "NonIndexed",
		"spec.volumeClaimTemplates": []any{}, "parameters": map[string]any{}, "reclaimPolicy": "Delete", "volumeBindingMode": "Immediate",
	}[field]
}

func immutableFields(id manifest.ID) []string {
	switch id.Group + "/" + id.Kind {
	case "apps/Deployment", "apps/DaemonSet", "apps/ReplicaSet":
		return []string{"spec.selector"}
	case "apps/StatefulSet":
		return []string{"spec.selector", "spec.volumeClaimTemplates", "spec.serviceName", "spec.podManagementPolicy"}
	case "batch/Job":
		return []string{"spec.selector", "spec.template", "spec.completionMode"}
	case "/PersistentVolumeClaim":
		return []string{"spec.storageClassName", "spec.accessModes", "spec.volumeMode", "spec.volumeName", "spec.selector", "spec.dataSourceRef"}
	case "/Service":
		return []string{"spec.clusterIP"}
	case "/Secret":
		return []string{"type"}
	case "rbac.authorization.k8s.io/RoleBinding", "rbac.authorization.k8s.io/ClusterRoleBinding":
		return []string{"roleRef"}
	case "storage.k8s.io/StorageClass":
		return []string{"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"}
	}
	return nil
}

// immutableChange describes the first change that the API server would refuse, or returns "".
func immutableChange(before, after manifest.Object) string {
	fields := immutableFields(after.ID())
	if before.Bool("immutable") {
		fields = append(fields, "data", "binaryData")
	}
	for _, field := range fields {
		was, is := orDefault(before, field), orDefault(after, field)
		// A field that comes or goes may only spell out what the cluster chose, but that is never a headless Service.
		if known := was != nil && is != nil || field == "spec.clusterIP" && is == "None"; known && !reflect.DeepEqual(was, is) {
			return field + " is immutable"
		}
	}
	size := func(claim manifest.Object) float64 {
		return quantity(manifest.Scalar(claim.Get("spec", "resources", "requests", "storage")))
	}
	if after.ID().Is("", "PersistentVolumeClaim") && size(after) > 0 && size(after) < size(before) {
		return "a volume claim cannot shrink"
	}
	return ""
}

// quantity returns the bytes in a size such as 5Gi, or 0 if it is none.
func quantity(text string) float64 {
	number, step := text, 1000.0
	if rest, binary := strings.CutSuffix(text, "i"); binary {
		number, step = rest, 1024
	}
	scale := 1.0
	if number != "" {
		if power := strings.Index("KMGTPE", strings.ToUpper(number[len(number)-1:])); power >= 0 {
			number = number[:len(number)-1]
			for range power + 1 {
				scale *= step
			}
		}
	}
	value, _ := strconv.ParseFloat(number, 64)
	return value * scale
}
