package model

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file works out which version of each CRD a cluster has once a change is merged.

// Definition is the CRD of one kind.
type Definition struct {
	CRD manifest.Object
	// Owner applies it, and is nil for one that is assumed.
	Owner *Unit
	// IsStale is true if Git has a newer one, which is not applied.
	IsStale bool
	// IsSkipped is true if the change brings it, in a chart whose CRDs are not applied.
	IsSkipped bool
	// Former is the one that the cluster may keep instead, or nil.
	Former manifest.Object

	origin Origin
}

// Definitions are by group and kind.
type Definitions map[manifest.ID]Definition

// Of is zero for an object whose kind has none.
func (d Definitions) Of(id manifest.ID) Definition {
	return d[manifest.ID{Group: id.Group, Kind: id.Kind}]
}

// Definitions are those of the cluster that Flux runs in. Before may be nil.
func (s Sides) Definitions() Definitions {
	all := s.writtenDefinitions()
	existing := Sides{Before: s.Before, After: s.Before}.writtenDefinitions()
	for kind, assumed := range s.After.Assumed.definitions() {
		if existing[kind].CRD == nil {
			existing[kind] = assumed
		}
		if all[kind].CRD == nil {
			all[kind] = assumed
		}
	}
	for kind, d := range all {
		old := existing[kind].CRD
		if d.Owner == nil {
			continue
		}
		switch update := s.UpdateOf(d.Owner, Object{Object: d.CRD, Origin: d.origin}, old != nil); {
		case old == nil:
			d.IsSkipped = s.Before != nil && update.Applied == No && d.isFromCRDsDir() && !d.Owner.Manifest.Suspended()
		case update.Applied == Yes || update.Hook != manifest.ID{} || reflect.DeepEqual(old["spec"], d.CRD["spec"]):
		case update.Applied == No:
			d.CRD, d.IsStale = old, true
		default:
			d.Former = old
		}
		all[kind] = d
	}
	return all
}

// writtenDefinitions takes, of several copies of a CRD, the one that is most surely kept up to date.
func (s Sides) writtenDefinitions() Definitions {
	all := Definitions{}
	if s.After == nil {
		return all
	}
	for _, u := range s.After.Select(func(u *Unit) bool { return u.Destination() == "" }) {
		for _, object := range u.Objects {
			if !object.ID().Is(manifest.CRDGroup, manifest.CRD) {
				continue
			}
			d := Definition{CRD: object.Object, Owner: u, origin: object.Origin}
			if other, isTaken := all[object.DefinedKind()]; !isTaken || s.rankOf(d) > s.rankOf(other) {
				all[object.DefinedKind()] = d
			}
		}
	}
	return all
}

// rankOf puts a copy that is applied like any other object above all that come from a chart's crds/.
func (s Sides) rankOf(d Definition) Certainty {
	if !d.isFromCRDsDir() {
		return Yes + 1
	}
	return s.UpdateOf(d.Owner, Object{Object: d.CRD, Origin: d.origin}, true).Applied
}

func (d Definition) isFromCRDsDir() bool { return manifest.InCRDsDir(d.origin.Template) }

// CRDs lists those among them.
func (a Assumed) CRDs() []manifest.Object { return lists.Filter(a, manifest.Object.IsCRD) }

func (a Assumed) definitions() Definitions {
	all := Definitions{}
	for _, crd := range slices.Backward(a.CRDs()) {
		all[crd.DefinedKind()] = Definition{CRD: crd}
	}
	return all
}

// CRDUpdate says whether a CRD reaches the cluster as its unit has it.
type CRDUpdate struct {
	Applied Certainty
	// Hook is the chart's own Job or Pod that has the right to apply it where Helm may not, or zero.
	Hook manifest.ID
}

// UpdateOf follows helm-controller for a CRD from a chart's crds/. The policy Create leaves one that exists as it is,
// unless it goes through a server-side apply.
func (s Sides) UpdateOf(u *Unit, crd Object, exists bool) CRDUpdate {
	isLeftAlone := u.Is(manifest.Kustomization) && (crd.IsExcluded() || exists && crd.IsOnlyCreated())
	if isLeftAlone || u.Manifest.Suspended() {
		return CRDUpdate{Applied: No}
	}
	update := CRDUpdate{Applied: Yes}
	switch policy := s.CRDPolicy(u); {
	case !manifest.InCRDsDir(crd.Origin.Template):
	case policy == "Skip":
		update.Applied = No
	case policy == "Create" && exists:
		update.Applied = s.AppliesServerSide(u)
	}
	if update.Applied == Yes {
		return update
	}
	if hook, found := u.hookThatWrites(crd.ID(), s.ActionOf(u)); found {
		return CRDUpdate{Applied: Perhaps, Hook: hook}
	}
	return update
}

// CRDPolicy is Skip, Create or CreateReplace.
func (s Sides) CRDPolicy(u *Unit) string {
	action := u.Manifest.Map("spec", s.ActionOf(u))
	if action.Bool("skipCRDs") && action.Text("crds") == "" {
		return "Skip"
	}
	return cmp.Or(action.Text("crds"), "Create")
}

// hookThatWrites finds a hook of an action whose account the release itself allows to change a CRD.
func (u *Unit) hookThatWrites(crd manifest.ID, action string) (manifest.ID, bool) {
	if u.Manifest.Bool("spec", action, "disableHooks") {
		return manifest.ID{}, false
	}
	for _, hook := range u.Objects {
		account := cmp.Or(hook.Text("spec", "template", "spec", "serviceAccountName"), hook.Text("spec", "serviceAccountName"))
		if hook.RunsAround(action) && account != "" && u.letsWrite(account, crd.Name) {
			return hook.ID(), true
		}
	}
	return manifest.ID{}, false
}

func (u *Unit) letsWrite(account, crd string) bool {
	isAccount := func(subject manifest.Object) bool { return subject.Text("name") == account }
	allows := func(rule manifest.Object) bool {
		has := func(list string, wanted ...string) bool {
			return slices.ContainsFunc(rule.Texts(list), func(item string) bool { return item == "*" || slices.Contains(wanted, item) })
		}
		coversIt := rule["resourceNames"] == nil || has("resourceNames", crd)
		return coversIt && has("apiGroups", manifest.CRDGroup) && has("resources", "customresourcedefinitions") && has("verbs", "patch", "update")
	}
	return slices.ContainsFunc(u.Objects, func(binding Object) bool {
		if binding.Kind() != "ClusterRoleBinding" || !slices.ContainsFunc(binding.Maps("subjects"), isAccount) {
			return false
		}
		name := binding.Text("roleRef", "name")
		return name == "cluster-admin" || slices.ContainsFunc(u.Objects, func(role Object) bool {
			return role.Kind() == "ClusterRole" && role.ID().Name == name && slices.ContainsFunc(role.Maps("rules"), allows)
		})
	})
}
