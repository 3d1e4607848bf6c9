package model

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Capabilities is what a chart can learn about the cluster, apart from the CRDs of charts.
// It comes from files, so it costs no build unless a patch alters a CRD.
type Capabilities struct {
	KubeVersion KubeVersion
	// APIVersions are in order.
	APIVersions []string
	Scopes      manifest.Scopes
}

// Kubernetes is what the user says of the clusters' API servers.
type Kubernetes struct {
	// Version holds for every cluster if it is stated. Otherwise it holds for those whose files state none.
	Version     KubeVersion
	APIVersions []string
}

// Capabilities works out those of one side of a cluster, beside its other side if there is one.
// A kind that either side uses exists on both, so that removing the last ServiceMonitor changes no chart.
func (k Kubernetes) Capabilities(side, other *Snapshot) Capabilities {
	used, defined := side.apis()
	otherUsed, otherDefined := other.apis()
	scopes := manifest.BuiltinScopes()
	scopes.Add(otherDefined)
	scopes.Add(defined)
	if side.mayHideCRDsOf(other) {
		defined = slices.Concat(defined, otherDefined)
	}
	// The table knows best which versions of the built-in kinds are served.
	var served []manifest.API
	tabled := map[string]bool{}
	for _, api := range manifest.KubernetesAPIs() {
		tabled[api.APIVersion] = true
		if api.ServedBy(side.KubeVersion.Minor) {
			served = append(served, api)
		}
	}
	used = slices.DeleteFunc(slices.Concat(used, otherUsed), func(api manifest.API) bool { return tabled[api.APIVersion] })

	names := slices.Clone(k.APIVersions)
	for _, name := range k.APIVersions {
		if strings.Count(name, "/") == 2 {
			names = append(names, name[:strings.LastIndex(name, "/")])
		}
	}
	names = lists.Union(lists.Filter(names, isAPIName), APINames(slices.Concat(served, used, defined)))
	return Capabilities{KubeVersion: side.KubeVersion, APIVersions: names, Scopes: scopes}
}

// mayHideCRDsOf holds if a unit renders only on the other side, since its CRDs are then unknown and not gone.
func (s *Snapshot) mayHideCRDsOf(other *Snapshot) bool {
	return slices.ContainsFunc(s.Units, func(u *Unit) bool {
		there := other.Unit(u.ID)
		rendersThere := there != nil && !there.Unrendered()
		return rendersThere && u.Unrendered() && u.MayHold(manifest.CRD)
	})
}

func isAPIName(name string) bool {
	if name == "" || name[0] == '/' || strings.HasPrefix(name, "kustomize.config.k8s.io") {
		return false
	}
	return strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789./-") == ""
}

// apis lists the kinds that the cluster's files use, and those that their CRDs define. A nil snapshot has none.
func (s *Snapshot) apis() (used, defined []manifest.API) {
	if s == nil {
		return nil, nil
	}
	for _, u := range s.Select((*Unit).Supplies) {
		objects := Plain(u.Objects)
		if u.Survey != nil {
			objects = u.Survey.Resources()
		}
		// The walk builds such a unit on every run, so this does not depend on what else a run needs.
		if u.Survey != nil && u.State == Rendered && u.Survey.MayAlterAPIs() {
			objects = Plain(u.Objects)
		}
		for _, object := range objects {
			used = append(used, manifest.API{APIVersion: object.APIVersion(), Kind: object.Kind()})
			defined = append(defined, object.DefinedAPIs()...)
		}
	}
	for _, crd := range s.Assumed.CRDs() {
		defined = append(defined, crd.DefinedAPIs()...)
	}
	return used, defined
}
