package walk

import (
	"cmp"
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/kustomization"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/release"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// A what-if is a unit's own job with one input changed. It goes through the same
// builder as any other job, so it has a key of its own, and is cached and shared like them.

// variant is the job that answers a question. It has neither kind if the question does not arise.
type variant struct {
	kustomization *kustomization.Job
	release       *release.Job
}

func (s *Sides) variant(ctx context.Context, question model.Question) variant {
	cluster := s.after
	if question.Baseline {
		cluster = s.before
	}
	u := cluster.units[question.Unit]
	switch question.WhatIf {
	case model.OldSpec:
		return variant{kustomization: s.oldSpecOnNewFiles(ctx, u)}
	case model.Unsubstituted:
		return variant{kustomization: new(unsubstituted(*u.job))}
	}
	job := u.plan.release.job
	switch question.WhatIf {
	case model.Again:
		job.Redrawn = true
	case model.OldChart:
		job.Chart = s.before.units[u.ID].plan.release.job.Chart
	}
	return variant{release: &job}
}

// answer runs the what-ifs. Only a fault of this machine is an error: a what-if that Flux would fail is an answer.
func (s *Sides) answer(ctx context.Context, questions []model.Question) error {
	questions = slices.DeleteFunc(slices.Clone(questions), func(question model.Question) bool {
		_, answered := s.answers[question]
		return answered
	})
	w := s.walker
	variants := make([]variant, len(questions))
	answers := make([]model.Answer, len(questions))
	errs := make([]error, len(questions))
	tools.Each(w.kit, questions, func(i int, question model.Question) {
		variants[i] = s.variant(ctx, question)
		if job := variants[i].release; job != nil {
			var output release.Output
			output, errs[i] = w.helm.Render(ctx, *job)
			answers[i] = model.Answer{Rendered: errs[i] == nil, Objects: output.Objects}
		}
	})
	// Kustomizations go in one call, so that they can share processes.
	var jobs []kustomization.Job
	var places []int
	for i, v := range variants {
		if v.kustomization != nil {
			jobs = append(jobs, *v.kustomization)
			places = append(places, i)
		}
	}
	for j, result := range w.build(ctx, jobs...) {
		errs[places[j]] = result.Err
		answers[places[j]] = model.Answer{Rendered: result.Err == nil, Objects: jobs[j].WithOrigins(result.Objects, nil)}
	}
	for i, question := range questions {
		if errs[i] != nil && blameFor(errs[i]) == model.Machine {
			return errs[i]
		}
		s.answers[question] = answers[i]
	}
	return context.Cause(ctx)
}

func unsubstituted(job kustomization.Job) kustomization.Job {
	job.Variables = nil
	job.TraceOrigins = true
	return job
}

// oldSpecOnNewFiles is what a Kustomization of the baseline would build if it met the new revision before
// its own new spec. It is nil if that cannot differ from the unit's own output, or cannot be known.
func (s *Sides) oldSpecOnNewFiles(ctx context.Context, old *unit) *kustomization.Job {
	mixed := *cmp.Or(s.after, s.before)
	mixed.side = s.newSide
	mixed.rootDir = s.before.rootDir
	mixed.self = s.before.self
	probe := &unit{Unit: old.Unit}
	probe.startPlan()
	if (asker{&mixed, probe}).planKustomization(ctx) != nil {
		return nil
	}
	job, err := probe.plan.prepare(ctx)
	newlyGuessed := probe.Guessed && !old.Guessed
	if err != nil || newlyGuessed || job.Key() == old.job.Key() {
		return nil
	}
	return job
}
