package render

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
)

// Walk is one cluster of one side, walked at least far enough to know every Kustomization and its key.
// Its methods may come in any order. Only Snapshot, Edited and TryValues may come at once.
type Walk struct {
	renderer *Renderer
	root     walk.Root
	state    walk.State
	snapshot func() *model.Snapshot
	// kubeVersion is known once its Kustomizations are.
	kubeVersion model.KubeVersion
	// decoyed is the same cluster with other values in its Secrets, once a question has needed that.
	decoyed *Walk
	// apis are those that its releases were last given, or nil.
	apis *job.APIs
}

func (r *Renderer) newWalk(root walk.Root) *Walk {
	w := &Walk{renderer: r, root: root}
	w.set(walk.Start(root))
	return w
}

func (w *Walk) set(state walk.State) {
	w.state = state
	version := w.kubeVersion
	w.snapshot = sync.OnceValue(func() *model.Snapshot {
		snapshot := state.Snapshot()
		snapshot.KubeVersion = version
		return snapshot
	})
}

func (w *Walk) setKubeVersion(version model.KubeVersion) {
	if version != w.kubeVersion {
		w.kubeVersion = version
		snapshot := *w.snapshot()
		snapshot.KubeVersion = version
		w.snapshot = func() *model.Snapshot { return &snapshot }
	}
}

func (w *Walk) dir() string { return w.root.Setting.Dir }

// Snapshot returns what has been made so far. A nil Walk has none.
func (w *Walk) Snapshot() *model.Snapshot {
	if w == nil {
		return nil
	}
	return w.snapshot()
}

// finish meets a demand. A nil Walk has nothing to make.
func (w *Walk) finish(ctx context.Context, demand walk.Demand) error {
	if w == nil {
		return nil
	}
	before := w.snapshot
	w.apis = cmp.Or(demand.APIs, w.apis)
	state, err := w.renderer.walker.Finish(ctx, w.state, demand)
	w.set(state)
	if log := w.renderer.kit.Log; log.Enabled(ctx, slog.LevelDebug) {
		for _, u := range w.Snapshot().Select((*model.Unit).Unrendered) {
			if was := before().Unit(u.ID); was == nil || !was.Unrendered() {
				log.Debug(u.State.String(), "unit", u.ID, "why", u.Why())
			}
		}
	}
	return err
}

// Render makes the selected units, and returns the cluster as it then is.
func (w *Walk) Render(ctx context.Context, selection model.Selection) (*model.Snapshot, error) {
	demand := walk.Demand{Build: func(u *model.Unit) bool { return w.root.Setting.Trace || selection.Has(u) || selection.MayLieIn(u) }}
	if err := w.finish(ctx, demand); err != nil || !selection.WantsReleases() {
		return w.Snapshot(), err
	}
	demand.Plan = selection.Has
	demand.Render = selection.Has
	isWhole := selection.IsEverything()
	// A chart may emit Kustomizations, whose files tell of more APIs.
	for range reconcile.MaxDepth {
		known := w.countSuppliers()
		demand.APIs = w.knownAPIs()
		if err := w.finish(ctx, demand); err != nil {
			return w.Snapshot(), err
		}
		if !isWhole && w.Snapshot().MayNeedCharts(selection.Has, false) {
			isWhole = true
			demand.Build, demand.Plan, demand.Render = every, every, every
		} else if w.countSuppliers() == known {
			return w.Snapshot(), nil
		}
	}
	return nil, fmt.Errorf("%s: %w: charts are nested more than %d deep", w.dir(), manifest.ErrLimit, reconcile.MaxDepth)
}

func (w *Walk) countSuppliers() int { return len(w.Snapshot().Select((*model.Unit).Supplies)) }

// knownAPIs only ever adds to those that releases have seen, so that no chart can flip between two outputs.
func (w *Walk) knownAPIs() *job.APIs {
	capabilities := w.renderer.kubernetes.Capabilities(w.Snapshot(), nil)
	if w.apis != nil {
		capabilities.APIVersions = lists.Union(capabilities.APIVersions, w.apis.APIVersions)
	}
	return job.NewAPIs(capabilities)
}

// RenderReleases plans every release, which fetches no chart, and renders those that are then wanted.
func (w *Walk) RenderReleases(ctx context.Context, wanted func(*model.Snapshot, *model.Unit) bool) (*model.Snapshot, error) {
	demand := walk.Demand{Plan: every, APIs: w.knownAPIs()}
	if err := w.finish(ctx, demand); err != nil {
		return nil, err
	}
	planned := w.Snapshot()
	chosen := model.IDs{}
	for _, u := range planned.Select((*model.Unit).IsRelease) {
		chosen[u.ID] = wanted(planned, u)
	}
	demand.Render = among(chosen)
	err := w.finish(ctx, demand)
	return w.Snapshot(), err
}

// ReadChart reads the chart of one release, and returns the release, or nil if the cluster has none of that name.
func (w *Walk) ReadChart(ctx context.Context, id manifest.ID) (*model.Unit, error) {
	isIt := func(u *model.Unit) bool { return u.ID == id }
	err := w.finish(ctx, walk.Demand{Objects: []manifest.ID{id}, Plan: isIt, Read: isIt})
	return w.Snapshot().Unit(id), err
}

// chartAPIs are those that the CRDs of its charts serve. A nil Walk has none.
func (w *Walk) chartAPIs() model.ExtraAPIs {
	if w == nil {
		return nil
	}
	all := w.state.ExtraAPIs()
	maps.DeleteFunc(all, func(id manifest.ID, _ []string) bool { return id != model.AllIn(id.Name) })
	return all
}

func every(*model.Unit) bool { return true }

func among(ids model.IDs) func(*model.Unit) bool {
	return func(u *model.Unit) bool { return ids[u.ID] }
}

// suppliersOf has a unit, and all whose objects reach it.
func (w *Walk) suppliersOf(id manifest.ID) model.IDs {
	found := model.IDs{}
	for queue := []manifest.ID{id}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == (manifest.ID{}) || found[queue[0]] {
			continue
		}
		found[queue[0]] = true
		for _, read := range w.state.Step(queue[0]).Reads {
			for _, object := range read.Objects {
				queue = append(queue, object.From)
			}
		}
	}
	return found
}

// Edited renders one unit as it would be if these files of the repository had another content. It is nil if the unit is then gone.
// An edit may pass through many units, so the cluster is walked again from its root.
func (w *Walk) Edited(ctx context.Context, id manifest.ID, files map[string][]byte) (*model.Unit, error) {
	root := w.root
	root.Setting.Side = root.Setting.Side.With(files)
	root.Setting.Edited = true
	edited := w.renderer.newWalk(root)
	leadsToIt := among(w.suppliersOf(id))
	err := edited.finish(ctx, walk.Demand{Build: leadsToIt, Plan: leadsToIt, Render: leadsToIt, APIs: w.knownAPIs()})
	return edited.Snapshot().Unit(id), err
}

// Against pairs two clusters of one side, as if this one had come from the other.
func (w *Walk) Against(other *Walk) *Sides {
	return w.renderer.newSides(other, w, w.dir(), w.root.Setting.Side)
}

// Answer runs what-ifs on a cluster that is compared with nothing.
func (w *Walk) Answer(ctx context.Context, questions []model.Question) (model.Answers, error) {
	s := &Sides{renderer: w.renderer, after: w, answers: model.Answers{}, answeredFor: map[model.Question][2]cache.Key{}}
	err := s.answer(ctx, questions)
	return s.answers, err
}
