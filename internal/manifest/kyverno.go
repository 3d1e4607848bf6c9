package manifest

import (
	"path"
	"slices"
	"strings"
)

// The names of Kyverno's policies.
const (
	KyvernoGroup  = "kyverno.io"
	ClusterPolicy = "ClusterPolicy"
)

// CloneSources lists the objects from which a ClusterPolicy would keep a copy with this identity up to date.
// With each comes the selector that its labels must meet.
func (o Object) CloneSources(id ID, namespace Object) map[ID]Selector {
	sources := map[ID]Selector{}
	for _, rule := range o.Maps("spec", "rules") {
		generate := rule.Map("generate")
		target := strings.Join(strings.Fields(generate.Text("namespace")), "")
		isHere := target == id.Namespace || target == "{{request.object.metadata.name}}"
		isTriggered := selectsNamespace(rule.Map("match"), namespace) && !selectsNamespace(rule.Map("exclude"), namespace)
		if !isHere || !isTriggered || !generate.Bool("synchronize") || rule["preconditions"] != nil {
			continue
		}
		if clone := generate.Map("clone"); clone != nil && generate.Kind() == id.Kind && generate.Text("name") == id.Name {
			sources[ID{Kind: id.Kind, Namespace: clone.Text("namespace"), Name: clone.Text("name")}] = nil
		}
		list := generate.Map("cloneList")
		if selector, err := SelectorOf(list.Map("selector")); err == nil && NamesKind(list.Texts("kinds"), id.Kind) {
			sources[ID{Kind: id.Kind, Namespace: list.Text("namespace"), Name: id.Name}] = selector
		}
	}
	return sources
}

// Filters lists those of a rule's match or exclude, in any of its forms.
func (o Object) Filters() []Object {
	filters := slices.Concat(o.Maps("any"), o.Maps("all"))
	if len(filters) == 0 && len(o) > 0 {
		return []Object{o}
	}
	return filters
}

func selectsNamespace(match, namespace Object) bool {
	selects := func(filter Object) bool {
		resources := filter.Map("resources")
		kinds := resources.Texts("kinds")
		names := resources.Texts("names")
		if name := resources.Text("name"); name != "" {
			names = append(names, name)
		}
		isAmong := func(patterns []string) bool { return len(patterns) == 0 || MatchesAny(patterns, namespace.ID().Name) }
		selector, err := SelectorOf(resources.Map("selector"))
		hasLabels := err == nil && selector.Matches(namespace.Map("metadata", "labels"))
		isOfKind := len(kinds) == 0 || NamesKind(kinds, Namespace)
		return resources != nil && isOfKind && isAmong(names) && isAmong(resources.Texts("namespaces")) && hasLabels
	}
	if all := match.Maps("all"); len(all) > 0 {
		return !slices.ContainsFunc(all, func(filter Object) bool { return !selects(filter) })
	}
	return slices.ContainsFunc(match.Filters(), selects)
}

// NamesKind reports whether one of Kyverno's [GROUP/][VERSION/]KIND may stand for a kind.
func NamesKind(patterns []string, kind string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return MatchesAny([]string{path.Base(pattern)}, kind) })
}

// MatchesAny reports whether a name meets one of these patterns, in which * and ? are wildcards.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // a broken one matches nothing
		return matches
	})
}

// StoredNamespace has the labels by which a policy can select a namespace. Its manifest may be nil.
func StoredNamespace(name string, written Object) Object {
	return Object{"apiVersion": "v1", "kind": Namespace}.With(written["metadata"], "metadata").With(nil, "metadata", "namespace").
		With(name, "metadata", "name").With(name, "metadata", "labels", "kubernetes.io/metadata.name")
}
