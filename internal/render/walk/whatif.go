package walk

import (
	"cmp"
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/helm"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// A what-if is a unit's own job with one input changed. It goes through the same
// builder as any other job, so it has a key of its own, and is cached and shared like them.

// variant is the job that answers a question. It has neither kind if the question is answered already.
type variant struct {
	// unit is the one whose stand-ins and Secrets a failure may quote.
	unit          *unit
	kustomization *kustomize.Job
	release       *helm.Job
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
		return s.oldSpecOnNewFiles(ctx, u)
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
		job.Draws = helm.Redrawn
	case model.Frozen:
		job.Draws = helm.Frozen
	case model.OldChart:
		job.Chart = s.before.units[u.ID].plan.release.job.Chart
	}
	return variant{unit: u, release: &job}
}

// withOtherSecrets takes a unit from the walk in which Secrets have decoys. A release keeps its real chart.
func withOtherSecrets(u, twin *unit, question model.Question) variant {
	switch {
	case twin == nil:
		return variant{}
	case twin.plan.release == nil:
		return variant{answer: model.AnswerOf(&twin.Unit)}
	}
	job := u.plan.release.job
	job.Spec = twin.plan.release.job.Spec
	job.Values = twin.plan.release.job.Values
	job.Upgrade = question.Upgrade
	job.Unvalidated = true
	return variant{unit: u, release: &job}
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
	questions = lists.Without(questions, func(question model.Question) bool {
		_, answered := s.answers[question]
		return answered
	})
	if err := cmp.Or(s.walkDecoys(ctx, questions), s.buildSuppliersOfOldSpecs(ctx, questions)); err != nil {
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
			var output helm.Output
			output, errs[i] = w.helm.Render(ctx, *job)
			answers[i] = variants[i].unit.answerFrom(output.Objects, errs[i])
			answers[i].Notes = output.Notes
		}
	})
	// Kustomizations go in one call, so that they can share processes.
	var jobs []kustomize.Job
	var places []int
	for i, v := range variants {
		if v.kustomization != nil {
			jobs = append(jobs, *v.kustomization)
			places = append(places, i)
		}
	}
	for j, result := range w.build(ctx, jobs...) {
		errs[places[j]] = result.Err
		answers[places[j]] = variants[places[j]].unit.answerFrom(jobs[j].WithOrigins(result.Objects, nil), result.Err)
	}
	for i, question := range questions {
		if errs[i] != nil && blameFor(errs[i]) == model.Machine {
			return errs[i]
		}
		s.answers[question] = answers[i]
	}
	return context.Cause(ctx)
}

// answerFrom tells a failure that Flux would have too from one that says nothing.
func (u *unit) answerFrom(objects []model.Object, err error) model.Answer {
	if err == nil {
		return model.Answer{Reply: model.Renders, Objects: objects}
	}
	failed := u.Unit
	failed.Outcome = outcomeOf(u, err)
	return model.AnswerOf(&failed)
}
