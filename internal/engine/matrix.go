package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// Fleet is the clusters that the jobs of a matrix share out: those that the config file chooses, or else all.
type Fleet struct {
	Path     string
	Clusters []string
}

// Matrix names the clusters of either side.
func (e *Engine) Matrix(ctx context.Context, baseline Baseline) ([]string, error) {
	clusters, err := e.renderer.OpenBoth(ctx, baseline.Side, e.settings.Work, e.settings.Clusters)
	return namesOf(clusters), err
}

func namesOf(clusters []*render.Sides) []string {
	var names []string
	for _, cluster := range clusters {
		names = append(names, cluster.Name())
	}
	return names
}

// coverage says which clusters of the fleet a review has covered, and which it leaves to other jobs.
func (e *Engine) coverage(ctx context.Context, baseline Baseline, reviewed []*render.Sides, fleet *Fleet) (review.Coverage, error) {
	names := namesOf(reviewed)
	if fleet == nil || !e.isPartial() {
		return review.Coverage{Expected: names, Covered: names}, nil
	}
	before, after := *baseline.Side, *e.settings.Work
	// A matrix may hand out its clusters by --path as well as by --cluster.
	isOneCluster := slices.Equal(names, []string{after.Path}) && !reviewed[0].Snapshot().Latest().Subtree
	if isOneCluster && before.Path == after.Path {
		before.Path, after.Path = fleet.Path, fleet.Path
	}
	expected, isCertain := e.renderer.DeclaredClusters(&before, &after, fleet.Clusters)
	if !isCertain {
		all, err := e.renderer.OpenBoth(ctx, &before, &after, fleet.Clusters)
		if _, hasNone := errors.AsType[render.NoClusterError](err); err != nil && !hasNone {
			return review.Coverage{}, err
		}
		expected = namesOf(all)
	}
	covered := slices.Clone(names)
	for _, dir := range expected {
		if slices.ContainsFunc(reviewed, func(cluster *render.Sides) bool { return cluster.Covers(dir) }) {
			covered = append(covered, dir)
		}
	}
	return review.Coverage{Expected: lists.Set(slices.Concat(expected, names)), Covered: lists.Set(covered)}, nil
}
