package engine

import (
	"context"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/reach"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// Baseline is what the working tree is compared with.
type Baseline struct {
	Side *source.Side
	// Description names it for people, and Notices says what else they should know of it.
	Description string
	Notices     []string
	// Fault says why the comparison does not show what the merge will do, or is "".
	Fault string
	// Refs are the branches and tags that the baseline stands for, as far as that is known.
	Refs []string
	// Ahead is the baseline's name if it has commits that the working tree lacks, and else "".
	Ahead string
	// History is nil for a baseline that has none.
	History *History
}

// Diff is a result, and what only stderr is told.
type Diff struct {
	diff.Result
	// Unrendered words the units that did not render, but that the change cannot affect.
	Unrendered []string

	pairings []*pairing.Pairing
}

// Diff renders what the change can reach, on both sides, and compares it.
func (e *Engine) Diff(ctx context.Context, baseline Baseline, options diff.Options) (Diff, error) {
	e.askHelmVersion(ctx, e.settings.Selection)
	clusters, err := e.renderer.OpenBoth(ctx, baseline.Side, e.settings.Work, e.settings.Clusters)
	if err != nil {
		return Diff{}, err
	}
	outcome, err := e.diff(ctx, clusters, baseline, options)
	var rehearsed []*render.Walk
	if e.settings.Rehearse && err == nil { // the server may refuse an object of any unit
		_, rehearsed = bothSidesOf(clusters)
	}
	return screenedBy(ctx, e, screenOfChange(outcome), rehearsed, outcome, err)
}

// diff leaves the screening to its callers.
func (e *Engine) diff(ctx context.Context, clusters []*render.Sides, baseline Baseline, options diff.Options) (Diff, error) {
	selection := e.settings.Selection
	rehearser, stop, err := e.rehearser(ctx)
	if err != nil {
		return Diff{}, err
	}
	defer stop()
	scope := e.scopeOf(baseline.Side.Files(), e.settings.Work.Files())
	scope.IsGate = e.settings.IsGate
	scope.SameCharts = !scope.Change.TouchesCharts()
	settleAll := func() ([]*reach.Reach, error) {
		return tools.Map(e.kit, clusters, func(cluster *render.Sides) (*reach.Reach, error) {
			own := scope
			own.InCharts = e.settings.IsGate || selection.WantsReleases() && reach.ChartsMayLeadHere(cluster.Snapshot())
			return e.settleWithHistory(ctx, cluster, own, baseline.History)
		})
	}
	reaches, err := settleAll()
	if err != nil {
		return Diff{}, err
	}
	// Which files a release reads is known only once it is planned.
	if scope.Unread = e.unread(baseline.Side, scope.Change, sidesOf(reaches)); len(scope.Unread) > 0 {
		if reaches, err = settleAll(); err != nil {
			return Diff{}, err
		}
		scope.Unread = e.unread(baseline.Side, scope.Change, sidesOf(reaches))
	}
	outcome := Diff{Result: diff.Result{Version: diff.Version, Baseline: baseline.Description, BaselineFault: baseline.Fault}}
	rehearsals := map[*reach.Reach]*model.Rehearsal{}
	for i, r := range reaches {
		if rehearser == nil || len(r.Comparison().Reached) == 0 {
			continue
		}
		if rehearsals[r], err = rehearseChange(ctx, rehearser, clusters[i], scope.Change); err != nil {
			return Diff{}, err
		}
	}
	parts, err := tools.Map(e.kit, reaches, func(r *reach.Reach) (Diff, error) { return e.compare(ctx, r, rehearsals[r], baseline, options) })
	if err != nil {
		return Diff{}, err
	}
	for _, part := range parts {
		outcome.Clusters = append(outcome.Clusters, part.Clusters...)
		outcome.pairings = append(outcome.pairings, part.pairings...)
	}
	var snapshots []*model.Snapshot
	var unrendered []*model.Unit
	others := &redact.Screen{} // these lines also name units that the change does not reach
	for _, r := range reaches {
		snapshots = append(snapshots, r.Existing()...)
		unrendered = append(unrendered, e.sameButUnrendered(r)...)
		others.Add(r.Latest(), r.Latest().Units, nil)
	}
	outcome.Notices = append(e.notices(baseline.Side, sidesOf(reaches), scope), baseline.Notices...)
	if options.NamesUnmatched {
		for _, entry := range diff.UnmatchedIgnores(options.IgnoreFields, snapshots) {
			outcome.Notices = append(outcome.Notices, "--ignore-field "+entry+" matches no field of the objects that were rendered")
		}
	}
	outcome.Unrendered, err = redact.Through(others, model.ReasonLines(unrendered), selection.CheckFound(snapshots))
	return outcome, err
}

func sidesOf(reaches []*reach.Reach) []model.Sides {
	var all []model.Sides
	for _, r := range reaches {
		all = append(all, r.Sides)
	}
	return all
}

func (e *Engine) unread(baseline *source.Side, change reach.Change, clusters []model.Sides) []string {
	unread := change.Unread(clusters, e.settings.Selection)
	if len(unread) == 0 || !e.isPartial() {
		return unread
	}
	var dirs []string
	for _, sides := range clusters {
		for _, side := range sides.Existing() {
			dirs = append(dirs, side.Dir)
		}
	}
	ofOthers := slices.Concat(e.renderer.FilesOfOthers(baseline, dirs), e.renderer.FilesOfOthers(e.settings.Work, dirs)).Covered(unread)
	return slices.DeleteFunc(unread, func(name string) bool { return slices.Contains(ofOthers, name) })
}

func (e *Engine) compare(ctx context.Context, r *reach.Reach, rehearsal *model.Rehearsal, baseline Baseline, options diff.Options) (Diff, error) {
	past, err := e.lookBack(ctx, r, baseline.History)
	if err != nil {
		return Diff{}, err
	}
	layers := reach.Layers(r, past.earlier)
	layers[0].Rehearsal = rehearsal
	var pairings []*pairing.Pairing
	for _, layer := range layers {
		pairings = append(pairings, pairing.Of(layer))
	}
	pairings[0].Doubt(past.unknown)
	result := diff.Compute(options, pairings...)
	if result.HasChanges() || len(result.NotCompared) > 0 {
		result.Caveats = append(result.Caveats, caveats(r.Sides, baseline, result)...)
	}
	result.Caveats = append(result.Caveats, past.remarks...)
	result.Notices = append(result.Notices, heldChartNotices(r.Sides)...)
	return Diff{Result: diff.Result{Clusters: []diff.Cluster{result}}, pairings: pairings}, nil
}

// caveats says where the comparison is not the one that the cluster will see.
func caveats(sides model.Sides, baseline Baseline, result diff.Cluster) []string {
	var found []string
	follows := sides.Latest().Follows.Ref
	if sides.Latest().Self.Kind == manifest.OCIRepository && isPushedOnMerge(follows, baseline.Refs) {
		follows = ""
	}
	mayBeThisBranch := len(baseline.Refs) == 0 && strings.HasPrefix(follows, "refs/heads/")
	if follows != "" && !sides.Latest().HasTenant && !mayBeThisBranch && !slices.Contains(baseline.Refs, follows) {
		found = append(found, fmt.Sprintf("the cluster follows %s, which is not what was compared; it gets this change, and any others, when that moves", follows))
	}
	if baseline.Ahead != "" && result.Removes() {
		found = append(found, fmt.Sprintf("this branch is behind %[1]s, so the deletions may be %[1]s's own additions; "+
			"merge or rebase, or leave out --base to compare with the merge base", baseline.Ahead))
	}
	return found
}

// isPushedOnMerge holds for the tags that CI moves with a branch: latest, and the branch's own name.
func isPushedOnMerge(tag string, refs []string) bool {
	if len(refs) == 0 { // the baseline may be any branch
		refs = []string{"refs/heads/main", "refs/heads/master"}
	}
	return tag == "latest" || slices.Contains(refs, "refs/heads/"+tag)
}

// settle makes what a cluster's reach demands, until that shows nothing more to be needed.
func settle(ctx context.Context, cluster *render.Sides, scope reach.Scope) (*reach.Reach, error) {
	return settleUnless(ctx, cluster, scope, func(*reach.Reach) bool { return false })
}

// settleUnless stops early, with the reach for which gaveUp holds.
func settleUnless(ctx context.Context, cluster *render.Sides, scope reach.Scope, gaveUp func(*reach.Reach) bool) (*reach.Reach, error) {
	const maxRounds = 100
	var met model.Demand
	for range maxRounds {
		r := reach.Of(cluster.Snapshot(), scope)
		demand := r.Demand()
		if reflect.DeepEqual(demand, met) || gaveUp(r) {
			return r, nil
		}
		if err := cluster.Make(ctx, demand, scope.Selection); err != nil {
			return nil, err
		}
		met = demand
	}
	return nil, fmt.Errorf("%s: %w: the reach of the change does not settle", cluster.Name(), manifest.ErrLimit)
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

func (e *Engine) notices(baseline *source.Side, clusters []model.Sides, scope reach.Scope) []string {
	notices := []string{}
	hadCluster := slices.ContainsFunc(clusters, func(sides model.Sides) bool { return sides.Before != nil })
	isFluxV1 := func(name string) bool { return path.Base(name) == manifest.FluxV1File }
	if !hadCluster && slices.ContainsFunc(baseline.Tree.Names(), isFluxV1) {
		notices = append(notices, "the baseline uses Flux v1 at another path; --path-orig can name its target in a second checkout")
	}
	unread := lists.Filter(scope.Unread, scope.Change.IsManifest)
	if e.isPartial() {
		unread = reach.Near(unread, clusters)
	}
	var snapshots []*model.Snapshot
	for _, sides := range clusters {
		snapshots = append(snapshots, sides.Existing()...)
	}
	notices = append(notices, model.UnmatchedMappings(snapshots)...)
	if len(unread) > 0 {
		notices = append(notices, "changed, but read by no Kustomization that was found: "+phrase.FirstNames(unread, 10))
	}
	return notices
}
