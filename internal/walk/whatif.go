package walk

import (
	"cmp"
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/kustomization"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/release"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// A what-if is a unit's own job with one input changed. It goes through the same
// builder as any other job, so it has a key of its own, and is cached and shared like them.

// variant is the job that answers a question. It has neither kind if the question does not arise, or is answered already.
type variant struct {
	kustomization *kustomization.Job
	release       *release.Job
	answer        model.Answer
}

func (s *Sides) clusterOf(question model.Question) *Cluster {
	if question.Baseline {
		return s.before
	}
	return s.after
}

func (s *Sides) variant(ctx context.Context, question model.Question) variant {
	cluster := s.clusterOf(question)
	u := cluster.units[question.Unit]
	switch question.WhatIf {
	case model.OldSpec:
		return variant{kustomization: s.oldSpecOnNewFiles(ctx, u)}
	case model.OtherSecrets:
		return withOtherSecrets(u, s.decoyed[cluster].units[u.ID], question)
	}
	job := u.plan.release.job
	job.Upgrade = question.Upgrade
	if question.Values != "" {
		edits, _ := manifest.DecodeMap([]byte(question.Values)) // a judge encoded it
		job.Values.Map = manifest.Merge(job.Values.Map, edits)
		job.Unvalidated = true
	}
	switch question.WhatIf {
	case model.Again:
		job.Draws = release.Redrawn
	case model.Frozen:
		job.Draws = release.Frozen
	case model.OldChart:
		job.Chart = s.before.units[u.ID].plan.release.job.Chart
	}
	return variant{release: &job}
}

// withOtherSecrets takes a unit from the walk in which Secrets have decoys. A release keeps its real chart.
func withOtherSecrets(u, twin *unit, question model.Question) variant {
	switch {
	case twin == nil:
		return variant{}
	case twin.plan.release == nil:
		return variant{answer: model.Answer{Rendered: twin.State == model.Rendered, Objects: twin.Objects}}
	}
	job := u.plan.release.job
	job.Spec = twin.plan.release.job.Spec
	job.Values = twin.plan.release.job.Values
	job.Upgrade = question.Upgrade
	job.Unvalidated = true
	return variant{release: &job}
}

// walkDecoys takes the walks in which Secrets have decoys as far as the questions need.
// A value may pass through many units, so this what-if changes the input of a whole cluster.
func (s *Sides) walkDecoys(ctx context.Context, questions []model.Question) error {
	demands := map[*Cluster]model.Demand{}
	for _, question := range questions {
		if question.WhatIf != model.OtherSecrets {
			continue
		}
		c := s.clusterOf(question)
		if demands[c].Build == nil {
			demands[c] = model.Demand{Build: model.IDs{}, Plan: model.IDs{}}
		}
		demands[c].Plan[question.Unit] = true
		for _, u := range c.units[question.Unit].Lineage() {
			demands[c].Build[u.ID] = true
		}
	}
	for c, demand := range demands {
		if s.decoyed[c] == nil {
			s.decoyed[c] = c.withDecoys()
		}
		if err := s.decoyed[c].meet(ctx, demand, model.Selection{Kind: manifest.Kustomization}, s.capabilities[c]); err != nil {
			return err
		}
	}
	return nil
}

// withDecoys returns the cluster as it is before its walk, with other values in its Secrets.
func (c *Cluster) withDecoys() *Cluster {
	side := *c.side
	side.decoys = true
	return c.on(&side)
}

// on returns the cluster as it is before its walk, on another side.
func (c *Cluster) on(side *Side) *Cluster {
	twin := &Cluster{walker: c.walker, side: side, dir: c.dir, declared: c.declared, bootstrapped: c.bootstrapped}
	twin.root = &unit{Unit: model.Unit{ID: c.root.ID, Manifest: c.root.Manifest, Implicit: c.root.Implicit}}
	return twin
}

// Answer runs what-ifs on a cluster that is compared with nothing.
func (c *Cluster) Answer(ctx context.Context, questions []model.Question) (model.Answers, error) {
	s := c.walker.newSides(nil, c, c.dir, c.side)
	err := s.answer(ctx, questions)
	return s.answers, err
}

// answer runs the what-ifs. Only a fault of this machine is an error: a what-if that Flux would fail is an answer.
func (s *Sides) answer(ctx context.Context, questions []model.Question) error {
	questions = slices.DeleteFunc(slices.Clone(questions), func(question model.Question) bool {
		_, answered := s.answers[question]
		return answered
	})
	if err := s.walkDecoys(ctx, questions); err != nil {
		return err
	}
	w := s.walker
	variants := make([]variant, len(questions))
	answers := make([]model.Answer, len(questions))
	errs := make([]error, len(questions))
	tools.Each(w.kit, questions, func(i int, question model.Question) {
		variants[i] = s.variant(ctx, question)
		answers[i] = variants[i].answer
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
