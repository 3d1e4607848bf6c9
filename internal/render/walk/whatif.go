package walk

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// A what-if reconciles one unit on a view that gives another answer to some input.
// Its jobs go through the same runner as any other, so they have keys of their own, and are cached and shared like them.

// WhatIf is a unit, and the cluster as it would be.
type WhatIf struct {
	setting reconcile.Setting
	view    view
	// answers take the place of the view's.
	answers map[reconcile.Input]reconcile.Answer
}

// Get implements reconcile.View.
func (w *WhatIf) Get(input reconcile.Input) reconcile.Answer {
	if answer, isReplaced := w.answers[input]; isReplaced {
		return answer
	}
	return w.view.Get(input)
}

// Result implements reconcile.View.
func (w *WhatIf) Result(key cache.Key) (job.Result, bool) { return w.view.Result(key) }

func (s State) whatIf(u *unit, input reconcile.InputKind, answer reconcile.Answer) *WhatIf {
	w := &WhatIf{setting: s.root.Setting, view: s.viewFor(u), answers: map[reconcile.Input]reconcile.Answer{{Kind: input, ID: u.ID}: answer}}
	w.setting.Trace = false
	return w
}

// Trying renders a release in another way. It is nil if the state has no such unit.
func (s State) Trying(id manifest.ID, trial reconcile.Trial) *WhatIf {
	if s.units[id] == nil {
		return nil
	}
	return s.whatIf(s.units[id], reconcile.Circumstances, reconcile.Answer{Trial: trial})
}

// TrialOf is how a release is rendered here, on its own chart. The chart is nil if the release did not get that far.
func (s State) TrialOf(id manifest.ID) reconcile.Trial {
	return reconcile.Trial{Mode: job.Mode{Installed: s.installed[id]}, Chart: s.Step(id).ChartSource}
}

// ReferredTo lists the objects that these units ask for.
func (s State) ReferredTo(ids []manifest.ID) []manifest.ID {
	var units []*unit
	for _, id := range ids {
		units = append(units, s.units[id])
	}
	return s.referredTo(units, nil)
}

// OldSpecs returns a function that runs a Kustomization of the baseline on the new files, before its own new spec has reached it.
// If the change removes the cluster, after is the baseline too.
func OldSpecs(before, after State, files *source.Side) func(manifest.ID) *WhatIf {
	old := before.root.Setting
	root := after.Root()
	root.Setting.Side = files
	root.Setting.RootDir = old.RootDir
	root.Setting.Self = old.Self
	root.Setting.PushedFrom = old.PushedFrom
	mixed := after
	mixed.root = &root
	// A source or a ConfigMap that the change removes is still there at that moment.
	mixed.catalog.supplied = merged(before.catalog.supplied, after.catalog.supplied)
	mixed.catalog.seed = merged(before.catalog.seed, after.catalog.seed)
	return func(id manifest.ID) *WhatIf {
		u := before.units[id]
		return mixed.whatIf(u, reconcile.Lineage, reconcile.Answer{Objects: lineageOf(u)})
	}
}

// Answer runs what-ifs together, so that their builds can share processes. A nil one stays unknown.
// Only a tool that this machine fails to run is an error: a what-if that Flux would fail is an answer.
func (w Walker) Answer(ctx context.Context, whatIfs []*WhatIf) ([]model.Answer, error) {
	steps := make([]reconcile.Step, len(whatIfs))
	for isFirst := true; ; isFirst = false {
		parallel.Each(runtime.GOMAXPROCS(0), whatIfs, func(i int, whatIf *WhatIf) {
			if whatIf != nil && (isFirst || len(steps[i].Needs) > 0) {
				steps[i] = reconcile.Unit(whatIf.view.reader, &whatIf.setting, whatIf)
			}
		})
		var jobs []job.Job
		for _, step := range steps {
			w.Log.Add(step.Secrets...)
			jobs = append(jobs, step.Needs...)
		}
		if len(jobs) == 0 {
			return answersOf(whatIfs, steps)
		}
		results := w.Runner.Run(ctx, jobs)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		for i, step := range steps {
			if count := len(step.Needs); count > 0 {
				whatIfs[i].view.results = slices.Concat(step.Results, results[:count])
				results = results[count:]
			}
		}
	}
}

func answersOf(whatIfs []*WhatIf, steps []reconcile.Step) ([]model.Answer, error) {
	answers := make([]model.Answer, len(steps))
	for i, step := range steps {
		if whatIfs[i] == nil {
			continue
		}
		u := &model.Unit{ID: whatIfs[i].view.reader, Inputs: step.Inputs, Outcome: step.Outcome}
		ranTool := step.Survey != nil || step.ChartSource != nil
		if ranTool && step.Failure.Blame == model.Machine {
			return nil, errors.New(step.Failure.Message)
		}
		answers[i] = model.AnswerOf(u)
	}
	return answers, nil
}
