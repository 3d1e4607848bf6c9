package rehearsal

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/rehearsal/apiserver"
)

// This file does what the controller manager would, and waits for the server's own background work.
// The server learns of its objects in the order in which they were written, so once a later canary is in force, all before it are.

func (st *stage) supplyNamespaces(names []string) error {
	return inParallel(len(names), func(i int) error {
		_, err := st.supply(manifest.Object{"apiVersion": "v1", "kind": manifest.Namespace}.With(names[i], "metadata", "name"))
		return err
	})
}

// supply applies objects that are no part of the script, and reports whether all were accepted. A policy may refuse one.
func (st *stage) supply(objects ...manifest.Object) (accepted bool, err error) {
	for _, object := range objects {
		resource, served, err := st.resourceOf(object)
		if !served {
			return false, err
		}
		answer, err := st.Do(apiserver.Request{Method: http.MethodPatch, Path: resource.Path(object.ID()), Body: object})
		if !answer.OK() {
			return false, err
		}
	}
	return true, nil
}

// catchUp returns when the objects of a phase are in force.
func (st *stage) catchUp(done phase, steps []step) error {
	has := func(holds func(step) bool) bool { return slices.ContainsFunc(steps, holds) }
	switch done {
	case policies:
		return st.awaitPolicies()
	case definitions:
		if has(func(s step) bool { return s.Object.IsCRD() && !s.DryRun }) {
			return st.awaitDefinitions()
		}
	case rights:
		if has(func(s step) bool { return s.As != "" }) {
			return errors.Join(st.aggregateRoles(), st.awaitRights())
		}
	case classes, contested, rest:
		time.Sleep(50 * time.Millisecond) // defaults and parameters have no canary
	}
	return nil
}

// canary applies a set of manifests with a new name in place of NAME, and waits for the probe to show them.
func (st *stage) canary(manifests string, probe func(name string) (bool, error)) error {
	st.canaries++
	name := "canary" + strconv.Itoa(st.canaries)
	objects, err := manifest.Decode([]byte(strings.ReplaceAll(manifests, "NAME", name)))
	if err != nil {
		return err
	}
	if accepted, err := st.supply(objects...); !accepted {
		time.Sleep(time.Second)
		return err
	}
	return st.Await(func() (bool, error) { return probe(name) })
}

func (st *stage) awaitPolicies() error {
	const manifests = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [coordination.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [leases], resourceNames: [NAME]}]}
  validations: [{expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAME}
spec: {policyName: NAME, validationActions: [Warn]}`
	return st.canary(manifests, func(name string) (bool, error) {
		lease := manifest.Object{}.With(name, "metadata", "name")
		answer, err := st.Do(apiserver.Request{Method: http.MethodPost, Path: "/apis/coordination.k8s.io/v1/namespaces/default/leases", Body: lease, DryRun: true})
		return strings.Contains(strings.Join(answer.Warnings, " "), name), err
	})
}

func (st *stage) awaitDefinitions() error {
	const manifests = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: canaries.NAME.invalid}
spec:
  group: NAME.invalid
  scope: Cluster
  names: {kind: Canary, plural: canaries}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`
	err := st.canary(manifests, func(name string) (bool, error) {
		resources, err := st.Resources(name + ".invalid/v1")
		return len(resources) > 0, err
	})
	clear(st.resources)
	return err
}

func (st *stage) awaitRights() error {
	const manifests = `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NAME}, rules: [{apiGroups: [""], resources: [pods], verbs: [list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: NAME, namespace: default}, rules: [{apiGroups: [""], resources: [events], verbs: [list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: NAME}, roleRef: {kind: ClusterRole, name: NAME}, subjects: [{kind: User, name: NAME}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: NAME, namespace: default}, roleRef: {kind: Role, name: NAME}, subjects: [{kind: User, name: NAME}]}`
	return st.canary(manifests, func(name string) (bool, error) {
		pods, podsErr := st.Do(apiserver.Request{Method: http.MethodGet, Path: "/api/v1/namespaces/default/pods", As: name})
		events, eventsErr := st.Do(apiserver.Request{Method: http.MethodGet, Path: "/api/v1/namespaces/default/events", As: name})
		return pods.OK() && events.OK(), errors.Join(podsErr, eventsErr)
	})
}

// aggregateRoles fills in the roles, such as admin, that are made of others.
func (st *stage) aggregateRoles() error {
	resource := apiserver.Resource{APIVersion: rbacGroup + "/v1", Plural: "clusterroles"}
	list, err := st.Do(apiserver.Request{Method: http.MethodGet, Path: resource.Collection("")})
	roles := list.Body.Maps("items")
	for _, role := range roles {
		if role["aggregationRule"] != nil && err == nil {
			filled := role.With(rulesOf(role, roles, map[string]bool{}), "rules")
			_, err = st.Do(apiserver.Request{Method: http.MethodPut, Path: resource.Path(role.ID()), Body: filled})
		}
	}
	return err
}

func rulesOf(role manifest.Object, roles []manifest.Object, seen map[string]bool) []any {
	if seen[role.ID().Name] {
		return nil
	}
	seen[role.ID().Name] = true
	if role["aggregationRule"] == nil {
		return role.List("rules")
	}
	var rules []any
	for _, written := range role.Maps("aggregationRule", "clusterRoleSelectors") {
		selector, err := manifest.SelectorOf(written)
		for _, other := range roles {
			if err == nil && selector.Matches(other.Map("metadata", "labels")) {
				rules = append(rules, rulesOf(other, roles, seen)...)
			}
		}
	}
	return rules
}
