package engine

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/policy"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// applyPolicies runs each set that the user asks for on each cluster. The two sets never meet, so no exception of a change lifts a rule of CI.
func (e *Engine) applyPolicies(ctx context.Context, clusters []*model.Snapshot, settings TestSettings) (map[string][]policy.Outcome, error) {
	outcomes, err := tools.Map(e.kit, clusters, func(cluster *model.Snapshot) ([]policy.Outcome, error) {
		var plans []*policy.Plan
		if settings.Kyverno {
			plans = append(plans, policy.OfCluster(cluster))
		}
		if settings.Policies != nil {
			plans = append(plans, policy.OfCI(cluster, settings.Policies))
		}
		return tools.Map(e.kit, plans, func(plan *policy.Plan) (policy.Outcome, error) {
			reports, err := tools.Map(e.kit, plan.Runs, func(run model.PolicyRun) (model.PolicyReport, error) { return e.kyverno.Apply(ctx, run) })
			return plan.Read(reports), err
		})
	})
	if err != nil {
		return nil, err
	}
	byCluster := map[string][]policy.Outcome{}
	for i, cluster := range clusters {
		byCluster[cluster.Dir] = outcomes[i]
	}
	return byCluster, nil
}
