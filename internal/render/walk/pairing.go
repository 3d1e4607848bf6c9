package walk

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// pairClusters matches clusters by their place below each side's path.
func (w *Walker) pairClusters(ctx context.Context, olds, news []*Cluster, newSide *Side) ([]*Sides, error) {
	if removesLastCluster(olds, news) {
		news = nil
	}
	var pairs []*Sides
	unpaired := slices.Clone(news)
	for _, old := range olds {
		below, _ := paths.Below(old.dir, old.side.Path)
		name := path.Join(newSide.Path, below)
		at := slices.IndexFunc(unpaired, func(c *Cluster) bool { return c.dir == name })
		if at < 0 && len(olds) == 1 && len(news) == 1 { // its directory moved, as in a migration from Flux v1
			at = 0
		}
		if moved := movedInstance(old, olds, unpaired); moved >= 0 {
			at = moved
		}
		var twin *Cluster
		if at >= 0 {
			twin = unpaired[at]
			name = twin.dir
			unpaired = slices.Delete(unpaired, at, at+1)
		}
		// A change may remove the root's manifest, but the root still runs in the cluster.
		if losesRoot(old, twin) && newSide.Tree.IsDir(name) {
			twin = w.newCluster(newSide, discover.Root{Dir: name}, old)
			if err := twin.walk(ctx, discover.Root{Dir: name}, old); err != nil {
				return nil, err
			}
		}
		pairs = append(pairs, w.newSides(old, twin, name, newSide))
	}
	for _, added := range unpaired {
		pairs = append(pairs, w.newSides(nil, added, added.dir, newSide))
	}
	slices.SortFunc(pairs, func(a, b *Sides) int { return cmp.Compare(a.name, b.name) })
	return pairs, nil
}

// removesLastCluster holds if all that is left is the repository itself, which that does not make a cluster.
func removesLastCluster(olds, news []*Cluster) bool {
	wasFlux2 := func(c *Cluster) bool { return c.dir != "." && c.root.Is(manifest.Kustomization) }
	return len(news) == 1 && news[0].isLastResort() && slices.ContainsFunc(olds, wasFlux2)
}

func losesRoot(old, twin *Cluster) bool {
	if twin == nil {
		return true
	}
	return !old.root.Implicit && !twin.hasOwnRoot()
}

func (c *Cluster) hasOwnRoot() bool { return c.fromInstance || !c.root.Implicit }

// movedInstance returns the index of the new cluster to which the old one's FluxInstance now points, or -1.
func movedInstance(old *Cluster, olds, news []*Cluster) int {
	stays := func(c *Cluster) bool { return c.dir == old.dir && c.hasOwnRoot() }
	if !old.fromInstance || slices.ContainsFunc(news, stays) {
		return -1
	}
	return slices.IndexFunc(news, func(c *Cluster) bool {
		isNew := !slices.ContainsFunc(olds, func(other *Cluster) bool { return other.dir == c.dir })
		return isNew && c.fromInstance && c.follows() == old.follows()
	})
}
