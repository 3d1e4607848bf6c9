package render

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Limits on the walk, far above real clusters.
const (
	MaxUnits   = 20_000
	MaxDepth   = 32
	maxRepeats = 3 // ancestors that build the same path of the same source
)

// Cluster is one cluster of one side. Its methods must not be called concurrently.
type Cluster struct {
	// Dir is the cluster's directory in the repository, and its name.
	Dir  string
	Side *Side
	Root *Unit
	Flux Flux
	// FromInstance is true if a FluxInstance makes the root.
	FromInstance bool

	renderer *Renderer
	units    map[manifest.ID]*Unit
	ordered  []*Unit
	// rootDir is what the root builds. It is Dir, unless the root there points elsewhere.
	rootDir string
	// self is the source that stands for this repository.
	self manifest.ID
	// seed holds what exists before anything is reconciled: bootstrap's output.
	seed     map[manifest.ID]manifest.Object
	supplied map[manifest.ID]manifest.Object
	// unrendered are the Kustomizations that failed or were skipped.
	unrendered []*Unit
	standIns   map[string]bool
	declared   bool
	overflow   error

	capabilities Capabilities
}

// Units lists the units found so far: Kustomizations and their like first, each group by namespace and name.
func (c *Cluster) Units() []*Unit { return c.ordered }

// Unit returns the unit with this identity, or nil.
func (c *Cluster) Unit(id manifest.ID) *Unit { return c.units[id] }

// Self is the source that stands for this repository.
func (c *Cluster) Self() manifest.ID { return c.self }

// LosesItsRoot reports whether the running root, which only applies itself, finds its directory gone on another side.
func (c *Cluster) LosesItsRoot(after *Cluster) bool {
	return after != nil && !c.Root.Implicit && !c.FromInstance && c.Root.Is(manifest.Kustomization) &&
		after.Root.ID == c.Root.ID && c.Side.Path == after.Side.Path && !after.Side.Tree.IsDir(c.rootDir)
}

// IsUnit reports whether an object is one that the walk follows.
func IsUnit(id manifest.ID) bool {
	return id.Is(manifest.KustomizeGroup, manifest.Kustomization) || id.Is(manifest.HelmGroup, manifest.HelmRelease) ||
		id.Is(manifest.OperatorGroup, manifest.ResourceSet)
}

// IsReferable reports whether a unit can take anything from such an object.
func IsReferable(id manifest.ID) bool {
	return id.Group == "" && (id.Kind == manifest.ConfigMap || id.Kind == manifest.Secret || id.Kind == "ServiceAccount") ||
		id.Group == manifest.SourceGroup || id.Group == manifest.GeneratorGroup || id.Is(manifest.OperatorGroup, manifest.InputProvider)
}

// adopt derives the units, and the objects that they can refer to, from the outputs so far.
// A unit whose manifest is unchanged keeps its state. Chart output is never followed.
func (c *Cluster) adopt() {
	known := c.units
	c.units = map[manifest.ID]*Unit{c.Root.ID: c.Root}
	for queue := []*Unit{c.Root}; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		if parent.Is(manifest.HelmRelease) || parent.Destination() != "" {
			continue
		}
		for _, object := range parent.Objects {
			id := object.ID()
			if !IsUnit(id) || c.units[id] != nil {
				continue
			}
			if len(c.units) >= MaxUnits {
				c.overflow = fmt.Errorf("%s: %w: more than %d units", c.Dir, manifest.ErrLimit, MaxUnits)
				break
			}
			child := known[id]
			if child == nil || child.Parent != parent || !reflect.DeepEqual(child.Manifest, object) {
				child = &Unit{ID: id, Manifest: object, Parent: parent}
			}
			c.units[id], queue = child, append(queue, child)
		}
	}
	c.ordered = slices.SortedFunc(maps.Values(c.units), compareUnits)

	c.unrendered = slices.DeleteFunc(slices.Clone(c.ordered), func(u *Unit) bool { return !u.Unrendered() || u.Job == nil })

	c.supplied = map[manifest.ID]manifest.Object{}
	for _, u := range slices.Backward(c.ordered) { // of several suppliers, the lowest wins
		if !u.Is(manifest.HelmRelease) && u.Destination() == "" {
			for _, object := range u.Objects {
				if id := object.ID(); IsReferable(id) {
					c.supplied[id] = object
				}
			}
		}
	}
}

func compareUnits(a, b *Unit) int {
	if a.Is(manifest.HelmRelease) == b.Is(manifest.HelmRelease) {
		return a.ID.Compare(b.ID)
	} else if a.Is(manifest.HelmRelease) {
		return 1
	}
	return -1
}

// checkDepth ends a walk that would go on for ever.
func checkDepth(u *Unit) error {
	depth, repeats := 0, 0
	for above := u.Parent; above != nil; above = above.Parent {
		depth++
		if u.Is(manifest.Kustomization) && above.Is(manifest.Kustomization) && above.Manifest.Text("spec", "sourceRef", "name") == u.Manifest.Text("spec", "sourceRef", "name") &&
			manifest.CleanPath(above.Manifest.Text("spec", "path")) == manifest.CleanPath(u.Manifest.Text("spec", "path")) {
			repeats++
		}
	}
	switch {
	case depth > MaxDepth:
		return fmt.Errorf("%w: units are nested more than %d deep", manifest.ErrLimit, MaxDepth)
	case repeats > maxRepeats:
		return fmt.Errorf("%w: its path keeps emitting new Kustomizations of itself", manifest.ErrLimit)
	}
	return nil
}

// Sources lists the source objects that are known, in order.
func (c *Cluster) Sources() []manifest.Object {
	all := maps.Clone(c.seed)
	maps.Copy(all, c.supplied)
	var sources []manifest.Object
	for _, id := range slices.SortedFunc(maps.Keys(all), manifest.ID.Compare) {
		if strings.HasPrefix(id.Group, "source.") {
			sources = append(sources, all[id])
		}
	}
	return sources
}

// SupplierOf returns the first unit, other than a release, whose output has this object, or nil.
func (c *Cluster) SupplierOf(id manifest.ID) *Unit {
	for _, u := range c.ordered {
		if !u.Is(manifest.HelmRelease) && u.Destination() == "" && slices.ContainsFunc(u.Objects, func(object manifest.Object) bool { return object.ID() == id }) {
			return u
		}
	}
	return nil
}
