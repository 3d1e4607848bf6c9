package source

import (
	"strings"
	"sync"
)

// FleetDir stands before the name of each file of a fleet, so that none passes for the tenant's.
const FleetDir = "(fleet)"

// Tenant is the user's own repository, on a side whose clusters lie in another.
type Tenant struct {
	Tree *Tree
	// A source is this repository if it has one of the URLs and follows one of the Refs, or else if it is named As.
	URLs, Refs []string
	As         []string

	mounted sync.Once
	files   *Tree
}

// AsFleet gives each file of a tree its origin below FleetDir.
func AsFleet(tree *Tree) *Tree {
	fleet := tree.clone()
	for _, name := range tree.Names() {
		file := tree.File(name)
		fleet.Add(name, LazyFile(FleetDir+"/"+name, file.Executable, file.Read))
	}
	return fleet
}

// InFleet returns the name that a file has in the fleet, or false if it is none of a fleet's.
func InFleet(origin string) (string, bool) { return strings.CutPrefix(origin, FleetDir+"/") }

// Own is the repository that the user edits.
func (s *Side) Own() *Tree {
	if s.Tenant != nil {
		return s.Tenant.Tree
	}
	return s.Tree
}

// Files has each file under the name of its origin.
func (s *Side) Files() *Tree {
	if s.Tenant == nil {
		return s.Tree
	}
	s.Tenant.mounted.Do(func() {
		s.Tenant.files = s.Tenant.Tree.clone()
		s.Tenant.files.Mount(FleetDir, s.Tree, ".")
	})
	return s.Tenant.files
}

func (s *Side) withTenantFiles(contents map[string][]byte) *Side {
	own, ofFleet := map[string][]byte{}, map[string][]byte{}
	for origin, data := range contents {
		if name, isOfFleet := InFleet(origin); isOfFleet {
			ofFleet[name] = data
		} else {
			own[name] = data
		}
	}
	edited := *s
	edited.Tree = s.Tree.With(ofFleet)
	edited.Tenant = &Tenant{Tree: s.Tenant.Tree.With(own), URLs: s.Tenant.URLs, Refs: s.Tenant.Refs, As: s.Tenant.As}
	return &edited
}
