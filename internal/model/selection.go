package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// Selection chooses units. The zero value has them all.
type Selection struct {
	Kind      string // "" for all; ResourceSets and Flux v1 targets count as Kustomizations
	Namespace string
	Name      string
	Labels    manifest.Selector
	// WithReleases adds the releases that a selected unit applies. Only their risks are reported.
	WithReleases bool
	// OfTenant leaves out the rest of a fleet.
	OfTenant bool
}

// IsEverything reports whether no unit is left out.
func (s Selection) IsEverything() bool {
	return s.Kind+s.Namespace+s.Name == "" && len(s.Labels) == 0 && !s.OfTenant
}

// Has reports whether the unit is selected.
func (s Selection) Has(u *Unit) bool {
	isAdded := s.WithReleases && u.IsRelease() && u.Parent != nil && s.Has(u.Parent)
	return isAdded || s.Names(u)
}

// Names reports whether the unit is selected for its own sake.
func (s Selection) Names(u *Unit) bool {
	isInScope := !s.OfTenant || u.IsOfTenant()
	return isInScope && s.hasKindOf(u) && s.Matches(u.ID, u.Manifest)
}

func (s Selection) hasKindOf(u *Unit) bool {
	return s.Kind == "" || u.IsRelease() == (s.Kind == manifest.HelmRelease)
}

// Matches reports whether an object of any kind has the namespace, name and labels.
func (s Selection) Matches(id manifest.ID, object manifest.Object) bool {
	inNamespace := s.Namespace == "" || s.Namespace == id.Namespace
	named := s.Name == "" || s.Name == id.Name || s.Name == id.Path()
	return inNamespace && named && s.Labels.Matches(object.Map("metadata", "labels"))
}

// WantsReleases reports whether a release can be selected.
func (s Selection) WantsReleases() bool { return s.Kind != manifest.Kustomization || s.WithReleases }

// Concerns reports whether the unit is selected, or could be hiding units that would be.
// A selection by name is concerned only with what it finds.
func (s Selection) Concerns(u *Unit) bool {
	switch {
	case s.Has(u) || u.Parent == nil:
		return true
	case s.Name != "" || !u.Unrendered(), s.OfTenant && !u.IsOfTenant():
		return false
	case u.MayEmit():
		return true
	case !s.WantsReleases() || !u.MayHold(manifest.HelmRelease):
		return false
	}
	target := u.Survey.Overlay.TargetNamespace
	return s.Namespace == "" || target == "" || target == s.Namespace
}

// MayLieIn reports whether a Kustomization's files could give a release that is selected.
func (s Selection) MayLieIn(u *Unit) bool {
	name := s.Name[strings.LastIndex(s.Name, "/")+1:]
	release := manifest.ID{Kind: manifest.HelmRelease, Namespace: s.Namespace, Name: name}
	return s.WantsReleases() && u.Survey != nil && u.Survey.CouldSupply(release)
}

// CheckFound returns an error if a name, a namespace or labels were asked for, and no unit has them.
func (s Selection) CheckFound(clusters []*Snapshot) error {
	if s.Name+s.Namespace == "" && len(s.Labels) == 0 {
		return nil
	}
	units := UnitsOf(clusters)
	if slices.ContainsFunc(units, s.Has) {
		return nil
	}
	kind := cmp.Or(s.Kind, "Kustomization or HelmRelease")
	if s.Name != "" {
		return fmt.Errorf("no %s is named %q%s", kind, s.Name, s.hints(units))
	}
	if slices.ContainsFunc(units, s.mayBeHiddenBy) {
		return nil
	}
	return fmt.Errorf("no %s matches --namespace and --selector", kind)
}

func (s Selection) mayBeHiddenBy(u *Unit) bool {
	if u.Unrendered() && u.MayEmit() {
		return true
	}
	return u.State != Rendered && s.MayLieIn(u)
}

func (s Selection) hints(units []*Unit) string {
	hints := ""
	if s.Namespace != "" {
		hints = " in namespace " + s.Namespace
	}
	var names []string
	for _, u := range units {
		if s.hasKindOf(u) {
			names = append(names, u.ID.Name)
		}
	}
	hints += phrase.DidYouMean(s.Name, names)
	for _, u := range units {
		if u.Unrendered() && u.MayHold(cmp.Or(s.Kind, manifest.HelmRelease)) {
			return hints + fmt.Sprintf("; it may be under %s, which did not render: %s", u.ID, u.Why())
		}
	}
	return hints
}

// UnmatchedMappings words each mapped name that no source of these clusters has.
func UnmatchedMappings(clusters []*Snapshot) []string {
	if !slices.ContainsFunc(clusters, func(cluster *Snapshot) bool { return len(cluster.Mapped) > 0 }) {
		return nil
	}
	known := map[string]bool{}
	var mapped []string
	add := func(id manifest.ID) { known[id.Name], known[id.Path()] = true, true }
	for _, cluster := range clusters {
		mapped = cluster.Mapped
		add(cluster.Self)
		for _, u := range cluster.Units {
			objects := append(Plain(u.Objects), u.Manifest)
			if u.State != Rendered && u.Survey != nil {
				objects = append(objects, u.Survey.Resources()...)
			}
			for _, object := range objects {
				if id := object.ID(); id.Group == manifest.SourceGroup {
					add(id)
				} else if id.IsUnit() {
					source, _ := object.SourceRef()
					add(source)
				}
			}
		}
	}
	var lines []string
	for _, name := range mapped {
		if !known[name] {
			lines = append(lines, "no source is named "+name+", which --map-source or --sources gives"+phrase.DidYouMean(name, manifest.SortedKeys(known)))
		}
	}
	return lines
}
