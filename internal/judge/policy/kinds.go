// Package policy prepares admission policies for the kyverno program, and says what its results mean in a cluster.
package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file tells the kinds of policies apart.

const (
	celGroup        = "policies.kyverno.io"
	admissionGroup  = "admissionregistration.k8s.io"
	gatekeeperGroup = "constraints.gatekeeper.sh"
)

// isClassic holds for a policy with Kyverno's own kind of rules.
func isClassic(o manifest.Object) bool {
	return o.ID().Is(manifest.KyvernoGroup, manifest.ClusterPolicy) || o.ID().Is(manifest.KyvernoGroup, "Policy")
}

func isOfCEL(o manifest.Object, ending string) bool {
	return o.ID().Group == celGroup && strings.TrimPrefix(o.Kind(), "Namespaced") == ending
}

func isValidating(o manifest.Object) bool { return isOfCEL(o, "ValidatingPolicy") }

func isBuiltIn(o manifest.Object) bool { return o.ID().Is(admissionGroup, "ValidatingAdmissionPolicy") }

func isBinding(o manifest.Object) bool {
	return o.ID().Is(admissionGroup, "ValidatingAdmissionPolicyBinding")
}

func isMutating(o manifest.Object) bool {
	return isOfCEL(o, "MutatingPolicy") || o.ID().Is(admissionGroup, "MutatingAdmissionPolicy")
}

func isOfGatekeeper(o manifest.Object) bool { return o.ID().Group == gatekeeperGroup }

func isOfKyverno(o manifest.Object) bool {
	return isClassic(o) || isValidating(o) || isOfCEL(o, "MutatingPolicy") || isOfCEL(o, "ImageValidatingPolicy")
}

// IsException holds for either kind of Kyverno's.
func IsException(o manifest.Object) bool {
	return o.Kind() == "PolicyException" && strings.HasSuffix(o.ID().Group, manifest.KyvernoGroup)
}

// IsPolicy holds for what a directory of policies may have.
func IsPolicy(o manifest.Object) bool {
	return isOfKyverno(o) || isBuiltIn(o) || isBinding(o) || isMutating(o) || isOfGatekeeper(o) || IsException(o)
}

// Excepted names the policies of an exception.
func Excepted(exception manifest.Object) []string {
	var names []string
	for _, entry := range slices.Concat(exception.Maps("spec", "exceptions"), exception.Maps("spec", "policyRefs")) {
		names = append(names, cmp.Or(entry.Text("policyName"), entry.Text("name")))
	}
	return lists.Set(names)
}

func denies(o manifest.Object) bool {
	actions := o.Texts("spec", "validationActions")
	return slices.Contains(actions, "Deny") || len(actions) == 0 && o.ID().Group == celGroup
}

// Enforced has the parts of an object that can refuse others, by a name for people. Any other object has none.
func Enforced(o manifest.Object) map[string]manifest.Object {
	enforced := map[string]manifest.Object{}
	switch {
	case isClassic(o) && o.Get("spec", "admission") != false:
		for _, rule := range o.Maps("spec", "rules") {
			overrides := overridesOf(o, rule)
			isEnforcing := func(override manifest.Object) bool { return isEnforce(override.Text("action")) }
			if isEnforce(actionOf(o, rule)) || slices.ContainsFunc(overrides, isEnforcing) {
				enforced["the rule "+rule.Text("name")] = rule.With(o.Get("spec", "validationFailureActionOverrides"), "validationFailureActionOverrides")
			}
		}
	case isBuiltIn(o), (isBinding(o) || o.ID().Group == celGroup && strings.HasSuffix(o.Kind(), "ValidatingPolicy")) && denies(o):
		enforced["its rules"] = o.Map("spec")
	case isOfGatekeeper(o) && !slices.Contains([]string{"dryrun", "warn"}, o.Text("spec", "enforcementAction")):
		enforced["its rules"] = o.Map("spec").With(nil, "enforcementAction")
	}
	return enforced
}

func isEnforce(action string) bool { return strings.EqualFold(action, "Enforce") }

// actionOf is "" for a rule that validates nothing.
func actionOf(policy, rule manifest.Object) string {
	own := rule.Text("validate", "failureAction")
	for _, verification := range rule.Maps("verifyImages") {
		own = cmp.Or(own, verification.Text("failureAction"))
	}
	if rule["validate"] == nil && rule["verifyImages"] == nil {
		return ""
	}
	return cmp.Or(own, policy.Text("spec", "validationFailureAction"), "Audit")
}

func overridesOf(policy, rule manifest.Object) []manifest.Object {
	if own := rule.Maps("validate", "failureActionOverrides"); len(own) > 0 || rule["validate"] == nil {
		return own
	}
	return policy.Maps("spec", "validationFailureActionOverrides")
}

// enforcesIn reports whether a rule refuses in a namespace, which is nil for an object that has none.
func enforcesIn(policy, rule, namespace manifest.Object) bool {
	if policy.Get("spec", "admission") == false {
		return false
	}
	for _, override := range overridesOf(policy, rule) {
		selector, err := manifest.SelectorOf(override.Map("namespaceSelector"))
		isNamed := override["namespaces"] == nil || manifest.MatchesAny(override.Texts("namespaces"), namespace.ID().Name)
		if namespace != nil && isNamed && err == nil && selector.Matches(namespace.Map("metadata", "labels")) {
			return isEnforce(override.Text("action"))
		}
	}
	return isEnforce(actionOf(policy, rule))
}
