package update

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

// fixedFields lists the fields that must be the same in both versions, which have their defaults left out.
func fixedFields(was, is manifest.Object) []string {
	id := is.ID()
	switch id.Group + "/" + id.Kind {
	case "apps/Deployment", "apps/DaemonSet", "apps/ReplicaSet":
		return []string{"spec.selector"}
	case "apps/StatefulSet":
		return []string{"spec.selector", "spec.volumeClaimTemplates", "spec.serviceName", "spec.podManagementPolicy"}
	case "apps/ControllerRevision":
		return []string{"data"}
	case "batch/Job":
		return jobFields(is)
	case "/PersistentVolumeClaim":
		return []string{"spec.accessModes", "spec.volumeMode", "spec.selector", "spec.dataSource", "spec.dataSourceRef", "spec.resources.limits"}
	case "/PersistentVolume":
		return volumeFields(was, is)
	case "/Secret":
		return append(lockedData(was), "type")
	case "/ConfigMap":
		return lockedData(was)
	case "/ResourceQuota":
		return []string{"spec.scopes"}
	case "rbac.authorization.k8s.io/RoleBinding", "rbac.authorization.k8s.io/ClusterRoleBinding":
		return []string{"roleRef.kind", "roleRef.name"}
	case "storage.k8s.io/StorageClass":
		return []string{"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"}
	case "storage.k8s.io/CSIDriver":
		return []string{"spec.attachRequired", "spec.volumeLifecycleModes"}
	case "storage.k8s.io/CSIStorageCapacity":
		return []string{"nodeTopology", "storageClassName"}
	case "storage.k8s.io/VolumeAttributesClass":
		return []string{"driverName", "parameters"}
	case "storage.k8s.io/VolumeAttachment", "certificates.k8s.io/CertificateSigningRequest", "networking.k8s.io/IPAddress",
		"resource.k8s.io/ResourceClaim", "resource.k8s.io/ResourceClaimTemplate":
		return []string{"spec"}
	case "scheduling.k8s.io/PriorityClass":
		return []string{"value", "preemptionPolicy"}
	case "networking.k8s.io/IngressClass":
		return []string{"spec.controller"}
	case "node.k8s.io/RuntimeClass":
		return []string{"handler"}
	case "discovery.k8s.io/EndpointSlice":
		return []string{"addressType"}
	case manifest.CRDGroup + "/" + manifest.CRD:
		return []string{"spec.scope", "spec.names.kind"}
	}
	return nil
}

func jobFields(job manifest.Object) []string {
	fields := []string{
		"spec.selector", "spec.template", "spec.completionMode", "spec.podFailurePolicy",
		"spec.backoffLimitPerIndex", "spec.managedBy", "spec.successPolicy",
	}
	isElastic := job.Text("spec", "completionMode") == "Indexed" && job.Get("spec", "completions") == job.Get("spec", "parallelism")
	if isElastic {
		return fields
	}
	return append(fields, "spec.completions")
}

// volumeFields covers every kind of volume source, by leaving out what may change.
func volumeFields(was, is manifest.Object) []string {
	free := []string{"capacity", "accessModes", "claimRef", "persistentVolumeReclaimPolicy", "storageClassName", "mountOptions", "volumeAttributesClassName"}
	if was.Get("spec", "nodeAffinity") == nil {
		free = append(free, "nodeAffinity")
	}
	var fields []string
	for _, name := range slices.Concat(manifest.SortedKeys(was.Map("spec")), manifest.SortedKeys(is.Map("spec"))) {
		if !slices.Contains(free, name) {
			fields = append(fields, "spec."+name)
		}
	}
	return fields
}

func lockedData(was manifest.Object) []string {
	if !was.Bool("immutable") {
		return nil
	}
	return []string{"data", "binaryData", "immutable"}
}

// claim takes the claim to be bound, as one that holds data is.
func (c Surroundings) claim(was, is manifest.Object) Refusal {
	size := func(claim manifest.Object) (resource.Quantity, error) {
		return resource.ParseQuantity(manifest.Scalar(claim.Get("spec", "resources", "requests", "storage")))
	}
	oldSize, oldErr := size(was)
	newSize, newErr := size(is)
	if oldErr == nil && newErr == nil && newSize.Cmp(oldSize) < 0 {
		return Refusal{Reason: "a volume claim cannot shrink"}
	}
	if refusal := c.claimClass(was.Get("spec", "storageClassName"), is.Get("spec", "storageClassName")); refusal.Reason != "" {
		return refusal
	}
	return chosenByCluster("spec.volumeName", was.Text("spec", "volumeName"), is.Text("spec", "volumeName"))
}

func (c Surroundings) claimClass(was, is any) Refusal {
	refusal := immutable("spec.storageClassName")
	switch {
	case was == is:
		return Refusal{}
	case was != nil:
		return refusal
	}
	var defaults []any
	for _, class := range c.Declared("StorageClass") {
		if class.Text("metadata", "annotations", "storageclass.kubernetes.io/is-default-class") == "true" {
			defaults = append(defaults, class.ID().Name)
		}
	}
	switch {
	case len(defaults) == 1 && defaults[0] == is:
		return Refusal{}
	case len(defaults) != 1:
		refusal.Unless = fmt.Sprintf("%q was the default class when the claim was made", is)
	}
	return refusal
}

// chosenByCluster covers a field that the cluster fills in if it is left out.
func chosenByCluster(field, was, is string) Refusal {
	refusal := immutable(field)
	switch was {
	case is:
		return Refusal{}
	case "":
		refusal.Unless = "that is the one it has now"
	}
	return refusal
}

func service(was, is manifest.Object) Refusal {
	oldType, newType := was.Text("spec", "type"), is.Text("spec", "type")
	if oldType == "ExternalName" || newType == "ExternalName" {
		return Refusal{}
	}
	address := func(service manifest.Object) string {
		return cmp.Or(service.Text("spec", "clusterIP"), manifest.Scalar(service.At("spec", "clusterIPs", "0")))
	}
	changesIfSet := func(path ...string) bool {
		return was.At(path...) != nil && is.At(path...) != nil && !reflect.DeepEqual(was.At(path...), is.At(path...))
	}
	staysBalanced := oldType == "LoadBalancer" && newType == "LoadBalancer"
	isHeadless := address(was) == "None"
	switch {
	case staysBalanced && was.Text("spec", "loadBalancerClass") != is.Text("spec", "loadBalancerClass"):
		return immutable("spec.loadBalancerClass")
	case staysBalanced && changesIfSet("spec", "healthCheckNodePort"):
		return immutable("spec.healthCheckNodePort")
	case !isHeadless && changesIfSet("spec", "ipFamilies", "0"):
		return immutable("the first of spec.ipFamilies")
	case isHeadless && newType != "": // it keeps its address, which only the default type can do without
		return immutable("spec.clusterIP")
	case address(is) == "":
		return Refusal{}
	case address(is) == "None" && !isHeadless:
		return immutable("spec.clusterIP")
	}
	return chosenByCluster("spec.clusterIP", address(was), address(is))
}

func pod(was, is manifest.Object) Refusal {
	fixed := func(pod manifest.Object) manifest.Object {
		spec := pod.Map("spec").With(nil, "activeDeadlineSeconds").With(nil, "tolerations").With(nil, "schedulingGates")
		return spec.MapLeaves(func(path []string, leaf any) any {
			if len(path) == 3 && path[2] == "image" {
				return ""
			}
			return leaf
		})
	}
	losesToleration := slices.ContainsFunc(was.List("spec", "tolerations"), func(old any) bool {
		return !slices.ContainsFunc(is.List("spec", "tolerations"), func(kept any) bool { return reflect.DeepEqual(old, kept) })
	})
	if losesToleration || !reflect.DeepEqual(fixed(was), fixed(is)) {
		return immutable("a Pod's spec, but for its images,")
	}
	return Refusal{}
}

// deployment covers a default that the server added and that no server-side apply removes. Helm 3's patch does.
func (c Surroundings) deployment(before, after manifest.Object) Refusal {
	oldType, newType := before.Text("spec", "strategy", "type"), after.Text("spec", "strategy", "type")
	keepsDefault := oldType != "Recreate" && before.Get("spec", "strategy", "rollingUpdate") == nil
	if newType != "Recreate" || !keepsDefault || c.ServerSide == model.No {
		return Refusal{}
	}
	refusal := Refusal{Reason: "spec.strategy cannot become Recreate while the object has the rollingUpdate that the server gave it"}
	if c.ServerSide == model.Perhaps {
		refusal.Unless = "its release was installed before Flux 2.8"
	}
	return refusal
}

func definition(was, is manifest.Object) Refusal {
	for _, old := range was.Maps("spec", "versions") {
		isKept := slices.ContainsFunc(is.Maps("spec", "versions"), func(version manifest.Object) bool { return version["name"] == old["name"] })
		if old.Bool("storage") && !isKept {
			name := old.Text("name")
			return Refusal{Reason: "the version " + name + " cannot be removed while objects are stored in it", StoredVersion: name}
		}
	}
	return Refusal{}
}

// custom follows the rule by which a CRD makes a field immutable.
func (c Surroundings) custom(before, after manifest.Object) Refusal {
	openAPI := schema.Versions(c.definitionOf(after))[after.APIVersion()+"/"+after.Kind()]
	if field := changedConstant(openAPI, before, after); field != nil {
		return immutable(strings.Join(field, "."))
	}
	return Refusal{}
}

func changedConstant(openAPI, before, after manifest.Object) []string {
	for _, name := range manifest.SortedKeys(openAPI.Map("properties")) {
		field := openAPI.Map("properties", name)
		was, is := before[name], after[name]
		if was == nil {
			was = field["default"]
		}
		if is == nil {
			is = field["default"]
		}
		if was == nil || is == nil || reflect.DeepEqual(was, is) { // the rule holds only between two values
			continue
		}
		if slices.ContainsFunc(field.Maps("x-kubernetes-validations"), forbidsChange) {
			return []string{name}
		}
		if inner := changedConstant(field, before.Map(name), after.Map(name)); inner != nil {
			return append([]string{name}, inner...)
		}
	}
	return nil
}

func forbidsChange(validation manifest.Object) bool {
	rule := strings.Join(strings.Fields(validation.Text("rule")), "")
	return rule == "self==oldSelf" || rule == "oldSelf==self"
}
