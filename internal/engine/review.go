package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/reach"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// Review renders each side once and whole, and gives that to the diff, the checks and the effects.
// With a fleet, the result also says which other clusters a merge of it must have.
func (e *Engine) Review(ctx context.Context, baseline Baseline, options diff.Options, settings TestSettings, fleet *Fleet) (review.Result, error) {
	e.askHelmVersion(ctx, settings.rendered())
	clusters, err := e.renderer.OpenBoth(ctx, baseline.Side, e.settings.Work, e.settings.Clusters)
	if err != nil {
		return review.Result{}, err
	}
	e.kit.Background.Go(e.schemas.Load) // while flux runs
	whole := reach.Scope{Selection: settings.rendered(), Whole: true, Change: reach.Change{Before: baseline.Side.Tree, After: e.settings.Work.Tree}}
	if _, err := tools.Map(e.kit, clusters, func(cluster *render.Sides) (*reach.Reach, error) { return settle(ctx, cluster, whole) }); err != nil {
		return review.Result{}, err
	}
	result, outcome, err := e.review(ctx, clusters, baseline, options, settings)
	if err == nil {
		result.Clusters, err = e.coverage(ctx, baseline, clusters, fleet)
	}
	// Only the diff and the effects speak of the baseline's objects.
	_, news := bothSidesOf(clusters)
	return screenedBy(ctx, e, screenOfChange(outcome), news, result, err)
}

func (e *Engine) review(ctx context.Context, clusters []*render.Sides, baseline Baseline, options diff.Options, settings TestSettings) (review.Result, Diff, error) {
	options.Abridge = true
	outcome, err := e.diff(ctx, clusters, baseline, options)
	if err != nil {
		return review.Result{}, outcome, err
	}
	olds, news := bothSidesOf(clusters)
	var old check.Input
	var oldErr error
	var inBaseline sync.WaitGroup
	inBaseline.Go(func() { old, oldErr = e.inputOf(ctx, baseline.Side, olds, settings, nil) })
	input, err := e.inputOf(ctx, e.settings.Work, news, settings, nil)
	inBaseline.Wait()
	if err := cmp.Or(err, oldErr); err != nil {
		return review.Result{}, outcome, err
	}
	input.Baseline = &old
	result := review.Result{
		Version: review.Version, Diff: outcome.Result, Test: check.Run(e.analyzers, input),
		Effects: []review.Effect{}, Causes: []review.Cause{}, StillFailing: []review.Failing{},
	}
	for _, paired := range outcome.pairings {
		result.Effects = append(result.Effects, review.EffectsOf(paired, review.Settings{Table: settings.Table, StripAttrs: options.StripAttrs})...)
		if !paired.Earlier {
			at := slices.IndexFunc(outcome.Clusters, func(cluster diff.Cluster) bool { return cluster.Name == paired.Name })
			result.Effects = append(result.Effects, review.EffectsOnCluster(outcome.Clusters[at], paired.Latest())...)
			result.Causes = append(result.Causes, review.CausesOf(paired, outcome.Clusters[at].Changes)...)
			result.StillFailing = append(result.StillFailing, review.StillFailing(paired.Sides, e.settings.Selection)...)
		}
	}
	return result, outcome, nil
}
