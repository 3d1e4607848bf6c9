package engine

import (
	"context"
	"fmt"
	"path"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/reach"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/walk"
)

// Baseline is what the working tree is compared with.
type Baseline struct {
	Side *walk.Side
	// Description names it for people, and Notices says what else they should know of it.
	Description string
	Notices     []string
}

// Diff is a result, and what only stderr is told.
type Diff struct {
	diff.Result
	// Unrendered are the units that did not render, but that the change cannot affect.
	Unrendered []*model.Unit
}

// Diff renders what the change can reach, on both sides, and compares it.
func (e *Engine) Diff(ctx context.Context, baseline Baseline, options diff.Options) (Diff, error) {
	selection := e.settings.Selection
	e.askVersions(ctx, selection)
	clusters, err := e.walker.OpenBoth(ctx, baseline.Side, e.settings.Work, e.settings.Clusters)
	if err != nil {
		return Diff{}, err
	}
	var walked []model.Sides
	for _, cluster := range clusters {
		walked = append(walked, cluster.Snapshot())
	}
	scope := reach.Scope{Selection: selection, Full: e.kit.NoShortcuts, Unread: reach.Unread(baseline.Side.Tree, e.settings.Work.Tree, walked)}
	reaches, err := tools.Map(e.kit, clusters, func(cluster *walk.Sides) (*reach.Reach, error) { return settle(ctx, cluster, scope) })
	if err != nil {
		return Diff{}, err
	}
	outcome := Diff{Result: diff.Result{Version: diff.Version, Baseline: baseline.Description}}
	outcome.Clusters, _ = tools.Map(e.kit, reaches, func(r *reach.Reach) (diff.Cluster, error) { return diff.Compute(r.Comparison(), options), nil })
	var made []model.Sides
	var snapshots []*model.Snapshot
	for _, r := range reaches {
		made = append(made, r.Sides)
		snapshots = append(snapshots, r.Existing()...)
		outcome.Unrendered = append(outcome.Unrendered, e.sameButUnrendered(r)...)
	}
	outcome.Notices = append(e.notices(baseline.Side, made, scope.Unread), baseline.Notices...)
	return outcome, selection.CheckFound(snapshots)
}

// settle makes what a cluster's reach demands, until that shows nothing more to be needed.
func settle(ctx context.Context, cluster *walk.Sides, scope reach.Scope) (*reach.Reach, error) {
	const maxRounds = 100
	var met model.Demand
	for range maxRounds {
		r := reach.Of(cluster.Snapshot(), scope)
		demand := r.Demand()
		if reflect.DeepEqual(demand, met) {
			return r, nil
		}
		if err := cluster.Make(ctx, demand, scope.Selection); err != nil {
			return nil, err
		}
		met = demand
	}
	return nil, fmt.Errorf("%s: %w: the reach of the change does not settle", cluster.Snapshot().Name, manifest.ErrLimit)
}

func (e *Engine) sameButUnrendered(r *reach.Reach) []*model.Unit {
	var unrendered []*model.Unit
	for _, u := range r.Same() {
		if e.settings.Selection.Has(u) {
			e.kit.Log.Debug("skipped", "unit", u.ID, "why", "its key is equal on both sides", "key", u.Key)
		}
		if u.Unrendered() && e.settings.Selection.Concerns(u) {
			unrendered = append(unrendered, u)
		}
	}
	return unrendered
}

func (e *Engine) notices(baseline *walk.Side, clusters []model.Sides, unread []string) []string {
	notices := []string{}
	hadCluster := slices.ContainsFunc(clusters, func(sides model.Sides) bool { return sides.Before != nil })
	isFluxV1 := func(name string) bool { return path.Base(name) == manifest.FluxV1File }
	if !hadCluster && slices.ContainsFunc(baseline.Tree.Names(), isFluxV1) {
		notices = append(notices, "the baseline uses Flux v1 at another path; --path-orig can name its target in a second checkout")
	}
	if e.isPartial() {
		unread = reach.Near(unread, clusters)
	}
	if len(unread) > 0 {
		notices = append(notices, "changed, but read by no Kustomization that was found: "+manifest.FirstNames(unread, 10))
	}
	return notices
}
