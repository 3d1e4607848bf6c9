package walk

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// Limits on the walk, far above real clusters.
const (
	maxUnits   = 20_000
	maxDepth   = 32
	maxRepeats = 3 // ancestors that build the same path of the same source
)

// Cluster is one cluster of one side, walked far enough to know every Kustomization and its key.
// Its methods may come in any order, but not at once.
type Cluster struct {
	walker *Walker
	side   *Side
	dir    string
	// declared is true if bootstrap, a FluxInstance or the baseline names the directory.
	declared bool
	// isAlone is true if no other cluster keeps the processes busy.
	isAlone bool
	// edits are files that the change edits, as a hint of what to build first.
	edits []string
	bootstrapped

	units   map[manifest.ID]*unit
	ordered []*unit
	// supplied has the objects that units can refer to.
	supplied map[manifest.ID]supply
	// unrendered are the Kustomizations that failed or were skipped.
	unrendered []*unit
}

type supply struct {
	object manifest.Object
	from   *unit
}

// Render makes the selected units, and returns the cluster as it then is.
func (c *Cluster) Render(ctx context.Context, selection model.Selection) (*model.Snapshot, error) {
	for range maxDepth {
		err := c.build(ctx, func(u *model.Unit) bool { return c.walker.options.Trace || selection.Has(u) || selection.MayLieIn(u) })
		if err != nil || !selection.WantsReleases() {
			return c.Snapshot(), err
		}
		if err := c.planReleases(ctx, selection.Has, c.walker.options.Kubernetes.Capabilities(c.Snapshot(), nil)); err != nil {
			return c.Snapshot(), err
		}
		leadsOn, err := c.renderReleases(ctx, selection.Has, nil)
		if err != nil || !leadsOn {
			return c.Snapshot(), err
		}
	}
	return nil, fmt.Errorf("%s: %w: charts are nested more than %d deep", c.dir, manifest.ErrLimit, maxDepth)
}

// Snapshot returns what has been made so far. A nil cluster has none.
func (c *Cluster) Snapshot() *model.Snapshot {
	if c == nil {
		return nil
	}
	units := make([]*model.Unit, len(c.ordered))
	for i, u := range c.ordered {
		units[i] = &u.Unit
	}
	cluster := model.Cluster{
		Dir: c.dir, RootDir: c.rootDir, Files: c.side.Tree, Path: c.side.Path,
		Flux: c.flux, Self: c.self, Follows: c.follows(), FromInstance: c.fromInstance, Subtree: c.subtree,
		Sources: c.sources(), Assumed: c.walker.assumed.objects,
		// A mapped source, or this repository as an OCIRepository, makes any kind of chart reference a local one.
		LocalCharts: c.self.Kind != manifest.GitRepository,
	}
	for _, mapping := range c.side.Mappings {
		cluster.Mapped = append(cluster.Mapped, mapping.Name)
		cluster.LocalCharts = cluster.LocalCharts || !mapping.Exclusive || mapping.Tree != c.side.Tree
	}
	return model.NewSnapshot(cluster, units)
}

func (c *Cluster) follows() model.Revision {
	spec, _ := manifest.Spec[manifest.SourceSpec](c.askAside().object(c.self)) // a broken one fails the root
	if spec.URL == "" {
		return model.Revision{}
	}
	return model.Revision{URL: source.CanonicalURL(spec.URL), Ref: refName(c.self.Kind, spec.Ref)}
}

func (c *Cluster) sources() []manifest.Object {
	all := maps.Clone(c.seed)
	for id, supplied := range c.supplied {
		all[id] = supplied.object
	}
	maps.DeleteFunc(all, func(id manifest.ID, _ manifest.Object) bool { return !strings.HasPrefix(id.Group, "source.") })
	var sources []manifest.Object
	for _, id := range slices.SortedFunc(maps.Keys(all), manifest.ID.Compare) {
		sources = append(sources, all[id])
	}
	return sources
}

// adopt derives the units, and the objects that they can refer to, from the outputs so far.
// A unit whose manifest is unchanged keeps its state.
func (c *Cluster) adopt() error {
	known := c.units
	c.units = map[manifest.ID]*unit{c.root.ID: c.root}
	for queue := []*unit{c.root}; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		if parent.Destination() != "" {
			continue
		}
		for _, object := range parent.Objects {
			id := object.ID()
			if !id.IsUnit() || c.units[id] != nil {
				continue
			}
			if len(c.units) >= maxUnits {
				return fmt.Errorf("%s: %w: more than %d units", c.dir, manifest.ErrLimit, maxUnits)
			}
			child := known[id]
			if child == nil || child.parent != parent || !reflect.DeepEqual(child.Manifest, object.Object) {
				child = newUnit(object.Object, parent)
			}
			child.File = cmp.Or(object.Origin.File, parent.File)
			c.units[id] = child
			queue = append(queue, child)
		}
	}
	c.ordered = slices.SortedFunc(maps.Values(c.units), func(a, b *unit) int { return model.CompareUnits(&a.Unit, &b.Unit) })
	c.unrendered = c.where(func(u *unit) bool { return u.Unrendered() && u.Survey != nil })
	c.supplied = supplies(c.ordered, c.self)
	return nil
}

func supplies(units []*unit, self manifest.ID) map[manifest.ID]supply {
	supplied := map[manifest.ID]supply{}
	for _, u := range slices.Backward(units) { // of several suppliers, the lowest wins
		if !u.Supplies() {
			continue
		}
		for _, object := range u.Objects {
			if id := object.ID(); id.IsReferable() {
				supplied[id] = supply{object.Object, u}
			}
		}
	}
	// A chart's other objects are left out, since a diff renders only some charts.
	for _, u := range units {
		if !u.IsRelease() || u.Destination() != "" {
			continue
		}
		for _, object := range u.Objects {
			if id := object.ID(); id.Group == manifest.SourceGroup && id != self && supplied[id].object == nil {
				supplied[id] = supply{object.Object, u}
			}
		}
	}
	return supplied
}

func (c *Cluster) where(holds func(*unit) bool) []*unit {
	return lists.Filter(c.ordered, holds)
}

// checkDepth ends a walk that would go on for ever.
func checkDepth(u *unit) error {
	above := u.Parent.Lineage()
	if len(above) > maxDepth {
		return fmt.Errorf("%w: units are nested more than %d deep", manifest.ErrLimit, maxDepth)
	}
	repeats := slices.DeleteFunc(above, func(other *model.Unit) bool { return !buildsSamePath(&u.Unit, other) })
	if len(repeats) > maxRepeats {
		return fmt.Errorf("%w: its path keeps emitting new Kustomizations of itself", manifest.ErrLimit)
	}
	return nil
}

func buildsSamePath(a, b *model.Unit) bool {
	if !a.Is(manifest.Kustomization) || !b.Is(manifest.Kustomization) {
		return false
	}
	sameSource := a.Manifest.Text("spec", "sourceRef", "name") == b.Manifest.Text("spec", "sourceRef", "name")
	return sameSource && a.Manifest.Path() == b.Manifest.Path()
}
