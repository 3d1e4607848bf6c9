package lifecycle

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/update"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file has the advice that depends on an object's kind. None of it may cost data if it is followed to the letter.

// howToReplace says how to get past a refused update. It offers a deletion only for kinds that are known to hold nothing.
func howToReplace(id manifest.ID, refusal update.Refusal) string {
	switch {
	case refusal.StoredVersion != "":
		return "keep " + refusal.StoredVersion + " in the CRD until its objects are stored in another version and it is gone from status.storedVersions"
	case id.Is(manifest.CRDGroup, manifest.CRD):
		return "undo that, since a CRD cannot be made again without losing all its instances"
	case id.Is("apps", "StatefulSet"):
		return "undo that, or once this is merged run kubectl delete --cascade=orphan on it, which keeps its pods and claims; keep its name, which the claims have too"
	case id.Is("", manifest.Secret):
		return "add a Secret with a new name beside it, and move its readers to that"
	case isReplaceable(id):
		return "give the object a new name, or delete it by hand once this is merged"
	}
	return "undo that, since a new name or a deletion may lose its data"
}

// isReplaceable holds for the kinds that come back whole from their manifests. A Secret may have keys that a controller added.
func isReplaceable(id manifest.ID) bool {
	kinds := map[string][]string{
		"":                          {manifest.ConfigMap, "Service", "ResourceQuota"},
		"apps":                      {"Deployment", "DaemonSet", "ReplicaSet"},
		"batch":                     {"Job"},
		"discovery.k8s.io":          {"EndpointSlice"},
		"networking.k8s.io":         {"IngressClass"},
		"node.k8s.io":               {"RuntimeClass"},
		"rbac.authorization.k8s.io": {"RoleBinding", "ClusterRoleBinding"},
		"scheduling.k8s.io":         {"PriorityClass"},
		"storage.k8s.io":            {"StorageClass", "CSIDriver", "VolumeAttributesClass"},
	}
	return slices.Contains(kinds[id.Group], id.Kind)
}

func howToProtect(owner manifest.ID) string {
	switch owner.Kind {
	case manifest.HelmRelease:
		return "first merge a change that annotates it helm.sh/resource-policy: keep"
	case manifest.ResourceSet:
		return "first merge a change that annotates it " + manifest.OperatorGroup + "/prune: disabled"
	}
	return "first merge a change that only sets prune: false on " + owner.String() + ", or annotates the object " + manifest.KustomizeGroup + "/prune: disabled"
}

// howToResume goes through a review, since a unit that resumes also prunes all that was removed meanwhile.
const howToResume = "resume it in a change of its own, whose review shows what it then deletes"
