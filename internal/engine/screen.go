package engine

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// Every result leaves the engine through a redact.Screen, so no judge and no printer has to remember to mask.

// addToScreen tells it the Secrets of these clusters, as far as they are rendered, and what their units make of those.
func (e *Engine) addToScreen(ctx context.Context, screen *redact.Screen, clusters []*render.Walk) error {
	decoyOf := func(u *model.Unit) model.Question { return model.Question{Unit: u.ID, WhatIf: model.OtherSecrets} }
	snapshots := snapshotsOf(clusters)
	answers, err := tools.Map(e.kit, clusters, func(cluster *render.Walk) (model.Answers, error) {
		var questions []model.Question
		for _, u := range cluster.Snapshot().Units {
			if u.Tainted && u.State == model.Rendered {
				questions = append(questions, decoyOf(u))
			}
		}
		if len(questions) == 0 {
			return nil, nil
		}
		return cluster.Answer(ctx, questions)
	})
	if err != nil {
		return err
	}
	for i, snapshot := range snapshots {
		screen.Add(snapshot, snapshot.Units, func(u *model.Unit) []model.Object { return answers[i][decoyOf(u)].Objects })
	}
	return nil
}

// screened is a result about these clusters as it may be shown, and likewise the error that came with it.
func screened[T any](ctx context.Context, e *Engine, clusters []*render.Walk, result T, err error) (T, error) {
	return screenedBy(ctx, e, &redact.Screen{}, clusters, result, err)
}

// screenedBy starts from a screen that knows other units too.
func screenedBy[T any](ctx context.Context, e *Engine, screen *redact.Screen, clusters []*render.Walk, result T, err error) (T, error) {
	if screenErr := e.addToScreen(ctx, screen, clusters); screenErr != nil {
		var none T
		return none, screenErr
	}
	return redact.Through(screen, result, err)
}

// screenOfChange knows the Secrets of the units that a diff speaks of. Any other unit may not have been made, so it must not count.
func screenOfChange(outcome Diff) *redact.Screen {
	screen := &redact.Screen{}
	for _, paired := range outcome.pairings {
		for _, side := range paired.Existing() {
			var units []*model.Unit
			for _, pair := range paired.Reached {
				if u := side.Unit(pair.ID); u != nil {
					units = append(units, u)
				}
			}
			screen.Add(side, units, func(u *model.Unit) []model.Object {
				return paired.Answers[model.Question{Unit: u.ID, Baseline: side == paired.Before, WhatIf: model.OtherSecrets}].Objects
			})
		}
	}
	return screen
}

func snapshotsOf(clusters []*render.Walk) []*model.Snapshot {
	var snapshots []*model.Snapshot
	for _, cluster := range clusters {
		snapshots = append(snapshots, cluster.Snapshot())
	}
	return snapshots
}

// bothSidesOf lists the clusters that exist before the change, and those that exist after it.
func bothSidesOf(clusters []*render.Sides) (olds, news []*render.Walk) {
	for _, cluster := range clusters {
		before, after := cluster.Walks()
		if before != nil {
			olds = append(olds, before)
		}
		if after != nil {
			news = append(news, after)
		}
	}
	return olds, news
}
