package walk

import (
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fluxv1"
)

// renderFluxV1 renders the unit as soon as it is planned.
func (c *Cluster) renderFluxV1(ctx context.Context, u *unit) {
	target := fluxv1.Target{Tree: c.side.Tree, Dir: c.dir, Config: fluxv1.Find(c.side.Tree, c.dir)}
	output, err := target.Render(ctx, c.walker.kustomize, c.walker.options.AllowGenerators)
	u.Files = slices.Compact(slices.Sorted(slices.Values(append(output.Files, target.Config))))
	// A command can read anything, so its output is its only key.
	u.Key = cache.KeyOf("flux v1", model.Plain(output.Objects))
	c.conclude(u, output.Objects, err)
}
