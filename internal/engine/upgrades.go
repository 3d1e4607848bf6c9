package engine

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/upgrade"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// upgrades gives the account of each chart that the change moves to another version.
func (e *Engine) upgrades(ctx context.Context, clusters []*render.Sides, pairings []*pairing.Pairing) ([]upgrade.Upgrade, error) {
	type release struct {
		cluster *render.Sides
		paired  *pairing.Pairing
		pair    model.Pair
	}
	var bumped []release
	for _, cluster := range clusters {
		for _, paired := range pairings {
			if paired.Name != cluster.Name() || paired.Earlier {
				continue
			}
			for _, pair := range upgrade.Bumped(paired) {
				bumped = append(bumped, release{cluster, paired, pair})
			}
		}
	}
	accounts, err := tools.Map(e.kit, bumped, func(r release) (upgrade.Upgrade, error) {
		return upgrade.Of(r.paired, r.pair, func(questions []model.Question) ([]model.Answer, error) { return r.cluster.TryValues(ctx, questions) })
	})
	return upgrade.Merge(accounts), err
}
