package render

import (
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

func (s Selection) bareName() string { return s.Name[strings.LastIndex(s.Name, "/")+1:] }
