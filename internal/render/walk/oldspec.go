package walk

import (
	"cmp"
	"context"
	"maps"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file has the what-if in which a Kustomization meets the new revision before its own new spec.

// buildSuppliersOfOldSpecs makes on the new side what the old specs refer to, which nothing there may ask for.
func (s *Sides) buildSuppliersOfOldSpecs(ctx context.Context, questions []model.Question) error {
	var olds []*unit
	for _, question := range questions {
		if question.WhatIf == model.OldSpec {
			olds = append(olds, s.before.units[question.Unit])
		}
	}
	if len(olds) == 0 || s.after == nil {
		return nil
	}
	return s.after.buildSuppliers(ctx, s.before.askedFor(olds))
}

// oldSpecOnNewFiles is what a Kustomization of the baseline would then build.
func (s *Sides) oldSpecOnNewFiles(ctx context.Context, old *unit) variant {
	mixed := *cmp.Or(s.after, s.before)
	mixed.side = s.newSide
	mixed.rootDir = s.before.rootDir
	mixed.self = s.before.self
	mixed.pushedFrom = s.before.pushedFrom
	// A source or a ConfigMap that the change removes is still there at that moment.
	mixed.supplied = maps.Clone(s.before.supplied)
	maps.Copy(mixed.supplied, cmp.Or(s.after, s.before).supplied)
	mixed.seed = maps.Clone(s.before.seed)
	maps.Copy(mixed.seed, cmp.Or(s.after, s.before).seed)

	probe := &unit{Unit: old.Unit}
	probe.startPlan()
	if err := (asker{&mixed, probe}).planKustomization(ctx); err != nil {
		return variant{answer: probe.answerFrom(nil, err)}
	}
	job, err := probe.plan.prepare(ctx)
	switch {
	case err != nil:
		return variant{answer: probe.answerFrom(nil, err)}
	case old.State == model.Rendered && job.Key() == old.job.Key():
		return variant{answer: model.AnswerOf(&old.Unit)}
	}
	return variant{unit: probe, kustomization: job}
}
