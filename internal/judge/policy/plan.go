package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Plan is how one set of policies is held against a cluster's objects.
type Plan struct {
	Runs []model.PolicyRun
	// NotRun has a reason for each policy or rule that is left out.
	NotRun map[string]string

	cluster *model.Snapshot
	// isOfCI is true for policies that the cluster does not have.
	isOfCI bool
	// isOfChange is true if the runs have only the objects that change.
	isOfChange bool
	objects    map[manifest.ID]placed
	namespaces map[string]manifest.Object
	// filters lists what Kyverno ignores, as its own ConfigMap has that, or is "".
	filters string
	// sources has the policy behind each name in the runs.
	sources map[string]source
	// unrunMutations has the kinds that each mutation which is left out may change.
	unrunMutations map[string][]string
}

// placed is an object, and the unit that applies it.
type placed struct {
	unit *model.Unit
	model.Object
}

// source is a policy as it is written.
type source struct {
	manifest.Object
	// denies is for one in CEL, whose binding may decide that.
	denies bool
}

// OfCluster plans the policies that a cluster applies.
func OfCluster(cluster *model.Snapshot) *Plan { return newPlan(cluster, policiesIn(cluster), false) }

// OfCI plans policies that only a check enforces. One in CEL needs no binding.
func OfCI(cluster *model.Snapshot, policies []manifest.Object) *Plan {
	return newPlan(cluster, policies, true)
}

func policiesIn(cluster *model.Snapshot) []manifest.Object {
	policies := lists.Filter(cluster.Assumed, IsPolicy)
	for _, u := range cluster.Select(func(u *model.Unit) bool { return u.Destination() == "" }) {
		for _, object := range u.Objects {
			if strings.Contains(object.ID().Group, ".") && IsPolicy(object.Object) {
				policies = append(policies, object.Object)
			}
		}
	}
	return policies
}

// Engines names those of which a cluster has policies.
func Engines(cluster *model.Snapshot) []string {
	var engines []string
	policies := policiesIn(cluster)
	if slices.ContainsFunc(policies, isOfKyverno) {
		engines = append(engines, "Kyverno")
	}
	if slices.ContainsFunc(policies, isOfGatekeeper) {
		engines = append(engines, "Gatekeeper")
	}
	return engines
}

func newPlan(cluster *model.Snapshot, policies []manifest.Object, isOfCI bool) *Plan {
	p := &Plan{
		NotRun: map[string]string{}, cluster: cluster, isOfCI: isOfCI,
		objects: map[manifest.ID]placed{}, namespaces: map[string]manifest.Object{}, sources: map[string]source{}, unrunMutations: map[string][]string{},
	}
	if len(policies) == 0 {
		return p
	}
	objects := p.takeObjects()
	resources := resourcesOf(objects, cluster.CRDs())
	isCustom := func(r resource) bool { return !manifest.IsKubernetesGroup(manifest.GroupOf(r.apiVersion)) }
	var classic, native []manifest.Object
	var nativeKinds []string
	for _, policy := range policies {
		switch name := policy.ID().Name; {
		case isClassic(policy):
			classic = append(classic, p.runnable(policy)...)
		case isOfGatekeeper(policy):
			p.NotRun[name] = "it is Gatekeeper's"
		case isMutating(policy):
			p.NotRun[name] = "it mutates with CEL"
			p.unrunMutations[name] = kindsOf(asClassic(policy, nil, resources))
		case isOfCEL(policy, "ImageValidatingPolicy"):
			p.NotRun[name] = needsRegistry
		case isBinding(policy) || IsException(policy):
		case needOf(policy.Map("spec")) != "":
			p.NotRun[name] = needOf(policy.Map("spec"))
		case isValidating(policy):
			p.sources[name] = source{policy, denies(policy)}
			native = append(native, policy)
			nativeKinds = append(nativeKinds, kindsOf(asClassic(policy, nil, resources))...)
			classic = append(classic, p.converted(policy, nil, lists.Filter(resources, isCustom))...)
		default:
			bindings := lists.Filter(policies, func(o manifest.Object) bool { return isBinding(o) && o.Text("spec", "policyName") == name })
			if len(bindings) == 0 && isOfCI {
				bindings = []manifest.Object{nil}
			}
			for _, binding := range bindings {
				classic = append(classic, p.converted(policy, binding, resources)...)
			}
		}
	}
	exceptions := lists.Filter(policies, func(o manifest.Object) bool { return IsException(o) && p.isUsable(o) })
	classicKinds := kindsOf(classic...)
	p.addRun(classic, exceptions, lists.Filter(objects, func(object manifest.Object) bool { return mayMatch(classicKinds, object.ID()) }))
	if len(native) > 0 {
		builtIn := lists.Filter(objects, func(object manifest.Object) bool {
			return manifest.IsKubernetesGroup(object.ID().Group) && mayMatch(nativeKinds, object.ID())
		})
		p.addRun(slices.Concat(native, withRules(classic, "mutate")), exceptions, builtIn)
	}
	return p
}

func (p *Plan) isUsable(exception manifest.Object) bool {
	need := needOf(exception.Map("spec"))
	if need != "" {
		p.NotRun["the exception "+exception.ID().Name] = need
	}
	return need == ""
}

// takeObjects returns them as they reach admission, and notes their namespaces.
func (p *Plan) takeObjects() []manifest.Object {
	var objects []manifest.Object
	scopes := p.cluster.Scopes()
	for _, u := range p.cluster.Select(func(u *model.Unit) bool { return u.Destination() == "" || p.isOfCI }) {
		for _, object := range u.Objects {
			id := scopes.Identify(object.ID())
			if _, isKnown := p.objects[id]; !isKnown && !object.IsExcluded() {
				p.objects[id] = placed{u, object}
				admitted := object.With(nil, "sops")
				if id.Namespace == "" {
					admitted = admitted.With(nil, "metadata", "namespace")
				}
				objects = append(objects, admitted)
			}
		}
	}
	for id, object := range p.objects {
		if id.Is("", manifest.ConfigMap) && strings.Contains(id.Name, "kyverno") {
			p.filters = max(p.filters, object.Text("data", "resourceFilters"))
		}
		if name := id.Namespace; name != "" && p.namespaces[name] == nil {
			p.namespaces[name] = manifest.StoredNamespace(name, p.find(manifest.ID{Kind: manifest.Namespace, Name: name}))
		}
	}
	return objects
}

func (p *Plan) find(id manifest.ID) manifest.Object {
	if found, isKnown := p.objects[id]; isKnown {
		return found.Object.Object
	}
	return p.cluster.Assumed.Find(id)
}

// runnable is a policy without the rules that cannot run or that refuse nothing, or no policy if none is left.
func (p *Plan) runnable(policy manifest.Object) []manifest.Object {
	var rules []any
	for _, rule := range policy.Maps("spec", "rules") {
		name := policy.ID().Name + "/" + rule.Text("name")
		rule = withConfigMaps(rule, p.find)
		switch need := needOf(rule); {
		case rule["generate"] != nil || rule.Get("mutate", "targets") != nil:
		case need == "":
			rules = append(rules, map[string]any(rule))
		case rule["mutate"] != nil:
			p.NotRun[name] = need
			p.unrunMutations[name] = kindsOfRule(rule)
		default:
			p.NotRun[name] = need
		}
	}
	if len(rules) == 0 {
		return nil
	}
	p.sources[keyOf(policy)] = source{Object: policy}
	if policy.Kind() == manifest.ClusterPolicy {
		policy = policy.With(nil, "metadata", "namespace")
	}
	return []manifest.Object{policy.With(rules, "spec", "rules").With(false, "spec", "background").With(nil, "spec", "admission").With(nil, "status")}
}

// keyOf tells apart the policies of one name in several namespaces.
func keyOf(policy manifest.Object) string {
	if policy.Kind() == "Policy" {
		return policy.ID().Path()
	}
	return policy.ID().Name
}

func (p *Plan) converted(policy, binding manifest.Object, resources []resource) []manifest.Object {
	classic := asClassic(policy, binding, resources)
	if classic == nil {
		return nil
	}
	name := fmt.Sprint("converted-", len(p.sources))
	p.sources[name] = source{policy, denies(binding) || binding == nil && (isBuiltIn(policy) || denies(policy))}
	return []manifest.Object{classic.With(name, "metadata", "name").With(false, "spec", "background")}
}

func withRules(policies []manifest.Object, field string) []manifest.Object {
	var kept []manifest.Object
	for _, policy := range policies {
		rules := lists.Filter(policy.List("spec", "rules"), func(rule any) bool {
			fields, _ := rule.(map[string]any)
			return fields[field] != nil
		})
		if len(rules) > 0 {
			kept = append(kept, policy.With(rules, "spec", "rules"))
		}
	}
	return kept
}

func kindsOf(policies ...manifest.Object) []string {
	var kinds []string
	for _, policy := range policies {
		for _, rule := range policy.Maps("spec", "rules") {
			kinds = append(kinds, kindsOfRule(rule)...)
		}
	}
	return lists.Set(kinds)
}

func kindsOfRule(rule manifest.Object) []string {
	var kinds []string
	for _, filter := range rule.Map("match").Filters() {
		kinds = append(kinds, filter.Texts("resources", "kinds")...)
	}
	if len(kinds) == 0 {
		return []string{"*"}
	}
	return kinds
}

func mayMatch(kinds []string, id manifest.ID) bool {
	return manifest.NamesKind(kinds, id.Kind) || inventory.PodSpecAt(id) != nil && manifest.NamesKind(kinds, "Pod")
}

func (p *Plan) addRun(policies, exceptions, objects []manifest.Object) {
	if len(policies) == 0 || len(objects) == 0 {
		return
	}
	run := model.PolicyRun{Policies: policies, Exceptions: exceptions, Objects: objects}
	for _, name := range manifest.SortedKeys(p.namespaces) {
		run.Namespaces = append(run.Namespaces, p.namespaces[name])
	}
	p.Runs = append(p.Runs, run)
}
