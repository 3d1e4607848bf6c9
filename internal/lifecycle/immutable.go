package lifecycle

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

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
		onBothSides := was != nil && is != nil
		becomesHeadless := field == "spec.clusterIP" && is == "None"
		if (onBothSides || becomesHeadless) && !reflect.DeepEqual(was, is) {
			return field + " is immutable"
		}
	}
	if after.ID().Is("", manifest.Claim) && shrinks(before, after) {
		return "a volume claim cannot shrink"
	}
	return ""
}

func shrinks(before, after manifest.Object) bool {
	size := func(claim manifest.Object) (resource.Quantity, error) {
		return resource.ParseQuantity(manifest.Scalar(claim.Get("spec", "resources", "requests", "storage")))
	}
	was, wasErr := size(before)
	is, isErr := size(after)
	return wasErr == nil && isErr == nil && is.Cmp(was) < 0
}
