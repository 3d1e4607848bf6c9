package manifest

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// The API groups of Flux and of flux-operator.
const (
	KustomizeGroup = "kustomize.toolkit.fluxcd.io"
	HelmGroup      = "helm.toolkit.fluxcd.io"
	SourceGroup    = "source.toolkit.fluxcd.io"
	GeneratorGroup = "source.extensions.fluxcd.io"
	OperatorGroup  = "fluxcd.controlplane.io"
	CRDGroup       = "apiextensions.k8s.io"
)

// The kinds that the walk understands.
const (
	Kustomization     = "Kustomization"
	HelmRelease       = "HelmRelease"
	ResourceSet       = "ResourceSet"
	InputProvider     = "ResourceSetInputProvider"
	FluxInstance      = "FluxInstance"
	ArtifactGenerator = "ArtifactGenerator"
	GitRepository     = "GitRepository"
	OCIRepository     = "OCIRepository"
	HelmRepository    = "HelmRepository"
	HelmChart         = "HelmChart"
	ExternalArtifact  = "ExternalArtifact"
	Bucket            = "Bucket"
	Namespace         = "Namespace"
	ServiceAccount    = "ServiceAccount"
	Claim             = "PersistentVolumeClaim"
	ConfigMap         = "ConfigMap"
	Secret            = "Secret"
	CRD               = "CustomResourceDefinition"
)

// FluxSystem is the namespace and name that bootstrap gives the root and its source.
const FluxSystem = "flux-system"

// FluxV1File is the only name under which Flux v1 reads its settings.
const FluxV1File = ".flux.yaml"

// IsUnit reports whether an object is one that a controller turns into more objects.
func (id ID) IsUnit() bool {
	return id.Is(KustomizeGroup, Kustomization) || id.Is(HelmGroup, HelmRelease) || id.Is(OperatorGroup, ResourceSet)
}

// IsReferable reports whether a unit can take anything from such an object. A policy may clone its inputs into its Namespace.
func (id ID) IsReferable() bool {
	switch id.Group {
	case "":
		return id.Kind == ConfigMap || id.Kind == Secret || id.Kind == ServiceAccount || id.Kind == Namespace
	case KyvernoGroup:
		return id.Kind == ClusterPolicy
	case SourceGroup, GeneratorGroup:
		return true
	}
	return id.Is(OperatorGroup, InputProvider)
}

// Reference names another object: a source, or a Kustomization or release to wait for.
type Reference struct {
	Kind      string `json:"kind,omitzero"`
	Name      string `json:"name,omitzero"`
	Namespace string `json:"namespace,omitzero"`
}

// Source returns the source that r names for an object in this namespace.
func (r Reference) Source(namespace string) ID {
	return ID{Group: SourceGroup, Kind: r.Kind, Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

// DataReference is an entry of substituteFrom or valuesFrom.
type DataReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Optional   bool   `json:"optional"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Literal    bool   `json:"literal"`
}

// In returns the ConfigMap or Secret that r names for an object in this namespace.
func (r DataReference) In(namespace string) ID {
	return ID{Kind: r.Kind, Namespace: namespace, Name: r.Name}
}

// Patch is a strategic-merge or JSON patch with an optional target.
type Patch struct {
	Patch  string         `json:"patch"`
	Target map[string]any `json:"target,omitzero"`
}

// Image overrides an image's name, tag or digest.
type Image struct {
	Name    string `json:"name"`
	NewName string `json:"newName,omitempty"`
	NewTag  string `json:"newTag,omitempty"`
	Digest  string `json:"digest,omitempty"`
}

// CommonMetadata goes on the top-level metadata of every object.
type CommonMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// Apply returns a copy of the object with the metadata on it.
func (m CommonMetadata) Apply(object Object) Object {
	return object.WithMetadata("labels", m.Labels).WithMetadata("annotations", m.Annotations)
}

// Overlay holds the fields of a Kustomization that Flux writes into the kustomization file.
type Overlay struct {
	TargetNamespace         string   `json:"targetNamespace,omitempty"`
	NamePrefix              string   `json:"namePrefix,omitempty"`
	NameSuffix              string   `json:"nameSuffix,omitempty"`
	Patches                 []Patch  `json:"patches,omitempty"`
	Images                  []Image  `json:"images,omitempty"`
	Components              []string `json:"components,omitempty"`
	IgnoreMissingComponents bool     `json:"ignoreMissingComponents,omitempty"`
	BuildMetadata           []string `json:"buildMetadata,omitempty"`
}

// KustomizationSpec is the part of a Kustomization that decides its output.
type KustomizationSpec struct {
	Overlay
	SourceRef      Reference      `json:"sourceRef"`
	Path           string         `json:"path"`
	CommonMetadata CommonMetadata `json:"commonMetadata"`
	PostBuild      struct {
		Substitute         map[string]string `json:"substitute"`
		SubstituteFrom     []DataReference   `json:"substituteFrom"`
		SubstituteStrategy string            `json:"substituteStrategy"`
	} `json:"postBuild"`
}

// ChartSpec is the spec of a HelmChart, or a release's chart.spec.
type ChartSpec struct {
	Chart                    string    `json:"chart,omitzero"`
	Version                  string    `json:"version,omitzero"`
	SourceRef                Reference `json:"sourceRef,omitzero"`
	ReconcileStrategy        string    `json:"reconcileStrategy,omitzero"`
	ValuesFiles              []string  `json:"valuesFiles,omitzero"`
	IgnoreMissingValuesFiles bool      `json:"ignoreMissingValuesFiles,omitzero"`
}

// ReleaseAction holds the settings that install and upgrade share.
type ReleaseAction struct {
	CRDs                    string `json:"crds,omitzero"`
	SkipCRDs                bool   `json:"skipCRDs,omitzero"`
	DisableHooks            bool   `json:"disableHooks,omitzero"`
	DisableSchemaValidation bool   `json:"disableSchemaValidation,omitzero"`
	PreserveValues          bool   `json:"preserveValues,omitzero"`
}

// PostRenderer is one kustomize pass over a chart's output.
type PostRenderer struct {
	Kustomize struct {
		Patches []Patch `json:"patches"`
		Images  []Image `json:"images"`
	} `json:"kustomize"`
}

// ReleaseSpec is the part of a HelmRelease that decides its output.
type ReleaseSpec struct {
	Chart struct {
		Spec *ChartSpec `json:"spec,omitzero"`
	} `json:"chart,omitzero"`
	ChartRef        *Reference      `json:"chartRef,omitzero"`
	ReleaseName     string          `json:"releaseName,omitzero"`
	TargetNamespace string          `json:"targetNamespace,omitzero"`
	Values          map[string]any  `json:"values,omitzero"`
	ValuesFrom      []DataReference `json:"valuesFrom,omitzero"`
	Install         ReleaseAction   `json:"install,omitzero"`
	Upgrade         ReleaseAction   `json:"upgrade,omitzero"`
	Test            struct {
		Enable bool `json:"enable,omitzero"`
	} `json:"test,omitzero"`
	PostRenderers      []PostRenderer `json:"postRenderers,omitzero"`
	PostRenderStrategy string         `json:"postRenderStrategy,omitzero"`
	CommonMetadata     CommonMetadata `json:"commonMetadata,omitzero"`
}

// SourceRevision is the ref of a GitRepository or an OCIRepository.
type SourceRevision struct {
	Branch       string `json:"branch,omitzero"`
	Tag          string `json:"tag,omitzero"`
	SemVer       string `json:"semver,omitzero"`
	SemVerFilter string `json:"semverFilter,omitzero"`
	Name         string `json:"name,omitzero"`
	Commit       string `json:"commit,omitzero"`
	Digest       string `json:"digest,omitzero"`
}

// SourceSpec is the part of a Git, OCI or Helm repository that decides its artifact.
type SourceSpec struct {
	URL               string         `json:"url,omitzero"`
	Type              string         `json:"type,omitzero"`
	Ref               SourceRevision `json:"ref,omitzero"`
	Ignore            string         `json:"ignore,omitzero"`
	Insecure          bool           `json:"insecure,omitzero"`
	PassCredentials   bool           `json:"passCredentials,omitzero"`
	RecurseSubmodules bool           `json:"recurseSubmodules,omitzero"`
	SparseCheckout    []string       `json:"sparseCheckout,omitzero"`
	Include           []struct {
		Repository Reference `json:"repository,omitzero"`
		FromPath   string    `json:"fromPath,omitzero"`
		ToPath     string    `json:"toPath,omitzero"`
	} `json:"include,omitzero"`
	LayerSelector struct {
		MediaType string `json:"mediaType,omitzero"`
		Operation string `json:"operation,omitzero"`
	} `json:"layerSelector,omitzero"`
	SecretRef          Reference `json:"secretRef,omitzero"`
	CertSecretRef      Reference `json:"certSecretRef,omitzero"`
	ServiceAccountName string    `json:"serviceAccountName,omitzero"`
}

// Content leaves out the fields that say only how to log in.
func (s SourceSpec) Content() SourceSpec {
	s.SecretRef, s.CertSecretRef, s.ServiceAccountName = Reference{}, Reference{}, ""
	return s
}

// Spec returns a typed view of the object's spec.
func Spec[T any](object Object) (T, error) {
	var spec T
	if err := Convert(object["spec"], &spec); err != nil {
		return spec, fmt.Errorf("spec.%w", err)
	}
	return spec, nil
}

// DependsOn lists what a Kustomization or release waits for.
func (o Object) DependsOn() []ID {
	var ids []ID
	self := o.ID()
	for _, entry := range o.Maps("spec", "dependsOn") {
		id := ID{Group: self.Group, Kind: self.Kind, Namespace: cmp.Or(entry.Text("namespace"), self.Namespace), Name: entry.Text("name")}
		if kind := entry.Text("kind"); kind != "" {
			id.Group, id.Kind = GroupOf(entry.Text("apiVersion")), kind
		}
		ids = append(ids, id)
	}
	return ids
}

// SourceRef returns the source of a Kustomization or HelmChart, or what a release takes its chart from.
func (o Object) SourceRef() (id ID, field []string) {
	for _, field := range [][]string{{"spec", "sourceRef"}, {"spec", "chartRef"}, {"spec", "chart", "spec", "sourceRef"}} {
		if ref := o.Map(field...); ref != nil {
			return Reference{ref.Text("kind"), ref.Text("name"), ref.Text("namespace")}.Source(o.ID().Namespace), field
		}
	}
	return ID{}, nil
}

// Path is a Kustomization's path, in the form that io/fs wants.
func (o Object) Path() string { return paths.Clean(o.Text("spec", "path")) }

// IsBeta reports whether the object has one of the old, beta API versions.
func (o Object) IsBeta() bool { return strings.Contains(o.APIVersion(), "beta") }

// Suspended reports whether the object's controller leaves it alone.
func (o Object) Suspended() bool {
	return o.Bool("spec", "suspend") || o.Marked(OperatorGroup+"/reconcile", "disabled")
}

// MayBePushed reports whether a source of this kind holds what someone pushed to it, which may be any directory of a repository.
func MayBePushed(sourceKind string) bool { return sourceKind == OCIRepository || sourceKind == Bucket }

// CopyFrom is the annotation with which a ResourceSet has a ConfigMap or Secret filled from another.
const CopyFrom = OperatorGroup + "/copyFrom"

// IsExcluded reports whether the object is marked so that kustomize-controller leaves it alone.
func (o Object) IsExcluded() bool {
	return o.Marked(KustomizeGroup+"/reconcile", "disabled") || o.Marked(KustomizeGroup+"/ssa", "Ignore")
}

// IsOnlyCreated reports whether the object is marked so that kustomize-controller never updates it.
func (o Object) IsOnlyCreated() bool { return o.Marked(KustomizeGroup+"/ssa", "IfNotPresent") }

// HasSameHelmChart reports whether two versions of a release give their HelmChart one spec. It has their interval, unless it has its own.
func (o Object) HasSameHelmChart(other Object) bool {
	specOf := func(release Object) Object {
		spec := release.Map("spec", "chart", "spec")
		return spec.With(cmp.Or(spec.Text("interval"), release.Text("spec", "interval")), "interval")
	}
	return reflect.DeepEqual(specOf(o), specOf(other))
}
