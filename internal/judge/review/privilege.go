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

// danger orders grants, the worst first.
type danger int

const (
	// takesOver leads to a node or to the whole cluster.
	takesOver danger = iota
	// breaksIn reaches Secrets or other pods, or lifts a limit.
	breaksIn
	exposes
	writes
	reads
)

// grant is one thing that an object may do, or lets others reach.
type grant struct {
	text   string
	danger danger
}

func grantsFor(danger danger, prefix string, texts ...string) []grant {
	var grants []grant
	for _, text := range texts {
		grants = append(grants, grant{prefix + text, danger})
	}
	return grants
}

// privilege is an effect, and its worst grant.
type privilege struct {
	Effect
	danger danger
}

func (e *effects) findPrivileges(match pairing.Match) {
	it := match.Latest()
	if match.After == nil {
		if strings.HasSuffix(it.ID.Kind, "NetworkPolicy") {
			e.addPrivilege(it, "is ", []grant{{"removed", exposes}})
		}
		return
	}
	var old manifest.Object
	if match.Before != nil {
		old = match.Before.Object
	}
	had := grantsOf(old)
	gained := slices.DeleteFunc(grantsOf(it.Object), func(g grant) bool { return slices.Contains(had, g) })
	e.addPrivilege(it, "gains ", append(gained, widerRules(old, it.Object)...))
	kept := guardsOf(it.Object)
	lost := slices.DeleteFunc(guardsOf(old), func(guard string) bool { return slices.Contains(kept, guard) })
	e.addPrivilege(it, "loses ", grantsFor(breaksIn, "", lost...))
}

func (e *effects) addPrivilege(it *pairing.Item, verb string, grants []grant) {
	if len(grants) == 0 {
		return
	}
	slices.SortStableFunc(grants, func(a, b grant) int { return cmp.Compare(a.danger, b.danger) })
	var texts, whole []string
	for _, g := range grants {
		if !slices.Contains(texts, g.text) {
			texts = append(texts, g.text)
			whole = append(whole, verb+g.text)
		}
	}
	effect := Effect{Type: Privilege, Cluster: e.Name, Object: it.ID, Owner: it.Unit.ID, Reason: "it " + verb + phrase.FirstNames(texts, 4), Grants: whole}
	e.privileges = append(e.privileges, privilege{effect, grants[0].danger})
}

func (e *effects) worstPrivilegesFirst() []Effect {
	slices.SortStableFunc(e.privileges, func(a, b privilege) int { return cmp.Compare(a.danger, b.danger) })
	var found []Effect
	for _, p := range e.privileges {
		found = append(found, p.Effect)
	}
	return found
}

func grantsOf(object manifest.Object) []grant {
	var exposed []string
	spec := object.Map("spec")
	switch id := object.ID(); {
	case inventory.PodSpecAt(id) != nil:
		return podGrants(object.Map(inventory.PodSpecAt(id)...))
	case strings.HasSuffix(id.Kind, "RoleBinding"):
		return bindingGrants(object)
	case id.Is("", "Service"):
		for _, port := range spec.Maps("ports") {
			if kind := spec.Text("type"); kind == "LoadBalancer" || kind == "NodePort" {
				exposed = append(exposed, "port "+manifest.Scalar(port["port"])+" as a "+kind)
			}
		}
		exposed = append(exposed, prefixed("the address ", spec.Texts("externalIPs"))...)
	case id.Is("networking.k8s.io", "Ingress"):
		for _, rule := range spec.Maps("rules") {
			exposed = append(exposed, strings.TrimSuffix("the host "+cmp.Or(rule.Text("host"), "*")+" on "+spec.Text("ingressClassName"), " on "))
		}
	case id.Group == "gateway.networking.k8s.io" && strings.HasSuffix(id.Kind, "Route"):
		for _, parent := range spec.Maps("parentRefs") {
			exposed = append(exposed, "the gateway "+parent.Text("name"))
		}
		exposed = append(exposed, prefixed("the host ", spec.Texts("hostnames"))...)
	}
	return grantsFor(exposes, "", exposed...)
}

// bindingGrants ranks only the built-in roles. Any other that the change brings is ranked by its own rules.
func bindingGrants(binding manifest.Object) []grant {
	role := binding.Map("roleRef")
	danger, isBuiltIn := map[string]danger{"cluster-admin": takesOver, "admin": breaksIn, "edit": breaksIn}[role.Text("name")]
	if !isBuiltIn {
		danger = reads
	}
	var grants []grant
	for _, subject := range binding.Maps("subjects") {
		who := manifest.ID{Kind: subject.Kind(), Namespace: cmp.Or(subject.Text("namespace"), binding.ID().Namespace), Name: subject.Text("name")}
		grants = append(grants, grant{fmt.Sprintf("%s %s for %s", role.Kind(), role.Text("name"), who), danger})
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

func podGrants(pod manifest.Object) []grant {
	var grants []grant
	add := func(danger danger, text string) { grants = append(grants, grant{text, danger}) }
	for _, name := range []string{"hostNetwork", "hostPID", "hostIPC"} {
		if pod.Bool(name) {
			add(takesOver, name)
		}
	}
	for _, volume := range pod.Maps("volumes") {
		if volume["hostPath"] != nil {
			add(takesOver, "the host's "+volume.Text("hostPath", "path"))
		}
	}
	for _, container := range containersOf(pod) {
		if container.Bool("securityContext", "privileged") {
			add(takesOver, "privileged in "+container.Text("name"))
		}
		if container.Bool("securityContext", "allowPrivilegeEscalation") {
			add(breaksIn, "allowPrivilegeEscalation in "+container.Text("name"))
		}
		if securityOf(pod, container, "runAsUser") == "0" {
			add(breaksIn, "the user root")
		}
		for _, name := range container.Texts("securityContext", "capabilities", "add") {
			danger := exposes
			if name == "ALL" || strings.HasPrefix(name, "SYS_") || name == "NET_ADMIN" {
				danger = takesOver
			}
			add(danger, "the capability "+name)
		}
		for _, port := range container.Maps("ports") {
			if number := manifest.Scalar(port["hostPort"]); number != "" && number != "0" {
				add(exposes, "the host's port "+number)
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
