package render

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// pairClusters matches clusters by their place below each side's path.
func (r *Renderer) pairClusters(ctx context.Context, olds, news []*Walk, newSide *source.Side) ([]*Sides, error) {
	if removesLastCluster(olds, news) {
		news = nil
	}
	var pairs []*Sides
	unpaired := slices.Clone(news)
	for _, old := range olds {
		below, _ := paths.Below(old.dir(), old.root.Setting.Side.Path)
		name := path.Join(newSide.Path, below)
		at := slices.IndexFunc(unpaired, func(w *Walk) bool { return w.dir() == name })
		if at < 0 && len(olds) == 1 && len(news) == 1 { // its directory moved, as in a migration from Flux v1
			at = 0
		}
		if moved := movedInstance(old, olds, unpaired); moved >= 0 {
			at = moved
		}
		var successor *Walk
		if at >= 0 {
			successor = unpaired[at]
			name = successor.dir()
			unpaired = slices.Delete(unpaired, at, at+1)
		}
		// A change may remove the root's manifest, but the root still runs in the cluster.
		if losesRoot(old, successor) && newSide.Tree.IsDir(name) {
			var err error
			if successor, err = r.openOne(ctx, newSide, discover.Root{Dir: name}, &old.root); err != nil {
				return nil, err
			}
		}
		pairs = append(pairs, r.newSides(old, successor, name, newSide))
	}
	for _, added := range unpaired {
		pairs = append(pairs, r.newSides(nil, added, added.dir(), newSide))
	}
	slices.SortFunc(pairs, func(a, b *Sides) int { return cmp.Compare(a.name, b.name) })
	return pairs, nil
}

// removesLastCluster holds if all that is left is the repository itself, which that does not make a cluster.
func removesLastCluster(olds, news []*Walk) bool {
	wasFlux2 := func(w *Walk) bool { return w.dir() != "." && w.root.ID.Kind == manifest.Kustomization }
	return len(news) == 1 && news[0].root.Setting.IsLastResort() && slices.ContainsFunc(olds, wasFlux2)
}

func losesRoot(old, successor *Walk) bool {
	if successor == nil {
		return true
	}
	return !old.root.Setting.ImplicitRoot && !successor.hasOwnRoot()
}

func (w *Walk) hasOwnRoot() bool { return w.root.Setting.FromInstance || !w.root.Setting.ImplicitRoot }

// movedInstance returns the index of the new cluster to which the old one's FluxInstance now points, or -1.
func movedInstance(old *Walk, olds, news []*Walk) int {
	stays := func(w *Walk) bool { return w.dir() == old.dir() && w.hasOwnRoot() }
	if !old.root.Setting.FromInstance || slices.ContainsFunc(news, stays) {
		return -1
	}
	return slices.IndexFunc(news, func(w *Walk) bool {
		isNew := !slices.ContainsFunc(olds, func(other *Walk) bool { return other.dir() == w.dir() })
		return isNew && w.root.Setting.FromInstance && w.Snapshot().Follows == old.Snapshot().Follows
	})
}
