package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

func (e *effects) findPrivileges(match pairing.Match) {
	it := match.Latest()
	if match.After == nil {
		if strings.HasSuffix(it.ID.Kind, "NetworkPolicy") {
			e.add(Privilege, it.ID, "it is removed", "")
		}
		return
	}
	var old manifest.Object
	if match.Before != nil {
		old = match.Before.Object
	}
	had := grantsOf(old)
	gained := slices.DeleteFunc(grantsOf(it.Object), func(grant string) bool { return slices.Contains(had, grant) })
	gained = append(gained, widerRules(old, it.Object)...)
	if len(gained) > 0 {
		e.add(Privilege, it.ID, "it gains "+phrase.FirstNames(slices.Compact(gained), 4), "")
	}
	kept := guardsOf(it.Object)
	if lost := slices.DeleteFunc(guardsOf(old), func(guard string) bool { return slices.Contains(kept, guard) }); len(lost) > 0 {
		e.add(Privilege, it.ID, "it loses "+phrase.FirstNames(lost, 4), "")
	}
}

// grantsOf words what an object may do, or lets others reach.
func grantsOf(object manifest.Object) []string {
	var grants []string
	spec := object.Map("spec")
	switch id := object.ID(); {
	case inventory.PodSpecAt(id) != nil:
		return podGrants(object.Map(inventory.PodSpecAt(id)...))
	case strings.HasSuffix(id.Kind, "RoleBinding"):
		for _, subject := range object.Maps("subjects") {
			who := manifest.ID{Kind: subject.Kind(), Namespace: cmp.Or(subject.Text("namespace"), id.Namespace), Name: subject.Text("name")}
			grants = append(grants, fmt.Sprintf("%s %s for %s", object.Text("roleRef", "kind"), object.Text("roleRef", "name"), who))
		}
	case id.Is("", "Service"):
		for _, port := range spec.Maps("ports") {
			if kind := spec.Text("type"); kind == "LoadBalancer" || kind == "NodePort" {
				grants = append(grants, "port "+manifest.Scalar(port["port"])+" as a "+kind)
			}
		}
		grants = append(grants, prefixed("the address ", spec.Texts("externalIPs"))...)
	case id.Is("networking.k8s.io", "Ingress"):
		for _, rule := range spec.Maps("rules") {
			grants = append(grants, strings.TrimSuffix("the host "+cmp.Or(rule.Text("host"), "*")+" on "+spec.Text("ingressClassName"), " on "))
		}
	case id.Group == "gateway.networking.k8s.io" && strings.HasSuffix(id.Kind, "Route"):
		for _, parent := range spec.Maps("parentRefs") {
			grants = append(grants, "the gateway "+parent.Text("name"))
		}
		grants = append(grants, prefixed("the host ", spec.Texts("hostnames"))...)
	}
	return grants
}

func prefixed(prefix string, texts []string) []string {
	var all []string
	for _, text := range texts {
		all = append(all, prefix+text)
	}
	return all
}

func containersOf(pod manifest.Object) []manifest.Object {
	return slices.Concat(pod.Maps("initContainers"), pod.Maps("containers"))
}

// securityOf is a container's setting, or else its pod's.
func securityOf(pod, container manifest.Object, name string) string {
	return cmp.Or(manifest.Scalar(container.Get("securityContext", name)), manifest.Scalar(pod.Get("securityContext", name)))
}

func podGrants(pod manifest.Object) []string {
	grants := slices.DeleteFunc([]string{"hostNetwork", "hostPID", "hostIPC"}, func(name string) bool { return !pod.Bool(name) })
	for _, volume := range pod.Maps("volumes") {
		if volume["hostPath"] != nil {
			grants = append(grants, "the host's "+volume.Text("hostPath", "path"))
		}
	}
	for _, container := range containersOf(pod) {
		for _, name := range []string{"privileged", "allowPrivilegeEscalation"} {
			if container.Bool("securityContext", name) {
				grants = append(grants, name+" in "+container.Text("name"))
			}
		}
		if securityOf(pod, container, "runAsUser") == "0" {
			grants = append(grants, "the user root")
		}
		grants = append(grants, prefixed("the capability ", container.Texts("securityContext", "capabilities", "add"))...)
		for _, port := range container.Maps("ports") {
			if number := manifest.Scalar(port["hostPort"]); number != "" && number != "0" {
				grants = append(grants, "the host's port "+number)
			}
		}
	}
	return grants
}

// guardsOf words the limits that hold for all of an object.
func guardsOf(object manifest.Object) []string {
	if object.ID().Is("", manifest.Namespace) {
		return map[string][]string{
			"baseline":   {"Pod Security baseline"},
			"restricted": {"Pod Security baseline", "Pod Security restricted"},
		}[object.Text("metadata", "labels", "pod-security.kubernetes.io/enforce")]
	}
	at := inventory.PodSpecAt(object.ID())
	if at == nil {
		return nil
	}
	var guards []string
	pod := object.Map(at...)
	holds := func(guard string, in func(container manifest.Object) bool) {
		if !slices.ContainsFunc(containersOf(pod), func(container manifest.Object) bool { return !in(container) }) {
			guards = append(guards, guard)
		}
	}
	holds("runAsNonRoot", func(c manifest.Object) bool { return securityOf(pod, c, "runAsNonRoot") == "true" })
	holds("allowPrivilegeEscalation: false", func(c manifest.Object) bool { return securityOf(pod, c, "allowPrivilegeEscalation") == "false" })
	holds("the drop of all capabilities", func(c manifest.Object) bool {
		return slices.Contains(c.Texts("securityContext", "capabilities", "drop"), "ALL")
	})
	return guards
}

// widerRules words what a role allows that it did not.
func widerRules(before, after manifest.Object) []string {
	if after.ID().Group != "rbac.authorization.k8s.io" {
		return nil
	}
	var wider []string
	for _, rule := range after.Maps("rules") {
		for _, resource := range slices.Concat(rule.Texts("resources"), rule.Texts("nonResourceURLs")) {
			verbs := slices.DeleteFunc(rule.Texts("verbs"), func(verb string) bool { return isAllowed(before, rule, resource, verb) })
			if len(verbs) > 0 {
				wider = append(wider, strings.Join(verbs, "/")+" on "+resource)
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
