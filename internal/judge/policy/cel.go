package policy

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file turns a policy in CEL into one of Kyverno's own kind, with the same expressions.
// As it is written, the kyverno program passes every custom resource, and holds a bound policy against every kind.

// resource is a kind as admission sees it.
type resource struct {
	apiVersion, kind string
	plurals          []string
	isNamespaced     bool
}

func resourcesOf(objects []manifest.Object, crds []manifest.Object) []resource {
	plurals := map[manifest.ID]string{}
	for _, crd := range crds {
		plurals[crd.DefinedKind()] = crd.Text("spec", "names", "plural")
	}
	byName := map[string]resource{"v1/Pod": {"v1", "Pod", []string{"pods"}, true}} // a workload makes those
	for _, object := range objects {
		id := object.ID()
		names := append(model.ResourceNames(id.Kind), plurals[manifest.ID{Group: id.Group, Kind: id.Kind}])
		byName[object.APIVersion()+"/"+id.Kind] = resource{object.APIVersion(), id.Kind, names, id.Namespace != ""}
	}
	var resources []resource
	for _, name := range manifest.SortedKeys(byName) {
		resources = append(resources, byName[name])
	}
	return resources
}

// meets takes any version for the one named, as the API server does by default.
func (r resource) meets(rule manifest.Object) bool {
	has := func(field string, names ...string) bool {
		return slices.ContainsFunc(rule.Texts(field), func(name string) bool { return name == "*" || name == "*/*" || slices.Contains(names, name) })
	}
	scope := map[bool]string{true: "Namespaced", false: "Cluster"}[r.isNamespaced]
	inScope := slices.Contains([]string{"", "*", scope}, rule.Text("scope"))
	return inScope && has("apiGroups", manifest.GroupOf(r.apiVersion)) && has("resources", r.plurals...) && has("operations", "CREATE", "UPDATE")
}

// filtersOf gives one for each rule that some of the resources meet.
func filtersOf(rules []manifest.Object, resources []resource) []any {
	var filters []any
	for _, rule := range rules {
		var kinds []any
		for _, r := range lists.Filter(resources, func(r resource) bool { return r.meets(rule) }) {
			kinds = append(kinds, strings.TrimPrefix(r.apiVersion+"/"+r.kind, "v1/")) // Kyverno extends a rule on a plain Pod to workloads
		}
		if len(kinds) > 0 {
			filters = append(filters, map[string]any{"resources": map[string]any(manifest.Object{"kinds": kinds}.With(rule["resourceNames"], "names"))})
		}
	}
	return filters
}

// asClassic is nil if no resource meets the policy and its binding, which may be nil.
func asClassic(policy, binding manifest.Object, resources []resource) manifest.Object {
	own, bound := policy.Map("spec", "matchConstraints"), binding.Map("spec", "matchResources")
	if rules := bound.Maps("resourceRules"); len(rules) > 0 {
		resources = lists.Filter(resources, func(r resource) bool { return slices.ContainsFunc(rules, r.meets) })
	}
	filters := filtersOf(own.Maps("resourceRules"), resources)
	if len(filters) == 0 {
		return nil
	}
	for i, filter := range filters {
		fields, _ := filter.(map[string]any)
		narrowed := manifest.Object(fields).
			With(bothSelectors(own.Map("namespaceSelector"), bound.Map("namespaceSelector")), "resources", "namespaceSelector").
			With(bothSelectors(own.Map("objectSelector"), bound.Map("objectSelector")), "resources", "selector")
		if namespace := policy.ID().Namespace; strings.HasPrefix(policy.Kind(), "Namespaced") {
			narrowed = narrowed.With([]any{namespace}, "resources", "namespaces")
		}
		filters[i] = map[string]any(narrowed)
	}
	rule := manifest.Object{"name": celRule}.
		With(filters, "match", "any").
		With(policy.Get("spec", "matchConditions"), "celPreconditions").
		With(policy.Get("spec", "validations"), "validate", "cel", "expressions").
		With(policy.Get("spec", "variables"), "validate", "cel", "variables")
	if excluded := filtersOf(slices.Concat(own.Maps("excludeResourceRules"), bound.Maps("excludeResourceRules")), resources); len(excluded) > 0 {
		rule = rule.With(excluded, "exclude", "any")
	}
	return manifest.Object{"apiVersion": manifest.KyvernoGroup + "/v1", "kind": manifest.ClusterPolicy}.With([]any{map[string]any(rule)}, "spec", "rules")
}

const celRule = "cel"

// bothSelectors is nil if neither narrows anything.
func bothSelectors(selectors ...manifest.Object) any {
	var expressions []any
	for _, selector := range selectors {
		expressions = append(expressions, selector.List("matchExpressions")...)
		for _, key := range manifest.SortedKeys(selector.Map("matchLabels")) {
			expressions = append(expressions, map[string]any{"key": key, "operator": "In", "values": []any{selector.Get("matchLabels", key)}})
		}
	}
	if len(expressions) == 0 {
		return nil
	}
	return map[string]any{"matchExpressions": expressions}
}
