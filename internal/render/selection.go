package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Selection chooses units.
type Selection struct {
	Kind      string // "" for all; ResourceSets and Flux v1 targets count as Kustomizations
	Namespace string
	Name      string
	Labels    manifest.Selector
}

// Has reports whether the unit is selected.
func (s Selection) Has(u *Unit) bool {
	return (s.Kind == "" || u.Is(manifest.HelmRelease) == (s.Kind == manifest.HelmRelease)) &&
		(s.Namespace == "" || s.Namespace == u.ID.Namespace) &&
		(s.Name == "" || s.Name == u.ID.Name || s.Name == u.ID.Path()) &&
		s.Labels.Matches(u.Manifest.Map("metadata", "labels"))
}

// WantsReleases reports whether a release can be selected.
func (s Selection) WantsReleases() bool { return s.Kind != manifest.Kustomization }

// Concerns reports whether the unit is selected, or could be hiding units that would be.
// A selection by name is concerned only with what it finds.
func (s Selection) Concerns(u *Unit) bool {
	if s.Has(u) || u.Parent == nil {
		return true
	}
	if s.Name != "" || !u.Unrendered() {
		return false
	}
	if u.MayEmit() || !s.WantsReleases() || !u.MayHold(manifest.HelmRelease) {
		return u.MayEmit()
	}
	target := u.Survey().Overlay.TargetNamespace
	return s.Namespace == "" || target == "" || target == s.Namespace
}

// Release is the release that is asked for, as far as the selection names it.
func (s Selection) Release() manifest.ID {
	return manifest.ID{Kind: manifest.HelmRelease, Namespace: s.Namespace, Name: s.Name[strings.LastIndex(s.Name, "/")+1:]}
}

// CheckFound returns an error if a name, a namespace or labels were asked for, and no unit has them.
func CheckFound(selection Selection, clusters []*Cluster) error {
	if selection.Name == "" && selection.Namespace == "" && selection.Labels == nil {
		return nil
	}
	var names []string
	var unrendered []*Unit
	for _, c := range clusters {
		for _, u := range c.ordered {
			unbuilt := u.State != Rendered && u.Job != nil && selection.WantsReleases() && u.Survey().CouldSupply(selection.Release())
			if selection.Has(u) || selection.Name == "" && (unbuilt || u.Unrendered() && u.MayEmit()) {
				return nil
			}
			if (Selection{Kind: selection.Kind}).Has(u) {
				names = append(names, u.ID.Name)
			}
			if u.Unrendered() && u.MayHold(cmp.Or(selection.Kind, manifest.HelmRelease)) {
				unrendered = append(unrendered, u)
			}
		}
	}
	if selection.Name == "" {
		return fmt.Errorf("no %s matches --namespace and --selector", cmp.Or(selection.Kind, "Kustomization or HelmRelease"))
	}
	hint := manifest.DidYouMean(selection.Name, names)
	if len(unrendered) > 0 {
		hint += fmt.Sprintf("; it may be under %s, which did not render: %v", unrendered[0].ID, unrendered[0].Failure())
	}
	where := ""
	if selection.Namespace != "" {
		where = " in namespace " + selection.Namespace
	}
	return fmt.Errorf("no %s is named %q%s%s", cmp.Or(selection.Kind, "Kustomization or HelmRelease"), selection.Name, where, hint)
}
