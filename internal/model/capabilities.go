package model

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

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

// KubeVersion is the version of Kubernetes that a cluster is rendered for.
type KubeVersion struct {
	// Text is such as "1.34.2".
	Text  string
	Minor int
	// StatedIn is the file, the object or the flag that gives it. It is "" for one that is assumed.
	StatedIn string
}

// IsStated reports whether the repository or the user gives the version.
func (v KubeVersion) IsStated() bool { return v.StatedIn != "" }

// ParseKubeVersion reads a version such as 1.34 or v1.34.2+k3s1.
func ParseKubeVersion(text, statedIn string) (KubeVersion, bool) {
	const highestMinor = 999
	version, err := semver.NewVersion(text)
	if err != nil || version.Major() != 1 || version.Minor() > highestMinor {
		return KubeVersion{}, false
	}
	return KubeVersion{Text: version.String(), Minor: int(version.Minor()), StatedIn: statedIn}, true //nolint:gosec // it is small
}

// Kubernetes is what the user says of the clusters' API servers.
type Kubernetes struct {
	// Version holds for every cluster if it is stated. Otherwise it holds for those whose files state none.
	Version     KubeVersion
	APIVersions []string
}

// Unsettled lists those of a chart's questions whose answers another chart's CRDs could change.
func (c Capabilities) Unsettled(asks []APIPattern) []APIPattern {
	return lists.Without(asks, func(ask APIPattern) bool {
		_, isServed := slices.BinarySearch(c.APIVersions, string(ask))
		group, _, isWhole := strings.Cut(string(ask), "/")
		isBuiltIn := (isWhole || ask.IsExact()) && manifest.IsKubernetesGroup(group)
		return isServed || isBuiltIn
	})
}

// Named lists the APIs that unsettled questions are about: the exact ones, and those of the names that the others match.
func (c Capabilities) Named(asks []APIPattern, names []string) []string {
	var candidates []APIPattern
	for _, name := range lists.Filter(names, Traits{Asks: asks}.AsksFor) {
		candidates = append(candidates, APIPattern(name))
	}
	var named []string
	for _, ask := range lists.Union(lists.Filter(asks, APIPattern.IsExact), c.Unsettled(candidates)) {
		named = append(named, string(ask))
	}
	return named
}

// APINames lists, in order, the names by which a chart asks for these APIs.
func APINames(apis []manifest.API) []string {
	names := map[string]bool{}
	for _, api := range apis {
		names[api.APIVersion] = true
		names[api.APIVersion+"/"+api.Kind] = true
	}
	return lists.Filter(manifest.SortedKeys(names), isAPIName)
}

// DefinedAPIs lists those that the CRDs of a release serve. It is nil for any other unit.
func (u *Unit) DefinedAPIs() []manifest.API {
	if !u.IsRelease() {
		return nil
	}
	var apis []manifest.API
	for _, object := range u.Objects {
		if object.ID().Kind == manifest.CRD {
			apis = append(apis, object.DefinedAPIs()...)
		}
	}
	return apis
}

// TemplatedAPIs lists those of DefinedAPIs whose CRDs are not in crds/, and so do not exist yet when the chart is installed.
func (u *Unit) TemplatedAPIs() []manifest.API {
	templated := *u
	templated.Objects = lists.Without(u.Objects, func(object Object) bool { return manifest.InCRDsDir(object.Origin.Template) })
	return templated.DefinedAPIs()
}

// ExtraAPIs are those that the releases of one side can count on because of the other, by release or by AllIn.
type ExtraAPIs map[manifest.ID][]string

// AllIn stands for every release that has this destination.
func AllIn(destination string) manifest.ID { return manifest.ID{Name: destination} }

// ExtraAPIs finds those of a side. The cluster serves what a release already applies, wherever its CRD came from.
// The CRDs of a release that renders only on the other side are unknown, and not gone.
func (s Sides) ExtraAPIs(side *Snapshot) ExtraAPIs {
	extra := ExtraAPIs{}
	if !s.HasBoth() {
		return extra
	}
	for _, u := range side.Select((*Unit).IsRelease) {
		pair := s.Pair(u.ID)
		if !pair.HasBoth() {
			continue
		}
		if u.Unrendered() {
			if hidden := slices.Concat(pair.Before.DefinedAPIs(), pair.After.DefinedAPIs()); len(hidden) > 0 {
				all := AllIn(u.Destination())
				extra[all] = lists.Union(extra[all], APINames(hidden))
			}
		}
		if len(u.Chart.Unsettled) == 0 {
			continue
		}
		var applied []manifest.API
		for _, object := range pair.Before.Objects {
			applied = append(applied, manifest.API{APIVersion: object.APIVersion(), Kind: object.Kind()})
		}
		if names := lists.Filter(APINames(applied), Traits{Asks: u.Chart.Unsettled}.AsksFor); len(names) > 0 {
			extra[u.ID] = names
		}
	}
	return extra
}

// MayDefineUnseen reports whether a unit that did not render could have a CRD that serves one of these at a destination.
func (s *Snapshot) MayDefineUnseen(asks []APIPattern, destination string) bool {
	return slices.ContainsFunc(s.Units, func(u *Unit) bool {
		switch {
		case !u.Unrendered():
			return false
		case u.IsRelease():
			return u.Destination() == destination && (!u.Chart.IsRead || u.Chart.MayDefine(asks))
		}
		return u.MayHold(manifest.HelmRelease)
	})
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
	return used, defined
}
