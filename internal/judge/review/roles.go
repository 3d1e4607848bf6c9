package review

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file compares the rules of two versions of a role.

// widerRules words what a role allows that it did not.
func widerRules(before, after manifest.Object) []grant {
	if after.ID().Group != "rbac.authorization.k8s.io" {
		return nil
	}
	var wider []grant
	for _, rule := range after.Maps("rules") {
		for _, resource := range slices.Concat(rule.Texts("resources"), rule.Texts("nonResourceURLs")) {
			verbs := slices.DeleteFunc(rule.Texts("verbs"), func(verb string) bool { return isAllowed(before, rule, resource, verb) })
			if len(verbs) > 0 {
				wider = append(wider, grant{strings.Join(verbs, "/") + " on " + resource, dangerOf(verbs, resource)})
			}
		}
	}
	return wider
}

// isAllowed reports whether a role allows a verb on a resource, for each group and name of a rule.
func isAllowed(role, rule manifest.Object, resource, verb string) bool {
	covers := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*")
	}
	orAny := func(list []string) []string {
		if len(list) == 0 {
			return []string{"*"}
		}
		return list
	}
	for _, group := range orAny(rule.Texts("apiGroups")) {
		for _, name := range orAny(rule.Texts("resourceNames")) {
			if !slices.ContainsFunc(role.Maps("rules"), func(old manifest.Object) bool {
				isSameTarget := covers(orAny(old.Texts("apiGroups")), group) && covers(orAny(old.Texts("resourceNames")), name)
				return isSameTarget && covers(old.Texts("verbs"), verb) && covers(slices.Concat(old.Texts("resources"), old.Texts("nonResourceURLs")), resource)
			}) {
				return false
			}
		}
	}
	return true
}

func dangerOf(verbs []string, resource string) danger {
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(verbs, func(verb string) bool { return slices.Contains(wanted, verb) })
	}
	canWrite := has("*", "create", "update", "patch", "delete", "deletecollection")
	grantsRights := strings.HasSuffix(resource, "roles") || strings.HasSuffix(resource, "rolebindings") || strings.HasSuffix(resource, "webhookconfigurations")
	switch {
	case has("escalate", "bind", "impersonate") || resource == "*" || resource == "nodes/proxy":
		return takesOver
	case slices.Contains([]string{"secrets", "pods/exec", "serviceaccounts/token"}, resource) || canWrite && (grantsRights || resource == "pods"):
		return breaksIn
	case canWrite:
		return writes
	}
	return reads
}
