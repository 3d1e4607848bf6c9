package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/forecast"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// Sides is one cluster before and after a change, made as far as it is asked to be.
type Sides struct {
	renderer *Renderer
	name     string
	// A side on which the cluster does not exist is nil. newSide is the repository after the change all the same.
	before, after *Walk
	newSide       *source.Side

	// A chart sees the kinds that either side uses, so the APIs belong to the pair.
	apisBefore, apisAfter *job.APIs
	answers               model.Answers
	answeredFor           map[model.Question][2]cache.Key
	// held has the charts that Flux has in place of those in the baseline's files, and heldAt their commits.
	held      map[manifest.ID]reconcile.Trial
	heldAt    map[manifest.ID]model.HeldChart
	forecasts cache.Memo[forecastKey, map[manifest.ID]model.Hidden]
	// useBaseline is nil unless someone waits for the baseline's releases.
	useBaseline func(*model.Snapshot)
}

// forecastKey names one outcome of a unit.
type forecastKey struct {
	side  *Walk
	id    manifest.ID
	key   cache.Key
	state model.State
}

// OpenBoth finds the clusters of two sides, walks them and pairs them. Finding none is an error.
func (r *Renderer) OpenBoth(ctx context.Context, before, after *source.Side, names []string) ([]*Sides, error) {
	var olds, news []*Walk
	err := both(func() (err error) {
		olds, err = r.open(ctx, before, after, names)
		return err
	}, func() (err error) {
		news, err = r.open(ctx, after, before, names)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(olds)+len(news) == 0 {
		return nil, r.nothingFound(after, names)
	}
	isOnBothSides := len(olds) > 0 && len(news) > 0
	if len(names) == 0 || isOnBothSides {
		return r.pairClusters(ctx, olds, news, after)
	}
	// The cluster may have another name on the other side.
	all, err := r.OpenBoth(ctx, before, after, nil)
	named := lists.Filter(all, func(s *Sides) bool { return IsNamed(s.name, names) || s.before.isNamed(names) })
	if err != nil || len(named) > 0 {
		return named, err
	}
	return r.pairClusters(ctx, olds, news, after) // it is a part of another
}

func (r *Renderer) newSides(before, after *Walk, name string, newSide *source.Side) *Sides {
	// A side that states no version may only have lost or gained the file that does.
	if before != nil && after != nil && before.kubeVersion.IsStated() != after.kubeVersion.IsStated() {
		stated := before.kubeVersion
		if !stated.IsStated() {
			stated = after.kubeVersion
		}
		before.setKubeVersion(stated)
		after.setKubeVersion(stated)
	}
	apisOf := func(side, other *Walk) *job.APIs {
		if side == nil {
			return &job.APIs{}
		}
		return job.NewAPIs(r.kubernetes.Capabilities(side.Snapshot(), other.Snapshot()))
	}
	return &Sides{
		renderer: r, name: name, before: before, after: after, newSide: newSide,
		apisBefore: apisOf(before, after), apisAfter: apisOf(after, before),
		answers: model.Answers{}, answeredFor: map[model.Question][2]cache.Key{},
		held: map[manifest.ID]reconcile.Trial{}, heldAt: map[manifest.ID]model.HeldChart{},
	}
}

// Name is the cluster's directory, after the change if it is still there.
func (s *Sides) Name() string { return s.name }

// Walks returns the two sides. One on which the cluster does not exist is nil.
func (s *Sides) Walks() (before, after *Walk) { return s.before, s.after }

func (s *Sides) existing() []*Walk {
	return lists.Filter([]*Walk{s.before, s.after}, func(side *Walk) bool { return side != nil })
}

// Snapshot returns what has been made so far.
func (s *Sides) Snapshot() model.Sides {
	latest := s.apisAfter
	if s.after == nil {
		latest = s.apisBefore
	}
	return model.Sides{
		Name:             s.name,
		Before:           s.before.Snapshot(),
		After:            s.after.Snapshot(),
		Scopes:           latest.Scopes,
		SameCapabilities: s.apisBefore.VersionsSum == s.apisAfter.VersionsSum && s.apisBefore.KubeVersion.Text == s.apisAfter.KubeVersion.Text,
		SameChartAPIs:    maps.EqualFunc(s.before.chartAPIs(), s.after.chartAPIs(), slices.Equal),
		Held:             maps.Clone(s.heldAt),
		Hidden:           s.hidden(),
		Answers:          maps.Clone(s.answers),
	}
}

// hidden says what may lie below the units that did not render, or are not followed, on either side.
func (s *Sides) hidden() map[manifest.ID]model.Hidden {
	all := map[manifest.ID]model.Hidden{}
	for _, side := range s.existing() {
		setting := &side.root.Setting
		files := forecast.Repository{Index: setting.Index, Tree: setting.Side.Own(), IsElsewhere: side.state.IsAnotherRepository}
		if setting.Side.Tenant == nil {
			files.Self = setting.Self.Name
		}
		for _, u := range side.Snapshot().Select(func(u *model.Unit) bool { return u.Unrendered() || u.Destination() != "" }) {
			below, _ := s.forecasts.Do(forecastKey{side, u.ID, u.Key, u.State}, func() (map[manifest.ID]model.Hidden, error) { return files.Below(u), nil })
			for id, own := range below {
				all[id] = model.Hidden{
					Reads:   slices.Concat(all[id].Reads, own.Reads),
					MayRead: slices.Concat(all[id].MayRead, own.MayRead),
					Names:   slices.Concat(all[id].Names, own.Names),
					Emitter: own.Emitter,
				}
			}
		}
	}
	return all
}

// Covers reports whether a directory is this cluster's on either side, or one that a unit of it builds.
func (s *Sides) Covers(dir string) bool {
	buildsIt := func(u *model.Unit) bool { return u.Parent != nil && builds(u, dir) }
	return slices.ContainsFunc(s.existing(), func(side *Walk) bool {
		return side.dir() == dir || slices.ContainsFunc(side.Snapshot().Units, buildsIt)
	})
}

// OnBaselineRendered has Make call use once, as soon as it has rendered releases of the baseline. The other side may still be at work.
func (s *Sides) OnBaselineRendered(use func(*model.Snapshot)) { s.useBaseline = use }

func (s *Sides) handOverBaseline() {
	if s.useBaseline != nil && s.before != nil {
		s.useBaseline(s.before.Snapshot())
		s.useBaseline = nil
	}
}

// Make meets a demand on both sides. The selected releases that it comes upon are planned too.
func (s *Sides) Make(ctx context.Context, demand model.Demand, selection model.Selection) error {
	var extraBefore, extraAfter model.ExtraAPIs
	search := walk.SearchIfNeeded
	on := func(side *Walk, apis *job.APIs, extra model.ExtraAPIs) func() error {
		return func() error {
			return side.finish(ctx, walk.Demand{
				Build: among(demand.Build),
				Plan:  func(u *model.Unit) bool { return demand.Plan[u.ID] || selection.Has(u) },
				Read:  among(demand.Read), Render: among(demand.Render),
				APIs: apis, ExtraAPIs: extra, Installed: demand.Installed, Search: search,
			})
		}
	}
	onBaseline := func() error {
		err := on(s.before, s.apisBefore, extraBefore)()
		if err == nil && len(demand.Render) > 0 {
			s.handOverBaseline()
		}
		return err
	}
	// What one side renders can tell the other of more APIs. They are only added to, so this ends.
	for range reconcile.MaxDepth {
		if err := both(onBaseline, on(s.after, s.apisAfter, extraAfter)); err != nil {
			return err
		}
		sides := model.Sides{Before: s.before.Snapshot(), After: s.after.Snapshot()}
		was, is := sides.ExtraAPIs(sides.Before), sides.ExtraAPIs(sides.After)
		if !maps.EqualFunc(was, extraBefore, slices.Equal) || !maps.EqualFunc(is, extraAfter, slices.Equal) {
			extraBefore, extraAfter = was, is
			continue
		}
		if err := s.answer(ctx, demand.Questions); !errors.Is(err, walk.ErrAwaitsCharts) {
			return err
		}
		search = walk.SearchAfterAll
	}
	return fmt.Errorf("%s: %w: charts still find new APIs after %d rounds", s.name, manifest.ErrLimit, reconcile.MaxDepth)
}

// Hold gives a release of the baseline the chart that it has in an earlier revision, since Flux has not packaged it again since.
// If the change replaces the chart or the release, the baseline is rendered with that chart. Otherwise only what-ifs are.
func (s *Sides) Hold(ctx context.Context, id manifest.ID, earlier *Walk, held model.HeldChart, isReplaced bool) error {
	s.heldAt[id] = held
	if held.Commit == "" {
		return nil
	}
	s.held[id] = reconcile.Trial{Chart: earlier.state.TrialOf(id).Chart}
	maps.DeleteFunc(s.answers, func(question model.Question, _ model.Answer) bool { return question.Unit == id })
	if !isReplaced {
		return nil
	}
	return s.before.finish(ctx, walk.Demand{Held: map[manifest.ID]reconcile.Trial{id: s.held[id]}})
}

// both runs the work for the two sides at once.
func both(before, after func() error) error {
	var beforeErr, afterErr error
	parallel.Both(func() { afterErr = after() }, func() { beforeErr = before() })
	if beforeErr != nil {
		beforeErr = fmt.Errorf("in the baseline: %w", beforeErr)
	}
	return cmp.Or(afterErr, beforeErr)
}
