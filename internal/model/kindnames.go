package model

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// The short names that an API server gives its own kinds, and that Flux's CRDs give theirs.
const shortNames = `cm=ConfigMap cj=CronJob crd=CustomResourceDefinition crds=CustomResourceDefinition cs=ComponentStatus
csr=CertificateSigningRequest deploy=Deployment ds=DaemonSet ep=Endpoints ev=Event hpa=HorizontalPodAutoscaler ing=Ingress ip=IPAddress
limits=LimitRange netpol=NetworkPolicy no=Node ns=Namespace pc=PriorityClass pdb=PodDisruptionBudget po=Pod pv=PersistentVolume
pvc=PersistentVolumeClaim quota=ResourceQuota rc=ReplicationController rs=ReplicaSet sa=ServiceAccount sc=StorageClass sts=StatefulSet
svc=Service vac=VolumeAttributesClass
ks=Kustomization hr=HelmRelease gitrepo=GitRepository helmrepo=HelmRepository ocirepo=OCIRepository hc=HelmChart ea=ExternalArtifact rset=ResourceSet`

// KindsNamed returns a test for the kinds that kubectl would take a name for: KIND[.GROUP], in any case, in the plural or as a short name.
func (s *Snapshot) KindsNamed(name string) func(manifest.ID) bool {
	name, group, _ := strings.Cut(strings.ToLower(name), ".")
	var kinds []string
	for pair := range strings.FieldsSeq(shortNames) {
		if kind, found := strings.CutPrefix(pair, name+"="); found {
			kinds = append(kinds, kind)
		}
	}
	for _, crd := range s.CRDs() {
		if names := crd.Map("spec", "names"); names.Text("plural") == name || slices.Contains(names.Texts("shortNames"), name) {
			kinds = append(kinds, names.Kind())
		}
	}
	return func(id manifest.ID) bool {
		isSpelt := slices.Contains(ResourceNames(id.Kind), name)
		return (isSpelt || slices.Contains(kinds, id.Kind)) && strings.HasPrefix(id.Group, group)
	}
}

// ResourceNames are a kind in small letters, and each plural that it may have.
func ResourceNames(kind string) []string {
	kind = strings.ToLower(kind)
	return []string{kind, kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"}
}
