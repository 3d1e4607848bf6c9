package reconcile

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
)

// askCluster gives the chart only what it may ask for, so that nothing else can change its key.
func (r *reconciler) askCluster(render *job.Render, trial Trial) {
	u := &r.unit
	apis := r.get(Input{Kind: APIs}).APIs
	render.APIs = apis
	if u.Chart.KubeVersion {
		render.KubeVersion = apis.KubeVersion.Text
	}
	served := apis.APIVersions
	var own []string
	if u.Chart.Unsettled = apis.Unsettled(u.Chart.Asks); len(u.Chart.Unsettled) > 0 {
		ofCharts := r.get(Input{Kind: ChartAPIs, ID: u.ID})
		served = slices.Concat(served, ofCharts.Names)
		own = lists.Filter(ofCharts.Own, model.Traits{Asks: u.Chart.Unsettled}.AsksFor)
		// A render with other chance or made-up values only shows what to mask.
		if ofCharts.Unknown && trial.Chance == job.RealChance && !trial.Unvalidated {
			render.Open = u.Chart.Unsettled
		}
	}
	u.Chart.Unserved = lists.Without(apis.Named(u.Chart.Unsettled, u.Chart.Names), func(name string) bool { return slices.Contains(served, name) })
	if trial.AllServed {
		served = slices.Concat(served, u.Chart.Unserved)
	}
	render.APIVersions = lists.Union(nil, lists.Filter(served, u.Chart.AsksFor))
	u.Key = cache.KeyOf("unit", u.Chart.Own, render.KubeVersion, render.APIVersions)
	// An install does not see the CRDs in its own templates, and an upgrade does.
	u.Chart.ByAction = len(own) > 0
	if !trial.Upgrade {
		render.APIVersions = lists.Without(render.APIVersions, func(name string) bool { return slices.Contains(own, name) })
	}
}
