package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// This file has the checks on what units refer to.

// existing lists every object of the cluster, including the Flux objects in charts, which are not followed.
func (v view) existing() map[manifest.ID]bool {
	ids := map[manifest.ID]bool{}
	for _, u := range v.Units() {
		ids[u.ID] = true
		for _, object := range u.Objects {
			ids[object.ID()] = true
		}
	}
	return ids
}

// suggestion names the nearest existing object of the same kind.
func suggestion(missing manifest.ID, existing map[manifest.ID]bool, otherwise string) string {
	var names, namespaces []string
	for id := range existing {
		if id.Is(missing.Group, missing.Kind) && id.Name == missing.Name {
			namespaces = append(namespaces, id.Namespace)
		} else if id.Is(missing.Group, missing.Kind) && id.Namespace == missing.Namespace {
			names = append(names, id.Name)
		}
	}
	if len(namespaces) > 0 {
		return "set namespace: " + slices.Min(namespaces) + ", where one of that name is"
	} else if nearest := manifest.Nearest(missing.Name, names); nearest != "" {
		return "rename it to " + nearest
	}
	return otherwise
}

func missingDependencies(v view) []Finding {
	var findings []Finding
	existing := v.existing()
	for _, u := range v.units() {
		for i, id := range u.Manifest.DependsOn() {
			if u.Is(manifest.ResourceSet) || existing[id] || v.Assumed(id) != nil || v.Unknown(id, u) || manifest.HasStandIn(id.Path()) || v.IsSubtree() {
				continue
			}
			findings = append(findings, v.finding(u, v.placeOfUnit(u, "spec", "dependsOn", strconv.Itoa(i)),
				suggestion(id, existing, "remove the entry, or add what it names"), "%s waits for %s, which does not exist", u.ID, id))
		}
	}
	return findings
}

func dependencyCycles(v view) []Finding {
	var findings []Finding
	done := map[*render.Unit]bool{}
	var visit func(path []*render.Unit)
	visit = func(path []*render.Unit) {
		u := path[len(path)-1]
		for i, id := range u.Manifest.DependsOn() {
			next := v.Unit(id)
			if start := slices.Index(path, next); start >= 0 && slices.ContainsFunc(path[start:], v.Selection.Has) {
				var names []string
				for _, member := range path[start:] {
					names = append(names, member.ID.Path())
				}
				findings = append(findings, v.finding(u, v.placeOfUnit(u, "spec", "dependsOn", strconv.Itoa(i)), "remove one of these dependsOn entries",
					"%ss wait for each other for ever: %s -> %s", u.ID.Kind, strings.Join(names, " -> "), id.Path()))
			} else if start < 0 && next != nil && !done[next] {
				visit(append(path, next))
			}
		}
		done[u] = true
	}
	for _, u := range v.Units() {
		if !done[u] {
			visit([]*render.Unit{u})
		}
	}
	return findings
}

func missingSources(v view) []Finding {
	existing := v.existing()
	undeclared := func(object manifest.Object) (manifest.ID, []string, bool) {
		id, field := object.SourceRef()
		return id, field, id.Name != "" && !existing[id] && !manifest.HasStandIn(id.Path()) && !v.SourceExists(v.Cluster, id)
	}
	// A unit with no source applies nothing, so it cannot be what declares one.
	stuck := slices.DeleteFunc(slices.Clone(v.Units()), func(u *render.Unit) bool { _, _, missing := undeclared(u.Manifest); return !missing })
	var findings []Finding
	for _, owner := range v.Units() {
		for i, object := range owner.Objects {
			u, own := owner, object.ID()
			if render.IsUnit(own) && v.Unit(own) != nil {
				u = v.Unit(own)
			} else if !own.Is(manifest.SourceGroup, manifest.HelmChart) || owner.Destination() != "" {
				continue
			}
			if id, field, missing := undeclared(object); missing && v.Selection.Has(u) && !v.Unknown(id, stuck...) && !v.IsSubtree() {
				findings = append(findings, v.finding(u, v.placeOf(owner, i, field...),
					suggestion(id, existing, "declare it, or pass it with --assume if it is made outside Git"), "%s refers to %s, which nothing declares", own, id))
			}
		}
	}
	return findings
}
