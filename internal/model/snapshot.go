// Package model is what makers hand to judges: snapshots of clusters, and answers to what-ifs.
// It is plain data. Nothing in it changes once it has been handed over.
package model

import (
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Cluster is what is known of a cluster apart from its units.
type Cluster struct {
	// Dir is the cluster's directory in the repository, and its name.
	Dir string
	// RootDir is what the root builds. It is Dir, unless the root there points elsewhere.
	RootDir string
	// Files is the repository, and Path is where in it clusters were looked for.
	Files       Files
	Path        string
	Flux        Flux
	KubeVersion KubeVersion
	// Self is the source that stands for this repository.
	Self manifest.ID
	// Follows is what that source points at. It is zero if nothing declares it.
	Follows Revision
	// FromInstance is true if a FluxInstance makes the root.
	FromInstance bool
	// HasTenant is true if the cluster lies in a fleet, and the user's repository is only one of its sources.
	HasTenant bool
	// Subtree is true if Dir is only a part of a cluster whose root lies elsewhere.
	Subtree bool
	// Sources are the source objects that are known, in order.
	Sources []manifest.Object
	// Mapped names the sources that the user supplies from a directory, as "name" or "namespace/name".
	Mapped []string
	// LocalCharts is true if any kind of chart reference may lead to files of this machine.
	LocalCharts bool
	// Assumed are the objects that the user vouches for.
	Assumed Assumed
}

// Revision is a repository's canonical address, and a ref such as refs/heads/main, a commit or a range.
type Revision struct{ URL, Ref string }

func (r Revision) String() string { return r.URL + " at " + r.Ref }

// Snapshot is one cluster at one revision.
type Snapshot struct {
	Cluster
	Root *Unit
	// Units has the Kustomizations and their like first, each group by namespace and name.
	Units []*Unit

	byID   map[manifest.ID]*Unit
	scopes func() manifest.Scopes
}

// NewSnapshot copies the units, so that their maker may go on working on its own.
func NewSnapshot(cluster Cluster, units []*Unit) *Snapshot {
	s := &Snapshot{Cluster: cluster, byID: make(map[manifest.ID]*Unit, len(units))}
	s.scopes = sync.OnceValue(s.findScopes)
	for _, u := range units {
		copied := *u
		s.Units = append(s.Units, &copied)
		s.byID[u.ID] = &copied
	}
	for _, u := range s.Units {
		if u.Parent == nil {
			s.Root = u
		} else {
			u.Parent = s.byID[u.Parent.ID]
		}
	}
	return s
}

// Unit returns the unit with this identity, or nil. A nil snapshot has none.
func (s *Snapshot) Unit(id manifest.ID) *Unit {
	if s == nil {
		return nil
	}
	return s.byID[id]
}

// Select lists the units for which holds is true.
func (s *Snapshot) Select(holds func(*Unit) bool) []*Unit {
	return lists.Filter(s.Units, holds)
}

// SupplierOf returns the first unit, other than a release, that applies this object here, or nil.
func (s *Snapshot) SupplierOf(id manifest.ID) *Unit {
	for _, u := range s.Units {
		if u.Supplies() && u.Object(id) != nil {
			return u
		}
	}
	return nil
}

// MayExist reports whether an object that was not found may exist all the same,
// because a unit that could lead to it did not render. The given units do not count.
func (s *Snapshot) MayExist(id manifest.ID, except ...*Unit) bool {
	return slices.ContainsFunc(s.Units, func(u *Unit) bool {
		if !u.Unrendered() || u.IsRelease() || slices.Contains(except, u) {
			return false
		}
		return u.MayEmit() || u.Survey.Incomplete || u.Survey.CouldSupply(id)
	})
}

// HasSource reports whether a source exists: in the repository, or by the user's word.
func (s *Snapshot) HasSource(id manifest.ID) bool {
	if id == s.Self || s.Assumed.Find(id) != nil {
		return true
	}
	mapped := slices.Contains(s.Mapped, id.Path()) || slices.Contains(s.Mapped, id.Name)
	return mapped || s.Source(id) != nil
}

// Source returns a source that the repository declares, or nil. A nil snapshot has none.
func (s *Snapshot) Source(id manifest.ID) manifest.Object {
	if s == nil {
		return nil
	}
	at, found := slices.BinarySearchFunc(s.Sources, id, func(source manifest.Object, id manifest.ID) int { return source.ID().Compare(id) })
	if !found {
		return nil
	}
	return s.Sources[at]
}

// Place is the file of an object, and the line there of a field or of what is around it. Either may be unknown.
func (s *Snapshot) Place(origin Origin, field ...string) (file string, line int) {
	data, _ := s.Files.ReadFile(origin.File) // one that cannot be read has no lines
	line, _ = manifest.Locate(data).Line(origin.Written, field...)
	return origin.File, line
}

// CRDs lists the CustomResourceDefinitions that the units apply here, and then those that are assumed.
func (s *Snapshot) CRDs() []manifest.Object {
	var crds []manifest.Object
	for _, u := range s.Units {
		for _, object := range u.Objects {
			if object.IsCRD() && u.Destination() == "" {
				crds = append(crds, object.Object)
			}
		}
	}
	return append(crds, s.Assumed.CRDs()...)
}

// Scopes knows the built-in kinds, and those that the cluster's files and charts define. The caller must not change it.
func (s *Snapshot) Scopes() manifest.Scopes { return s.scopes() }

func (s *Snapshot) findScopes() manifest.Scopes {
	scopes := manifest.BuiltinScopes()
	_, defined := s.apis()
	scopes.Add(defined)
	for _, crd := range s.CRDs() {
		scopes.Add(crd.DefinedAPIs())
	}
	return scopes
}

// Assumed are objects that exist in the cluster but not in Git.
type Assumed []manifest.Object

// Find returns one of them, or nil. One with no namespace is in all of them.
func (a Assumed) Find(id manifest.ID) manifest.Object {
	for _, object := range a {
		own := object.ID()
		if own.Namespace == "" {
			own.Namespace = id.Namespace
		}
		if own == id {
			return object
		}
	}
	return nil
}

// UnitsOf lists the units of all these clusters.
func UnitsOf(clusters []*Snapshot) []*Unit {
	var units []*Unit
	for _, cluster := range clusters {
		units = append(units, cluster.Units...)
	}
	return units
}
