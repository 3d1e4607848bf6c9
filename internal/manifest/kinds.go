package manifest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// API is a kind at one version.
type API struct {
	APIVersion    string
	Kind          string
	ClusterScoped bool
	Since         int // the first minor release that serves it
	Removed       int // the first that does not, or 0
}

// ServedBy reports whether this minor release serves the API.
func (a API) ServedBy(minor int) bool {
	isRemoved := a.Removed != 0 && minor >= a.Removed
	return minor >= a.Since && !isRemoved
}

// A row is an API version, the minor releases of Kubernetes 1 that add and
// remove it, and its kinds. A star marks a cluster-scoped kind.
const kubernetesTable = `
v1 0 0 Binding ComponentStatus* ConfigMap Endpoints Event LimitRange Namespace* Node* PersistentVolume* PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount
admissionregistration.k8s.io/v1 16 0 MutatingWebhookConfiguration* ValidatingWebhookConfiguration*
admissionregistration.k8s.io/v1 30 0 ValidatingAdmissionPolicy* ValidatingAdmissionPolicyBinding*
admissionregistration.k8s.io/v1 36 0 MutatingAdmissionPolicy* MutatingAdmissionPolicyBinding*
admissionregistration.k8s.io/v1beta1 9 22 MutatingWebhookConfiguration* ValidatingWebhookConfiguration*
apiextensions.k8s.io/v1 16 0 CustomResourceDefinition*
apiextensions.k8s.io/v1beta1 7 22 CustomResourceDefinition*
apiregistration.k8s.io/v1 10 0 APIService*
apiregistration.k8s.io/v1beta1 7 22 APIService*
apps/v1 9 0 ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet
apps/v1beta1 6 16 Deployment StatefulSet
apps/v1beta2 8 16 DaemonSet Deployment ReplicaSet StatefulSet
authentication.k8s.io/v1 6 0 TokenReview*
authorization.k8s.io/v1 6 0 LocalSubjectAccessReview SelfSubjectAccessReview* SelfSubjectRulesReview* SubjectAccessReview*
autoscaling/v1 2 0 HorizontalPodAutoscaler
autoscaling/v2 23 0 HorizontalPodAutoscaler
autoscaling/v2beta1 8 25 HorizontalPodAutoscaler
autoscaling/v2beta2 12 26 HorizontalPodAutoscaler
batch/v1 2 0 Job
batch/v1 21 0 CronJob
batch/v1beta1 8 25 CronJob
certificates.k8s.io/v1 19 0 CertificateSigningRequest*
certificates.k8s.io/v1beta1 6 22 CertificateSigningRequest*
coordination.k8s.io/v1 14 0 Lease
coordination.k8s.io/v1beta1 12 22 Lease
discovery.k8s.io/v1 21 0 EndpointSlice
discovery.k8s.io/v1beta1 17 25 EndpointSlice
events.k8s.io/v1 19 0 Event
events.k8s.io/v1beta1 8 25 Event
extensions/v1beta1 2 16 DaemonSet Deployment NetworkPolicy PodSecurityPolicy* ReplicaSet
extensions/v1beta1 2 22 Ingress
flowcontrol.apiserver.k8s.io/v1 29 0 FlowSchema* PriorityLevelConfiguration*
flowcontrol.apiserver.k8s.io/v1beta1 20 26 FlowSchema* PriorityLevelConfiguration*
flowcontrol.apiserver.k8s.io/v1beta2 23 29 FlowSchema* PriorityLevelConfiguration*
flowcontrol.apiserver.k8s.io/v1beta3 26 32 FlowSchema* PriorityLevelConfiguration*
networking.k8s.io/v1 8 0 NetworkPolicy
networking.k8s.io/v1 19 0 Ingress IngressClass*
networking.k8s.io/v1 33 0 IPAddress* ServiceCIDR*
networking.k8s.io/v1beta1 14 22 Ingress IngressClass*
node.k8s.io/v1 20 0 RuntimeClass*
node.k8s.io/v1beta1 14 25 RuntimeClass*
policy/v1 21 0 PodDisruptionBudget
policy/v1beta1 5 25 PodDisruptionBudget PodSecurityPolicy*
rbac.authorization.k8s.io/v1 8 0 ClusterRole* ClusterRoleBinding* Role RoleBinding
rbac.authorization.k8s.io/v1beta1 6 22 ClusterRole* ClusterRoleBinding* Role RoleBinding
resource.k8s.io/v1 34 0 DeviceClass* ResourceClaim ResourceClaimTemplate ResourceSlice*
scheduling.k8s.io/v1 14 0 PriorityClass*
scheduling.k8s.io/v1beta1 11 22 PriorityClass*
storage.k8s.io/v1 18 0 CSIDriver* CSINode* StorageClass* VolumeAttachment*
storage.k8s.io/v1 24 0 CSIStorageCapacity
storage.k8s.io/v1 34 0 VolumeAttributesClass*
storage.k8s.io/v1beta1 6 22 CSIDriver* CSINode* StorageClass* VolumeAttachment*
storage.k8s.io/v1beta1 21 27 CSIStorageCapacity`

// The same for the minor releases of Flux 2.
const fluxTable = `
kustomize.toolkit.fluxcd.io/v1 0 0 Kustomization
kustomize.toolkit.fluxcd.io/v1beta1 0 7 Kustomization
kustomize.toolkit.fluxcd.io/v1beta2 0 8 Kustomization
helm.toolkit.fluxcd.io/v2 3 0 HelmRelease
helm.toolkit.fluxcd.io/v2beta1 0 7 HelmRelease
helm.toolkit.fluxcd.io/v2beta2 2 8 HelmRelease
source.toolkit.fluxcd.io/v1 0 0 GitRepository
source.toolkit.fluxcd.io/v1 3 0 HelmChart HelmRepository
source.toolkit.fluxcd.io/v1 4 0 Bucket
source.toolkit.fluxcd.io/v1 6 0 OCIRepository
source.toolkit.fluxcd.io/v1 7 0 ExternalArtifact
source.toolkit.fluxcd.io/v1beta1 0 7 Bucket GitRepository HelmChart HelmRepository
source.toolkit.fluxcd.io/v1beta2 0 8 Bucket GitRepository HelmChart HelmRepository OCIRepository
source.extensions.fluxcd.io/v1beta1 7 0 ArtifactGenerator
notification.toolkit.fluxcd.io/v1 0 0 Receiver
notification.toolkit.fluxcd.io/v1beta3 2 0 Alert Provider
notification.toolkit.fluxcd.io/v1beta1 0 7 Alert Provider Receiver
notification.toolkit.fluxcd.io/v1beta2 0 9 Alert Provider Receiver
image.toolkit.fluxcd.io/v1 7 0 ImagePolicy ImageRepository ImageUpdateAutomation
image.toolkit.fluxcd.io/v1beta1 0 7 ImagePolicy ImageRepository ImageUpdateAutomation
image.toolkit.fluxcd.io/v1beta2 0 9 ImagePolicy ImageRepository ImageUpdateAutomation`

// KubernetesAPIs lists the built-in kinds, past and present.
func KubernetesAPIs() []API { return slices.Clone(kubernetesAPIs()) }

var kubernetesAPIs = sync.OnceValue(func() []API { return parseAPIs(kubernetesTable) })

// FluxAPIs lists Flux's kinds, past and present.
func FluxAPIs() []API { return parseAPIs(fluxTable) }

func parseAPIs(table string) []API {
	var apis []API
	for row := range strings.SplitSeq(strings.TrimSpace(table), "\n") {
		cells := strings.Fields(row)
		since, _ := strconv.Atoi(cells[1])
		removed, _ := strconv.Atoi(cells[2])
		for _, cell := range cells[3:] {
			kind, clusterScoped := strings.CutSuffix(cell, "*")
			apis = append(apis, API{cells[0], kind, clusterScoped, since, removed})
		}
	}
	return apis
}

// DefinedAPIs lists the versions that a CustomResourceDefinition serves. Any other object has none.
func (o Object) DefinedAPIs() []API {
	if !o.ID().Is(CRDGroup, CRD) {
		return nil
	}
	var apis []API
	for _, version := range o.Maps("spec", "versions") {
		if version["served"] != false {
			apis = append(apis, API{
				APIVersion:    o.Text("spec", "group") + "/" + version.Text("name"),
				Kind:          o.Text("spec", "names", "kind"),
				ClusterScoped: o.Text("spec", "scope") == "Cluster",
			})
		}
	}
	return apis
}

// Scopes tells, for each "group/Kind" that it knows, whether the kind is cluster-scoped.
type Scopes map[string]bool

// BuiltinScopes knows the kinds of Kubernetes and Flux.
func BuiltinScopes() Scopes {
	scopes := Scopes{}
	scopes.Add(slices.Concat(KubernetesAPIs(), FluxAPIs()))
	return scopes
}

// Add records the scopes of these APIs.
func (s Scopes) Add(apis []API) {
	for _, api := range apis {
		s[GroupOf(api.APIVersion)+"/"+api.Kind] = api.ClusterScoped
	}
}

// ClusterScoped reports an object's scope, and whether that is known or a guess from its kind's name.
func (s Scopes) ClusterScoped(id ID) (clusterScoped, known bool) {
	if clusterScoped, known = s[id.Group+"/"+id.Kind]; known {
		return clusterScoped, true
	}
	return SoundsClusterScoped(id.Kind), false
}

// SoundsClusterScoped guesses the scope of a kind whose definition is not known.
func SoundsClusterScoped(kind string) bool {
	rest, named := strings.CutPrefix(kind, "Cluster")
	hasPrefix := named && rest != ""
	return hasPrefix || strings.Contains(kind, "Clusterwide") || slices.Contains([]string{"GatewayClass", "VolumeSnapshotClass"}, kind)
}

// Place returns the object in the given namespace, if it needs one and has none.
func (s Scopes) Place(object Object, namespace string) Object {
	id := object.ID()
	if clusterScoped, _ := s.ClusterScoped(id); clusterScoped {
		return object
	}
	return object.With(cmp.Or(id.Namespace, namespace), "metadata", "namespace")
}

// Identify drops the namespace of an object that is known to have none.
func (s Scopes) Identify(id ID) ID {
	if clusterScoped, known := s.ClusterScoped(id); clusterScoped && known {
		id.Namespace = ""
	}
	return id
}

// IsKubernetesGroup holds for a group that no CRD can serve: Kubernetes' own, and any name without a dot.
func IsKubernetesGroup(group string) bool {
	return !strings.Contains(group, ".") || slices.ContainsFunc(kubernetesAPIs(), func(api API) bool { return GroupOf(api.APIVersion) == group })
}

// The kinds by which a cluster upgrades its own Kubernetes.
const (
	UpgradePlan       = "Plan"
	KubernetesUpgrade = "KubernetesUpgrade"
)
