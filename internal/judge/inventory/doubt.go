package inventory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Absence is how sure it is that an object which was not found does not exist.
type Absence struct {
	// Doubt says where it could come from all the same, or is "".
	Doubt string
	// Remote is true if that would take a unit which reaches outside its own target namespace.
	Remote bool
	// Explained is true if something there has a name from which this one could be made.
	Explained bool
}

// Doubting is a clause for a finding.
func (a Absence) Doubting() string {
	if a.Doubt == "" {
		return ""
	}
	return ", unless it comes from " + a.Doubt
}

// IsLikely reports whether the object is probably missing, even with no other evidence.
func (a Absence) IsLikely() bool {
	if a.Explained {
		return false
	}
	return a.Doubt == "" || a.Remote
}

// AbsenceOf looks at all that did not render, but for the given units.
func (v *Inventory) AbsenceOf(name Name, except ...*model.Unit) Absence {
	name = v.placed(name)
	isUnit := slices.Contains([]string{manifest.Kustomization, manifest.HelmRelease}, name.Kind)
	mayBeOfFlux := !isUnit && name.Namespace == v.Root.ID.Namespace
	var found Absence
	doubt := func(source string, remote bool) {
		if isNearer := found.Remote && !remote; isNearer || found.Doubt == "" {
			found.Doubt, found.Remote = source, remote
		}
	}
	if v.Subtree {
		doubt("the part of the cluster outside "+v.Dir, false)
	}
	for _, u := range v.unrendered {
		source := u.ID.String() + ", which did not render"
		target := u.Manifest.Text("spec", "targetNamespace")
		switch {
		case slices.Contains(except, u):
		case u.IsRelease():
			isThere := name.Namespace == "" || name.Namespace == cmp.Or(target, u.ID.Namespace)
			if isThere && !isUnit {
				doubt(source, false)
				found.Explained = found.Explained || MayName(u, name.Name)
			}
		case u.Survey != nil && !u.MayEmit() && !u.Survey.Incomplete:
			if u.Survey.CouldSupply(manifest.ID{Kind: name.Kind, Namespace: name.Namespace, Name: name.Name}) {
				doubt(source, false)
				found.Explained = true
			}
		case v.installsFlux(u) && !mayBeOfFlux:
		default:
			doubt(source, target != "" && name.Namespace != "" && target != name.Namespace)
			if isUnit && isNamedAfter(name.Name, u.ID.Name) {
				found.Explained = true
			}
		}
	}
	for _, operand := range v.operands[name.Namespace] {
		if !isUnit && isNamedAfter(name.Name, operand.Name) {
			doubt("the operator of "+operand.String(), false)
			found.Explained = true
		}
	}
	return found
}

func isNamedAfter(name, other string) bool { return strings.Contains("-"+name+"-", "-"+other+"-") }

// MayName reports whether a release's name or values could give an object this name.
func MayName(release *model.Unit, name string) bool {
	sets := isNamedAfter(name, release.ID.Name) || isNamedAfter(name, release.Manifest.ReleaseName())
	manifest.MapLeaves(release.Manifest.Get("spec", "values"), func(path []string, leaf any) any {
		if text, _ := leaf.(string); len(path) > 0 && strings.Contains(strings.ToLower(path[len(path)-1]), "name") {
			sets = sets || isNamedAfter(name, text)
		}
		return leaf
	})
	return sets
}

// installsFlux holds for a unit whose source has only Flux's own manifests.
func (v *Inventory) installsFlux(u *model.Unit) bool {
	id, _ := u.Manifest.SourceRef()
	url := strings.TrimSuffix(strings.TrimRight(v.Source(id).Text("spec", "url"), "/"), ".git")
	return slices.ContainsFunc([]string{"/flux-manifests", "/flux-operator-manifests", "/fluxcd/flux2"}, func(end string) bool { return strings.HasSuffix(url, end) })
}

// Meant says what was probably meant by a name that does not exist, as a fix, or is "".
func (v *Inventory) Meant(missing Name) string {
	missing = v.placed(missing)
	if fix := v.Slip(missing); fix != "" {
		return fix
	}
	var names, namespaces []string
	for _, name := range v.byKind[missing.Kind] {
		if name.Name == missing.Name {
			namespaces = append(namespaces, name.Namespace)
		} else if name.Namespace == missing.Namespace {
			names = append(names, name.Name)
		}
	}
	// Secrets and ConfigMaps come in families, and many lie outside Git. One that has a user already is no sign of a slip.
	isData := missing.Kind == manifest.Secret || missing.Kind == manifest.ConfigMap
	nearest := NearMiss(missing.Name, names, func(name string, likeness Likeness) bool {
		isSpare := v.usedKinds[missing.Kind] && !v.used[Name{missing.Kind, missing.Namespace, name}]
		if likeness == WordMore && !isData {
			return true
		}
		return likeness == Misspelt || isSpare
	})
	switch {
	case nearest != "":
		return "rename it to " + nearest
	case len(namespaces) > 0:
		return "one of that name is in the namespace " + slices.Min(namespaces) + "; use that namespace, or add one here"
	}
	return ""
}

// Slip is Meant for a name that is so close to one that exists that it counts against any doubt.
func (v *Inventory) Slip(missing Name) string {
	missing = v.placed(missing)
	var names []string
	for _, name := range v.byKind[missing.Kind] {
		if name.Namespace != missing.Namespace {
			continue
		}
		if stem, isHashed := (manifest.ID{Kind: name.Kind, Name: name.Name}).WithoutHash(); isHashed && stem.Name == missing.Name {
			return "its generator makes it as " + name.Name + "; set disableNameSuffixHash, or have kustomize rewrite this field"
		}
		names = append(names, name.Name)
	}
	if nearest := NearMiss(missing.Name, names, func(_ string, likeness Likeness) bool { return likeness == Misspelt }); nearest != "" {
		return "rename it to " + nearest
	}
	return ""
}
