package source

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Side is one state of the repository: the working tree, or a baseline.
type Side struct {
	Tree *Tree
	// Remotes are the URLs of the checkout's remotes. DefaultBranch is "" if it is not known.
	Remotes       []string
	DefaultBranch string
	// Path is where to look for clusters.
	Path     string
	Mappings []Mapping
	// Tenant is nil unless all the above is a fleet's, which is the same on both sides.
	Tenant *Tenant
}

// Mapping takes a source from a directory.
type Mapping struct {
	Name string // "name" or "namespace/name"
	Dir  string
	Tree *Tree
	// Exclusive mappings name the only sources that Kustomizations may use.
	Exclusive bool
}

// Mapping returns the mapping for a source, or nil. One that gives the namespace wins.
func (s *Side) Mapping(id manifest.ID) *Mapping {
	for _, name := range []string{id.Path(), id.Name} {
		if at := slices.IndexFunc(s.Mappings, func(mapping Mapping) bool { return mapping.Name == name }); at >= 0 {
			return &s.Mappings[at]
		}
	}
	return nil
}

// Allows reports whether Kustomizations may use a source.
func (s *Side) Allows(id manifest.ID) bool {
	return s.Mapping(id) != nil || !slices.ContainsFunc(s.Mappings, func(mapping Mapping) bool { return mapping.Exclusive })
}

// With returns the side with another content in some of its files.
func (s *Side) With(contents map[string][]byte) *Side {
	if s.Tenant != nil {
		return s.withTenantFiles(contents)
	}
	edited := *s
	edited.Tree = s.Tree.With(contents)
	edited.Mappings = slices.Clone(s.Mappings)
	for i, mapping := range s.Mappings {
		if mapping.Tree == s.Tree {
			edited.Mappings[i].Tree = edited.Tree
		}
	}
	return &edited
}
