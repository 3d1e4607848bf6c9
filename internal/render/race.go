package render

import (
	"cmp"
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// OldSpecOnNewFiles builds what a Kustomization of this baseline would apply if it met the new
// revision before its own new spec. after is the cluster on the other side, or nil if it is gone.
// built is false if that cannot differ from the unit's own output, or if it fails, since Flux then prunes nothing.
func (c *Cluster) OldSpecOnNewFiles(ctx context.Context, old *Unit, side *Side, after *Cluster) (objects []manifest.Object, built bool, err error) {
	mixed := *cmp.Or(after, c)
	mixed.Side, mixed.rootDir, mixed.self = side, c.rootDir, c.self
	probe := &Unit{ID: old.ID, Manifest: old.Manifest, Parent: old.Parent}
	if (asker{&mixed, probe}).planKustomization(ctx) != nil {
		return nil, false, nil
	}
	job, err := probe.prepare(ctx)
	if err != nil || job.Key() == old.Job.Key() || probe.Guessed && !old.Guessed {
		return nil, false, nil
	}
	result := c.renderer.build(ctx, *job)[0]
	if result.Err != nil && !IsRepositoryFault(result.Err) {
		return nil, false, result.Err
	}
	return result.Objects, result.Err == nil, nil
}

// Follows is the address and ref of the source that stands for this repository, or "" if nothing declares it.
func (c *Cluster) Follows() string {
	spec, _ := manifest.Spec[manifest.SourceSpec](asker{c, &Unit{}}.object(c.self)) // a broken one fails the root
	if spec.URL == "" {
		return ""
	}
	return source.CanonicalURL(spec.URL) + " at " + refName(c.self.Kind, spec.Ref)
}
