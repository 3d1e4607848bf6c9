package engine

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/policy"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// applyPolicies adds to an input, and to its baseline, what comes of each set of policies that the user asks for.
// The two sets never meet, so no exception of a change lifts a rule of CI.
func (e *Engine) applyPolicies(ctx context.Context, input *check.Input, settings TestSettings) error {
	var planners []func(*model.Snapshot) *policy.Plan
	if settings.Kyverno {
		planners = append(planners, policy.OfCluster)
	}
	if settings.Policies != nil {
		planners = append(planners, func(cluster *model.Snapshot) *policy.Plan { return policy.OfCI(cluster, settings.Policies) })
	}
	type work struct {
		side    *check.Input
		cluster string
		plan    *policy.Plan
	}
	var all []work
	for _, c := range check.ClustersOf(*input) {
		for _, planOf := range planners {
			plan := planOf(c.Snapshot)
			all = append(all, work{input, c.Dir, plan})
			if before := c.Sides().Before; before != nil {
				old := planOf(before)
				policy.DropUnchanged(old, plan)
				all = append(all, work{input.Baseline, c.Dir, old})
			}
		}
	}
	outcomes, err := tools.Map(e.kit, all, func(w work) (policy.Outcome, error) {
		reports, err := tools.Map(e.kit, w.plan.Runs, func(run model.PolicyRun) (model.PolicyReport, error) { return e.kyverno.Apply(ctx, run) })
		return w.plan.Read(reports), err
	})
	if err != nil {
		return err
	}
	for i, w := range all {
		w.side.Policies[w.cluster] = append(w.side.Policies[w.cluster], outcomes[i])
	}
	return nil
}
