package compare

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// This file has the builds that only the deletion plan needs.

// isEndangered reports whether a unit, or one above it, leaves its owner even for a moment.
func (d *driver) isEndangered(u *render.Unit) bool {
	for ; u.Parent != nil; u = u.Parent {
		twin, owner := diff.UnitOf(d.After, u.ID), d.reached[u.Parent.ID]
		if twin == nil || twin.Parent == nil || twin.Parent.ID != u.Parent.ID || owner != nil && owner.Raced != nil && !owner.Raced[u.ID] {
			return true
		}
	}
	return d.rootLeaves()
}

// rootLeaves reports whether Flux's own root was applied by something in the baseline, and no longer is.
func (d *driver) rootLeaves() bool {
	if d.leaves == nil {
		d.leaves = new(d.After != nil && !d.After.Root.Unrendered() &&
			d.Before.SupplierOf(d.Before.Root.ID) != nil && d.After.SupplierOf(d.Before.Root.ID) == nil)
	}
	return *d.leaves
}

// race records what a Kustomization would prune if its old spec met the new files.
func (d *driver) race(ctx context.Context, pair *diff.Pair) error {
	before := pair.Before
	if before == nil || before.Job == nil || !before.Manifest.Bool("spec", "prune") || before.Manifest.Suspended() ||
		pair.After != nil && reflect.DeepEqual(before.Manifest["spec"], pair.After.Manifest["spec"]) || waitsForParent(before, pair.After) {
		return nil
	}
	objects, built, err := d.Before.OldSpecOnNewFiles(ctx, before, d.request.After, d.After)
	if built {
		pair.Raced = diff.RacedSet(objects, d.Before.Capabilities().Scopes)
	}
	return err
}

// waitsForParent reports whether a Kustomization always gets its new spec before it sees the new files.
func waitsForParent(u, after *render.Unit) bool {
	if u.Parent == nil || after != nil && after.Parent != nil && diff.WhyLeftAlone(after.Parent, after.Manifest, true) != "" {
		return false
	}
	own, _ := u.Manifest.SourceRef()
	parents, _ := u.Parent.Manifest.SourceRef()
	return own == parents && slices.Contains(u.Manifest.DependsOn(), u.Parent.ID)
}

// buildHeirs builds the Kustomizations that could still apply an object that is about to be reported as deleted.
func (d *driver) buildHeirs(ctx context.Context) error {
	leaving := map[manifest.ID]bool{}
	for _, pair := range d.Reached {
		maps.Copy(leaving, changedObjects(pair, func(_, after manifest.Object) bool { return after == nil }))
	}
	if d.After == nil || len(leaving) == 0 {
		return nil
	}
	var ids []manifest.ID
	for id := range leaving {
		if clusterScoped, _ := d.After.Capabilities().Scopes.ClusterScoped(id); clusterScoped {
			id.Namespace = ""
		}
		ids = append(ids, id)
	}
	return d.After.BuildSuppliers(ctx, ids)
}
