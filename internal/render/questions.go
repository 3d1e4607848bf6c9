package render

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/mix"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
)

// This file turns the judges' questions into what-ifs.

// answer adds to the answers those that are still missing.
func (s *Sides) answer(ctx context.Context, asked []model.Question) error {
	maps.DeleteFunc(s.answers, func(question model.Question, _ model.Answer) bool {
		return s.answeredFor[question] != s.keysOf(question.Unit)
	})
	missing := lists.Without(asked, func(question model.Question) bool {
		_, isAnswered := s.answers[question]
		return isAnswered
	})
	isAboutMixes := func(question model.Question) bool { return question.WhatIf == model.Mixes }
	var err error
	if slices.ContainsFunc(missing, isAboutMixes) { // one unit's mixes bear on another's
		err = s.answerMixes(ctx, unitsOf(lists.Filter(asked, isAboutMixes)))
	}
	if others := lists.Without(missing, isAboutMixes); err == nil && len(others) > 0 {
		err = s.answerEach(ctx, others)
	}
	return err
}

// keysOf tells whether a unit is still the one that an answer is about.
func (s *Sides) keysOf(id manifest.ID) (keys [2]cache.Key) {
	for i, side := range s.existing() {
		if u := side.state.Unit(id); u != nil {
			keys[i] = u.Key
		}
	}
	return keys
}

func (s *Sides) keep(question model.Question, answer model.Answer) {
	s.answers[question] = answer
	s.answeredFor[question] = s.keysOf(question.Unit)
}

func (s *Sides) answerEach(ctx context.Context, questions []model.Question) error {
	for _, side := range s.existing() {
		isAboutSecrets := func(question model.Question) bool {
			return question.WhatIf == model.OtherSecrets && s.sideOf(question) == side
		}
		if err := side.walkDecoys(ctx, unitsOf(lists.Filter(questions, isAboutSecrets))); err != nil {
			return err
		}
	}
	whatIfs := make([]*walk.WhatIf, len(questions))
	for i, question := range questions {
		if question.Unit.Kind == manifest.HelmRelease {
			whatIfs[i] = s.trial(question)
		}
	}
	answers, err := s.renderer.walker.Answer(ctx, whatIfs)
	if err != nil {
		return err
	}
	for i, question := range questions {
		if whatIfs[i] == nil && question.WhatIf == model.OtherSecrets {
			answers[i] = s.sideOf(question).decoyed.answerFor(question.Unit)
		}
		s.keep(question, answers[i])
	}
	return nil
}

// TryValues renders releases with other values. It keeps no answer, so calls may come at once.
func (s *Sides) TryValues(ctx context.Context, questions []model.Question) ([]model.Answer, error) {
	var whatIfs []*walk.WhatIf
	for _, question := range questions {
		whatIfs = append(whatIfs, s.trial(question))
	}
	return s.renderer.walker.Answer(ctx, whatIfs)
}

// TryValues is that for a cluster which is compared with nothing.
func (w *Walk) TryValues(ctx context.Context, questions []model.Question) ([]model.Answer, error) {
	return (&Sides{renderer: w.renderer, after: w}).TryValues(ctx, questions)
}

// answerMixes first makes on each side what the units refer to on the other, which nothing there may ask for.
func (s *Sides) answerMixes(ctx context.Context, ids []manifest.ID) error {
	after := cmp.Or(s.after, s.before)
	referred := walk.Demand{Objects: slices.Concat(s.before.state.ReferredTo(ids), after.state.ReferredTo(ids))}
	err := both(func() error { return s.before.finish(ctx, referred) }, func() error { return s.after.finish(ctx, referred) })
	if err != nil {
		return err
	}
	answers, err := mix.Answer(ctx, s.renderer.walker, mix.Change{Before: s.before.state, After: after.state, Files: s.newSide, Held: s.held}, ids)
	for id, answer := range answers {
		s.keep(model.Question{Unit: id, WhatIf: model.Mixes}, answer)
	}
	return err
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
	trial.WithoutCRDs = question.WithoutCRDs
	trial.Unvalidated = question.Values != ""
	switch question.WhatIf {
	case model.Again:
		trial.Chance = job.OtherChance
	case model.Frozen:
		trial.Chance = job.FrozenChance
	case model.OldChart:
		trial.Chart = cmp.Or(s.held[question.Unit].Chart, s.before.state.TrialOf(question.Unit).Chart)
	case model.AllServed:
		trial.AllServed = true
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
	needed, supplying := model.IDs{}, model.IDs{}
	for _, id := range ids {
		suppliers := w.suppliersOf(id)
		maps.Copy(needed, suppliers)
		delete(suppliers, id)
		maps.Copy(supplying, suppliers)
	}
	// The charts that are known to define APIs need not be rendered again.
	extra := w.state.ExtraAPIs()
	return w.decoyed.finish(ctx, walk.Demand{Build: among(needed), Plan: among(needed), Render: among(supplying), APIs: w.apis, ExtraAPIs: extra})
}

// answerFor is unknown for a unit that the walk does not have.
func (w *Walk) answerFor(id manifest.ID) model.Answer {
	if u := w.Snapshot().Unit(id); u != nil {
		return model.AnswerOf(u)
	}
	return model.Answer{}
}
