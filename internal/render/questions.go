package render

import (
	"cmp"
	"context"
	"maps"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
)

// This file turns the judges' questions into what-ifs.

// answer adds to the answers those that are still missing.
func (s *Sides) answer(ctx context.Context, questions []model.Question) error {
	questions = lists.Without(questions, func(question model.Question) bool {
		_, isAnswered := s.answers[question]
		return isAnswered
	})
	if len(questions) == 0 {
		return nil
	}
	for _, side := range s.existing() {
		isAboutSecrets := func(question model.Question) bool {
			return question.WhatIf == model.OtherSecrets && s.sideOf(question) == side
		}
		if err := side.walkDecoys(ctx, unitsOf(lists.Filter(questions, isAboutSecrets))); err != nil {
			return err
		}
	}
	oldSpecOf, err := s.oldSpecs(ctx, unitsOf(lists.Filter(questions, func(question model.Question) bool { return question.WhatIf == model.OldSpec })))
	if err != nil {
		return err
	}
	whatIfs := make([]*walk.WhatIf, len(questions))
	for i, question := range questions {
		switch {
		case question.WhatIf == model.OldSpec:
			whatIfs[i] = oldSpecOf(question.Unit)
		case question.Unit.Kind == manifest.HelmRelease:
			whatIfs[i] = s.trial(question)
		}
	}
	answers, err := s.renderer.walker.Answer(ctx, whatIfs)
	if err != nil {
		return err
	}
	for i, question := range questions {
		s.answers[question] = answers[i]
		if whatIfs[i] == nil && question.WhatIf == model.OtherSecrets {
			s.answers[question] = s.sideOf(question).decoyed.answerFor(question.Unit)
		}
	}
	return nil
}

func unitsOf(questions []model.Question) []manifest.ID {
	var ids []manifest.ID
	for _, question := range questions {
		ids = append(ids, question.Unit)
	}
	return ids
}

func (s *Sides) sideOf(question model.Question) *Walk {
	if question.Baseline {
		return s.before
	}
	return s.after
}

// trial is the what-if of a release. It keeps its real chart, also where its Secrets have decoys.
func (s *Sides) trial(question model.Question) *walk.WhatIf {
	side := s.sideOf(question)
	trial := side.state.TrialOf(question.Unit)
	trial.Upgrade = question.Upgrade
	trial.Values = question.Values
	trial.Unvalidated = question.Values != ""
	switch question.WhatIf {
	case model.Again:
		trial.Chance = job.OtherChance
	case model.Frozen:
		trial.Chance = job.FrozenChance
	case model.OldChart:
		trial.Chart = s.before.state.TrialOf(question.Unit).Chart
	case model.OtherSecrets:
		trial.Unvalidated = true
		side = side.decoyed
	}
	return side.state.Trying(question.Unit, trial)
}

// walkDecoys walks the cluster with other values in its Secrets, as far as these units.
// A value may pass through many units, so this what-if starts again from the root.
func (w *Walk) walkDecoys(ctx context.Context, ids []manifest.ID) error {
	if len(ids) == 0 {
		return nil
	}
	if w.decoyed == nil {
		root := w.root
		root.Setting.Decoys = true
		w.decoyed = w.renderer.newWalk(root)
	}
	lineages, asked := model.IDs{}, model.IDs{}
	for _, id := range ids {
		asked[id] = true
		maps.Copy(lineages, w.lineageOf(id))
	}
	return w.decoyed.finish(ctx, walk.Demand{Build: among(lineages), Plan: among(asked), APIs: w.apis})
}

// answerFor is unknown for a unit that the walk does not have.
func (w *Walk) answerFor(id manifest.ID) model.Answer {
	if u := w.Snapshot().Unit(id); u != nil {
		return model.AnswerOf(u)
	}
	return model.Answer{}
}

// oldSpecs first makes on the new side what the old specs of these units refer to, which nothing there may ask for.
func (s *Sides) oldSpecs(ctx context.Context, ids []manifest.ID) (func(manifest.ID) *walk.WhatIf, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	err := s.after.finish(ctx, walk.Demand{Objects: s.before.state.ReferredTo(ids)})
	return walk.OldSpecs(s.before.state, cmp.Or(s.after, s.before).state, s.newSide), err
}
