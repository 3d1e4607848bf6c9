package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	schemacheck "github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/reach"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/upgrade"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// Review renders each side once, and gives that to the diff, the checks and the effects.
// With a fleet, the result also says which other clusters a merge of it must have.
func (e *Engine) Review(ctx context.Context, baseline Baseline, options diff.Options, settings TestSettings, fleet *Fleet) (review.Result, error) {
	e.askHelmVersion(ctx, settings.rendered())
	clusters, err := e.renderer.OpenBoth(ctx, baseline.Side, e.settings.Work, e.settings.Clusters)
	if err != nil {
		return review.Result{}, err
	}
	e.kit.Background.Go(schema.Preload) // while flux runs
	// Several clusters keep the processors busy as it is.
	if len(clusters) == 1 {
		clusters[0].OnBaselineRendered(e.validateAhead)
	}
	scope := reach.Scope{Selection: settings.rendered(), Change: reach.Change{Before: baseline.Side.Files(), After: e.settings.Work.Files()}}
	asksOfAll := e.settings.Rehearse || settings.Kyverno || settings.Policies != nil
	scope.Whole = e.settings.Full || asksOfAll || scope.Change.IsEmpty() // a run on the default branch is there to fill the cache
	result, outcome, err := e.review(ctx, clusters, scope, baseline, options, settings)
	if err == nil && !result.IsQuiet() && leavesUnitsOut(clusters) { // those may explain a finding, or change its words
		scope.Whole = true
		result, outcome, err = e.review(ctx, clusters, scope, baseline, options, settings)
	}
	if err == nil {
		result.Clusters, err = e.coverage(ctx, baseline, clusters, fleet)
	}
	// Only the diff and the effects speak of the baseline's objects.
	_, news := bothSidesOf(clusters)
	return screenedBy(ctx, e, screenOfChange(outcome), news, result, err)
}

// Fewer releases than this cost little, and rendering them completes the counts of a result.
const worthLeavingOut = 10

// settleForReview renders a cluster whole, unless the change is contained there.
func settleForReview(ctx context.Context, cluster *render.Sides, scope reach.Scope) (*reach.Reach, error) {
	if !scope.Whole {
		part := scope
		part.ForChecks, part.InCharts, part.IsGate = true, true, true
		// The other releases can then be read from the cache while the changed one renders.
		cannotBeContained := func(r *reach.Reach) bool { return slices.ContainsFunc(r.Pairs(), model.Pair.ChangesChartVersion) }
		r, err := settleUnless(ctx, cluster, part, cannotBeContained)
		if err != nil {
			return nil, err
		}
		leavesOutEnough := len(r.Latest().Select((*model.Unit).IsPending)) >= worthLeavingOut
		if leavesOutEnough && !cannotBeContained(r) && review.IsContained(pairing.Of(r.Comparison())) {
			return r, nil
		}
	}
	scope.Whole = true
	return settle(ctx, cluster, scope)
}

// validateAhead uses the wait for a changed chart, since the baseline mostly comes from the cache.
// The check remembers each object's verdict, for both sides.
func (e *Engine) validateAhead(baseline *model.Snapshot) {
	validators := lists.Filter(e.analyzers, func(a check.Analyzer) bool { return a.Name == schemacheck.Name })
	input := check.Input{Snapshots: []*model.Snapshot{baseline}, Selection: e.settings.Selection, Schemas: e.schemas}
	e.kit.Background.Go(func() { check.Run(validators, input) })
}

func leavesUnitsOut(clusters []*render.Sides) bool {
	_, news := bothSidesOf(clusters)
	return slices.ContainsFunc(model.UnitsOf(snapshotsOf(news)), (*model.Unit).IsPending)
}

func (e *Engine) review(ctx context.Context, clusters []*render.Sides, scope reach.Scope, baseline Baseline, options diff.Options, settings TestSettings) (review.Result, Diff, error) {
	if _, err := tools.Map(e.kit, clusters, func(cluster *render.Sides) (*reach.Reach, error) { return settleForReview(ctx, cluster, scope) }); err != nil {
		return review.Result{}, Diff{}, err
	}
	options.Abridge = true
	options.NamesUnmatched = !leavesUnitsOut(clusters)
	outcome, err := e.diff(ctx, clusters, baseline, options)
	if err != nil {
		return review.Result{}, outcome, err
	}
	var result review.Result
	var upgrades []upgrade.Upgrade
	var upgradesErr error
	var beside sync.WaitGroup
	beside.Go(func() { upgrades, upgradesErr = e.upgrades(ctx, clusters, outcome.pairings) })
	beside.Go(func() {
		result = e.effectsOf(outcome, review.Settings{Table: settings.Table, StripAttrs: options.StripAttrs})
	})
	findings, images, err := e.checkChange(ctx, clusters, baseline, settings)
	beside.Wait()
	if err := cmp.Or(err, upgradesErr); err != nil {
		return review.Result{}, outcome, err
	}
	upgrade.Advise(findings.Findings, upgrades)
	result.Upgrades, result.Test, result.Images = upgrades, findings, images
	return result, outcome, nil
}

// effectsOf is the part of a result that follows from the diff alone.
func (e *Engine) effectsOf(outcome Diff, settings review.Settings) review.Result {
	result := review.Result{
		Version: review.Version, Class: review.None, Diff: outcome.Result,
		Effects: []review.Effect{}, Causes: []review.Cause{}, StillFailing: []review.Failing{},
	}
	if outcome.BaselineFault != "" {
		result.Class = review.Structure
	}
	for _, paired := range outcome.pairings {
		cluster := outcome.Clusters[slices.IndexFunc(outcome.Clusters, func(cluster diff.Cluster) bool { return cluster.Name == paired.Name })]
		result.Class = result.Class.Or(review.ClassOf(paired, cluster))
		result.Effects = append(result.Effects, review.EffectsOf(paired, settings)...)
		if !paired.Earlier {
			result.Effects = append(result.Effects, review.EffectsOnCluster(cluster, paired.Latest())...)
			result.Causes = append(result.Causes, review.CausesOf(paired, cluster.Changes)...)
			result.StillFailing = append(result.StillFailing, review.StillFailing(paired.Sides, e.settings.Selection)...)
		}
	}
	return result
}

// checkChange runs the checks on both sides, and keeps what the change brings.
func (e *Engine) checkChange(ctx context.Context, clusters []*render.Sides, baseline Baseline, settings TestSettings) (check.Result, []model.ImageFacts, error) {
	olds, news := bothSidesOf(clusters)
	var old, input check.Input
	var oldErr, err error
	parallel.Both(
		func() { old, oldErr = e.inputOf(ctx, baseline.Side, olds, settings, nil) },
		func() { input, err = e.inputOf(ctx, e.settings.Work, news, settings, nil) },
	)
	if err := cmp.Or(err, oldErr); err != nil {
		return check.Result{}, nil, err
	}
	input.Baseline = &old
	var added []model.ImageFacts
	if settings.CheckImages {
		input.Images, added = e.lookUpImages(ctx, input)
	}
	result, err := e.runChecks(ctx, input, settings)
	return result, added, err
}
