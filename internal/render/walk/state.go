// Package walk finds a cluster's units, and chooses which jobs come next. Next is a pure function,
// so what a cluster comes to does not depend on how or in what order its jobs are run.
package walk

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
)

const maxUnits = 20_000 // far above real clusters

// Root is what is known of a cluster before anything is reconciled.
type Root struct {
	Setting  reconcile.Setting
	ID       manifest.ID
	Manifest manifest.Object
	// Seed is what bootstrap has applied. Units can refer to it before any of them is built.
	Seed map[manifest.ID]manifest.Object
}

// State is one cluster of one side, as far as it has been walked. It never changes: Next returns another.
type State struct {
	root *Root
	circumstances
	// chartAPIs are those that the CRDs of releases serve, by model.AllIn.
	// They are only ever added to, so that no chart can flip between two outputs.
	chartAPIs map[manifest.ID][]string
	// templatedAPIs are those of them that come from templates, by release.
	templatedAPIs map[manifest.ID][]string
	// secretSuppliers are the releases of which some unit has read a Secret.
	secretSuppliers model.IDs

	units map[manifest.ID]*unit
	// ordered has the same units, in the order of a snapshot.
	ordered []*unit
	catalog catalog
	// revision goes up whenever some unit might get another answer.
	revision int
}

// circumstances are what demands have said of the cluster, beyond its own files.
type circumstances struct {
	apis      *job.APIs
	extraAPIs model.ExtraAPIs
	installed model.IDs
	held      map[manifest.ID]reconcile.Trial
	search    Search
}

// unit is what the walk knows of one unit. A State owns its own copies.
type unit struct {
	// Unit has the inputs and the outcome of its step. While that is pending, the last output stands.
	model.Unit
	origin model.Origin
	parent *unit
	progress
}

// progress is what a unit takes from one State to the next.
type progress struct {
	// step is nil until it is first reconciled.
	step *reconcile.Step
	// heldAt is the last revision at which its reads were found to hold.
	heldAt int
	// arrived are results that the step needs and has not seen.
	arrived []job.Result
	// isRunning is true if its needs were among the last jobs.
	isRunning bool
	// isWanted is true once its output has been asked for, so that it is kept up to date.
	isWanted bool
	// outcomes counts how often its outcome has changed.
	outcomes int
}

// Start returns a cluster of which only the root is known.
func Start(root Root) State {
	first := &unit{Unit: model.Unit{ID: root.ID, Manifest: root.Manifest, Implicit: root.Setting.ImplicitRoot}}
	return State{
		root: &root, circumstances: circumstances{apis: job.NewAPIs(model.Capabilities{})},
		units: map[manifest.ID]*unit{root.ID: first}, ordered: []*unit{first}, catalog: catalog{seed: root.Seed}, revision: 1,
	}
}

// Root returns what the state was started from.
func (s State) Root() Root { return *s.root }

// cloned returns a state whose units may be changed.
func (s State) cloned() State {
	copies := make([]unit, len(s.ordered))
	ordered := make([]*unit, len(copies))
	s.units = make(map[manifest.ID]*unit, len(copies))
	for i, u := range s.ordered {
		copies[i] = *u
		ordered[i] = &copies[i]
		s.units[u.ID] = &copies[i]
	}
	for _, u := range ordered {
		if u.parent != nil {
			u.parent = s.units[u.parent.ID]
			u.Parent = &u.parent.Unit
		}
	}
	s.ordered = ordered
	return s
}

// derived returns a copy whose units, and the objects that they can refer to, follow from the outputs so far.
func (s State) derived() (State, error) {
	s.revision++
	known := s.units
	root := *known[s.root.ID]
	s.units = make(map[manifest.ID]*unit, len(known))
	s.units[root.ID] = &root
	for queue := []*unit{&root}; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		if parent.Destination() != "" {
			continue
		}
		for i := range parent.Objects {
			id := parent.Objects[i].ID()
			if !id.IsUnit() || s.units[id] != nil {
				continue
			}
			if len(s.units) >= maxUnits {
				return s, fmt.Errorf("%s: %w: more than %d units", s.root.Setting.Dir, manifest.ErrLimit, maxUnits)
			}
			s.units[id] = childOf(parent, parent.Objects[i], known[id])
			queue = append(queue, s.units[id])
		}
	}
	s.ordered = slices.SortedFunc(maps.Values(s.units), func(a, b *unit) int { return model.CompareUnits(&a.Unit, &b.Unit) })
	s.catalog = catalogOf(s.root, s.ordered)
	s.addChartAPIs()
	return s, nil
}

func (s *State) addChartAPIs() {
	s.chartAPIs = merged(s.chartAPIs, nil)
	s.templatedAPIs = merged(s.templatedAPIs, nil)
	for _, u := range s.ordered {
		if apis := u.DefinedAPIs(); len(apis) > 0 {
			all := model.AllIn(u.Destination())
			s.chartAPIs[all] = lists.Union(s.chartAPIs[all], model.APINames(apis))
			s.templatedAPIs[u.ID] = lists.Union(s.templatedAPIs[u.ID], model.APINames(u.TemplatedAPIs()))
		}
	}
}

// childOf returns the unit that an object declares, with the progress of an earlier one of its name, if there is one.
func childOf(parent *unit, object model.Object, earlier *unit) *unit {
	child := &unit{}
	if earlier != nil {
		*child = *earlier
	}
	child.ID = object.ID()
	child.Manifest = object.Object
	child.File = cmp.Or(object.Origin.File, parent.File)
	child.Parent = &parent.Unit
	child.origin = model.Origin{File: child.File, Written: object.Origin.Written}
	child.parent = parent
	return child
}

// Snapshot returns what has been made so far.
func (s State) Snapshot() *model.Snapshot {
	setting := &s.root.Setting
	side := setting.Side
	cluster := model.Cluster{
		Dir: setting.Dir, RootDir: setting.RootDir, Files: side.Files(), Path: side.Path, HasTenant: side.Tenant != nil,
		Flux: setting.Flux, Self: setting.Self, FromInstance: setting.FromInstance, Subtree: setting.Subtree,
		Follows: reconcile.Follows(setting, view{State: &s}), Sources: s.catalog.sources(), Assumed: setting.Assumed,
		// A mapped source, or this repository as an OCIRepository, makes any kind of chart reference a local one.
		LocalCharts: setting.Self.Kind != manifest.GitRepository || side.Tenant != nil,
	}
	for _, mapping := range side.Mappings {
		cluster.Mapped = append(cluster.Mapped, mapping.Name)
		cluster.LocalCharts = cluster.LocalCharts || !mapping.Exclusive || mapping.Tree != side.Tree
	}
	units := make([]*model.Unit, len(s.ordered))
	for i, u := range s.ordered {
		units[i] = &u.Unit
	}
	return model.NewSnapshot(cluster, units)
}

// ExtraAPIs are all that its releases see beyond the APIs that the files give.
func (s State) ExtraAPIs() model.ExtraAPIs {
	all := merged(s.extraAPIs, nil)
	for id, names := range s.chartAPIs {
		all[id] = lists.Union(all[id], names)
	}
	return all
}

// Unit is nil if the state has none of this identity. The caller must not change it.
func (s State) Unit(id manifest.ID) *model.Unit {
	if u := s.units[id]; u != nil {
		return &u.Unit
	}
	return nil
}

// Step is a unit's last step, with all that it read. It is zero if the unit has taken none.
func (s State) Step(id manifest.ID) reconcile.Step {
	if u := s.units[id]; u != nil && u.step != nil {
		return *u.step
	}
	return reconcile.Step{}
}

// Secrets lists the values of Secrets that its units have read.
func (s State) Secrets() []string {
	var values []string
	for _, u := range s.ordered {
		values = append(values, u.Secrets...)
	}
	return values
}

// IsAnotherRepository holds for a source that is known not to be this repository.
func (s State) IsAnotherRepository(id manifest.ID) bool {
	return reconcile.IsAnotherRepository(id, &s.root.Setting, view{State: &s})
}
