package model

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file is about the APIs that the CRDs of charts serve.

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
