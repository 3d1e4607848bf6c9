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
)

// A what-if reconciles one unit on a view that gives another answer to some input.
// Its jobs go through the same runner as any other, so they have keys of their own, and are cached and shared like them.

// WhatIf is a unit, and the cluster as it would be.
type WhatIf struct {
	id      manifest.ID
	setting reconcile.Setting
	get     func(reconcile.Input) reconcile.Answer
	results []job.Result
}

// NewWhatIf reconciles a unit with any answers. The results are those of jobs that it may need, and that have been done.
func NewWhatIf(id manifest.ID, setting reconcile.Setting, get func(reconcile.Input) reconcile.Answer, results []job.Result) *WhatIf {
	setting.Trace = false
	setting.Vocabularies = false
	return &WhatIf{id: id, setting: setting, get: get, results: results}
}

// Get implements reconcile.View.
func (w *WhatIf) Get(input reconcile.Input) reconcile.Answer { return w.get(input) }

// Result implements reconcile.View.
func (w *WhatIf) Result(key cache.Key) (job.Result, bool) {
	return reconcile.Record{Results: w.results}.Result(key)
}

// Get answers as it would answer the unit reader.
func (s *State) Get(reader manifest.ID, input reconcile.Input) reconcile.Answer {
	return view{State: s, reader: reader}.Get(input)
}

// Trying renders a release in another way. It is nil if the state has no such unit.
func (s State) Trying(id manifest.ID, trial reconcile.Trial) *WhatIf {
	if s.units[id] == nil {
		return nil
	}
	get := func(input reconcile.Input) reconcile.Answer {
		if input.Kind == reconcile.Circumstances {
			return reconcile.Answer{Trial: trial}
		}
		return s.Get(id, input)
	}
	return NewWhatIf(id, s.root.Setting, get, s.Step(id).Results)
}

// TrialOf is how a release is rendered here, on its own chart. The chart is nil if the release did not get that far.
func (s State) TrialOf(id manifest.ID) reconcile.Trial {
	return reconcile.Trial{Mode: job.Mode{Installed: s.installed[id]}, Chart: s.Step(id).ChartSource}
}

// ReferredTo lists the objects that these units ask for.
func (s State) ReferredTo(ids []manifest.ID) []manifest.ID {
	var units []*unit
	for _, id := range ids {
		if u := s.units[id]; u != nil {
			units = append(units, u)
		}
	}
	return s.referredTo(units, nil)
}

// Steps runs what-ifs together, so that their builds can share processes. A nil one gets a zero step.
// One for which isEnough holds is left as far as it has got.
// Only a tool that this machine fails to run is an error: a what-if that Flux would fail has its outcome.
func (w Walker) Steps(ctx context.Context, whatIfs []*WhatIf, isEnough func(index int, step reconcile.Step) bool) ([]reconcile.Step, error) {
	steps := make([]reconcile.Step, len(whatIfs))
	for isFirst := true; ; isFirst = false {
		parallel.Each(runtime.GOMAXPROCS(0), whatIfs, func(i int, whatIf *WhatIf) {
			if whatIf == nil || !isFirst && len(steps[i].Needs) == 0 {
				return
			}
			if steps[i] = reconcile.Unit(whatIf.id, &whatIf.setting, whatIf); isEnough(i, steps[i]) {
				steps[i].Needs = nil
				steps[i].AwaitsCharts = false
			}
		})
		var jobs []job.Job
		for _, step := range steps {
			if step.AwaitsCharts {
				return nil, ErrAwaitsCharts
			}
			w.Log.Add(step.Secrets...)
			jobs = append(jobs, step.Needs...)
		}
		if len(jobs) == 0 {
			return steps, machineFault(steps)
		}
		results := w.Runner.Run(ctx, jobs)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		for i, step := range steps {
			if count := len(step.Needs); count > 0 {
				whatIfs[i].results = slices.Concat(whatIfs[i].results, results[:count])
				results = results[count:]
			}
		}
	}
}

func machineFault(steps []reconcile.Step) error {
	for _, step := range steps {
		ranTool := step.Survey != nil || step.ChartSource != nil
		if ranTool && step.Failure.Blame == model.Machine {
			return errors.New(step.Failure.Message)
		}
	}
	return nil
}

// Answer runs what-ifs to their ends. A nil one stays unknown.
func (w Walker) Answer(ctx context.Context, whatIfs []*WhatIf) ([]model.Answer, error) {
	steps, err := w.Steps(ctx, whatIfs, func(int, reconcile.Step) bool { return false })
	if err != nil {
		return nil, err
	}
	answers := make([]model.Answer, len(steps))
	for i, step := range steps {
		if whatIfs[i] != nil {
			answers[i] = model.AnswerOf(&model.Unit{ID: whatIfs[i].id, Inputs: step.Inputs, Outcome: step.Outcome})
		}
	}
	return answers, nil
}
