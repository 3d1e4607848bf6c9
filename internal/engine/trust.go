package engine

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// Vouch renders these units of a baseline before anything of an untrusted change, and so learns which URLs are the repository's own.
// With a nil baseline, none is. What fails here is reported when the baseline is compared.
func (e *Engine) Vouch(ctx context.Context, baseline *source.Side, rendered model.Selection) {
	trust := e.fetcher.Trust
	if trust == nil {
		return
	}
	defer trust.Seal()
	if baseline == nil {
		return
	}
	e.learnURLs(ctx, baseline, e.settings.Clusters, rendered)
	if e.isPartial() { // a change may bring to one cluster what another has
		whole := *baseline
		whole.Path = "."
		e.learnURLs(ctx, &whole, nil, kustomizations())
	}
}

func (e *Engine) learnURLs(ctx context.Context, baseline *source.Side, names []string, rendered model.Selection) {
	clusters, _ := e.renderer.Open(ctx, baseline, names)
	tools.Each(e.kit, clusters, func(_ int, cluster *render.Walk) {
		_, _ = cluster.Render(ctx, rendered)
		for _, source := range cluster.Snapshot().Sources { // which nothing may use yet
			e.fetcher.Trust.Allows(source.Text("spec", "url"))
		}
	})
}
