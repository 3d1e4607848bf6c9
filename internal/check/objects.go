package check

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/release"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// This file has the checks that look at one object at a time.

func (v view) crds() []manifest.Object {
	var crds []manifest.Object
	for _, u := range v.Units() {
		for _, object := range u.Objects {
			if object.ID().Is(manifest.CRDGroup, manifest.CRD) && u.Destination() == "" {
				crds = append(crds, object)
			}
		}
	}
	return crds
}

func (v view) scopes() manifest.Scopes {
	scopes := maps.Clone(v.Capabilities().Scopes)
	for _, crd := range v.crds() {
		scopes.Add(crd.DefinedAPIs())
	}
	return scopes
}

func missingNamespaces(v view) []Finding {
	var findings []Finding
	scopes := v.scopes()
	for _, u := range v.units() {
		// Helm and fluxd have a default, and the real owner of a subtree may set targetNamespace.
		if u.Is(manifest.HelmRelease) || u.Is(render.FluxV1) || u == v.Root && v.IsSubtree() {
			continue
		}
		for i, object := range u.Objects {
			if clusterScoped, known := scopes.ClusterScoped(object.ID()); known && !clusterScoped && object.ID().Namespace == "" {
				findings = append(findings, v.finding(u, v.placeOf(u, i, "metadata"),
					"set metadata.namespace, or targetNamespace on "+u.ID.String(), "%s has no namespace, and Flux gives it none", object.ID()))
			}
		}
	}
	return findings
}

func undecryptedSecrets(v view) []Finding {
	var findings []Finding
	for _, u := range v.units() {
		if !u.Is(manifest.Kustomization) || u.Manifest.Get("spec", "decryption") != nil || u.Implicit && !v.FromInstance {
			continue
		}
		for i, object := range u.Objects {
			if object.IsSecret() && object.IsEncrypted() && !object.Marked(manifest.KustomizeGroup+"/decrypt", "disabled") {
				findings = append(findings, v.finding(u, v.placeOf(u, i, "sops"), "add spec.decryption with provider: sops to "+u.ID.String(),
					"%s is encrypted, but %s does not decrypt, so Flux applies none of its objects", object.ID(), u.ID))
			}
		}
	}
	return findings
}

func removedAPIs(v view) []Finding {
	type removal struct{ product, successor, severity string }
	removed := map[[2]string]removal{}
	add := func(apis []manifest.API, minor int, product, severity string) {
		for _, api := range apis {
			if api.Removed == 0 || minor < api.Removed {
				continue
			}
			found := removal{fmt.Sprintf(product, api.Removed), "remove it, since it has no successor", severity}
			if at := slices.IndexFunc(apis, func(other manifest.API) bool { return other.Kind == api.Kind && other.ServedBy(minor) }); at >= 0 {
				found.successor = "move it to " + apis[at].APIVersion
			}
			removed[[2]string{api.APIVersion, api.Kind}] = found
		}
	}
	add(manifest.KubernetesAPIs(), v.KubeMinor, "Kubernetes 1.%d", Error)
	if minor := int(v.Flux.Minor); v.Flux.Given { //nolint:gosec // a small number
		add(manifest.FluxAPIs(), minor, "Flux 2.%d", Error)
	} else {
		add(manifest.FluxAPIs(), minor, "Flux 2.%d", Warning)
	}
	var findings []Finding
	for _, u := range v.units() {
		for i, object := range u.Objects {
			if found, ok := removed[[2]string{object.APIVersion(), object.Kind()}]; ok {
				finding := v.finding(u, v.placeOf(u, i, "apiVersion"), found.successor, "%s uses %s, which %s removed", object.ID(), object.APIVersion(), found.product)
				finding.Severity = found.severity
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

func duplicateObjects(v view) []Finding {
	type applied struct {
		unit    *render.Unit
		content manifest.Object
	}
	var findings []Finding
	scopes, first := v.scopes(), map[string]applied{}
	for _, u := range v.Units() {
		for i, object := range u.Objects {
			// These are made to be shared, or are only ever created.
			if object.IsHook() || u.Templates != nil && release.InCRDsDir(u.Templates[i]) || object.Marked(manifest.KustomizeGroup+"/ssa", "Merge") ||
				object.Marked(manifest.KustomizeGroup+"/ssa", "IfNotPresent") || object.Marked(manifest.KustomizeGroup+"/ssa", "Ignore") {
				continue
			}
			if clusterScoped, _ := scopes.ClusterScoped(object.ID()); clusterScoped {
				object = object.With(nil, "metadata", "namespace")
			}
			key, content := u.Destination()+" "+object.ID().Group+" "+object.ID().String(), withoutOwnerLabels(object)
			other, seen := first[key]
			if !seen {
				first[key] = applied{u, content}
			} else if other.unit != u && (v.Selection.Has(u) || v.Selection.Has(other.unit)) && !reflect.DeepEqual(other.content, content) &&
				!v.RestsOnStandIn(u, fmt.Sprint(content, other.content)) {
				findings = append(findings, v.finding(u, v.placeOf(u, i), "keep it in one of them",
					"%s is applied by both %s and %s with different content, so they undo each other", object.ID(), other.unit.ID, u.ID))
			}
		}
	}
	return findings
}

func withoutOwnerLabels(object manifest.Object) manifest.Object {
	return object.WithoutMetadata("labels", slices.DeleteFunc(manifest.SortedKeys(object.Map("metadata", "labels")), func(key string) bool {
		return !strings.Contains(key, "fluxcd.") || !strings.HasSuffix(key, "/name") && !strings.HasSuffix(key, "/namespace")
	})...)
}
