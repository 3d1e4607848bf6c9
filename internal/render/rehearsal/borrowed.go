package rehearsal

import (
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// borrowedCRDs stand in for those that a cluster gets from outside Git. Flux's own come from the flux program if the cluster
// runs its version. The embedded ones follow, for the kinds that the cluster uses.
func (r *Rehearser) borrowedCRDs(ctx context.Context, cluster *model.Snapshot) ([]manifest.Object, error) {
	var crds []manifest.Object
	version, err := r.kit.Flux.SemVer(ctx)
	if err == nil && version.Minor() == cluster.Flux.Minor {
		crds, err = r.fluxCRDs()
	}
	crds = slices.Clip(crds)
	seen := model.IDs{}
	for _, u := range cluster.Units {
		for _, object := range u.Objects {
			kind := kindOf(object.Object)
			if seen[kind] {
				continue
			}
			seen[kind] = true
			if crd := r.schemas.ShippedCRD(kind); crd != nil {
				crds = append(crds, crd)
			}
		}
	}
	return crds, err
}

func fluxCRDs(ctx context.Context, kit *tools.Kit) ([]manifest.Object, error) {
	var crds []manifest.Object
	key, err := kit.Flux.ResultKey(ctx, cache.KeyOf("its own CRDs"))
	if err != nil || kit.Recall(key, &crds) {
		return crds, err
	}
	dir, err := kit.Workspace.NewDir()
	if err != nil {
		return nil, err
	}
	defer dir.Remove()
	extras := "--components-extra=image-reflector-controller,image-automation-controller"
	if version, _ := kit.Flux.SemVer(ctx); version.Minor() >= 7 { // the key has asked for it
		extras += ",source-watcher"
	}
	// With no version given, flux uses the manifests that it has built in.
	result, err := kit.Flux.Render(ctx, dir.Path(), []string{"install", "--export", extras})
	if err != nil {
		return nil, err
	}
	objects, err := manifest.Decode(result.Stdout)
	if err != nil {
		return nil, err
	}
	crds = slices.DeleteFunc(objects, func(object manifest.Object) bool { return !object.IsCRD() })
	kit.Remember(key, crds)
	return crds, nil
}
