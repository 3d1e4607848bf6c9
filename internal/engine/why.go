package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/why"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// Why explains each object that has this kind and name, and namespace if one is given.
func (e *Engine) Why(ctx context.Context, wanted manifest.ID, field string) ([]why.Answer, error) {
	clusters, err := e.renderer.Open(ctx, e.settings.Work, e.settings.Clusters)
	if err != nil {
		return nil, err
	}
	var answers []why.Answer
	var names []string
	for _, cluster := range clusters {
		snapshot, err := renderFor(ctx, cluster, wanted)
		if err != nil {
			return nil, err
		}
		for _, subject := range why.Find(snapshot, wanted) {
			answer, err := e.explain(ctx, cluster, subject, field)
			if err != nil {
				return screened(ctx, e, clusters, answers, err)
			}
			answers = append(answers, answer)
		}
		names = append(names, why.Names(snapshot)...)
	}
	if len(answers) == 0 {
		name := wanted.Kind + "/" + wanted.Name
		err = fmt.Errorf("no unit that rendered has %s%s", name, phrase.DidYouMean(name, names))
	}
	return screened(ctx, e, clusters, answers, err)
}

// renderFor fetches the charts that are named like the object first, and the rest only if it has not turned up.
func renderFor(ctx context.Context, cluster *render.Walk, wanted manifest.ID) (*model.Snapshot, error) {
	snapshot, err := cluster.Render(ctx, model.Selection{Kind: manifest.Kustomization})
	for _, isFirstTry := range []bool{true, false} {
		if err != nil || len(why.Find(snapshot, wanted)) > 0 {
			break
		}
		snapshot, err = cluster.RenderReleases(ctx, func(_ *model.Snapshot, u *model.Unit) bool {
			return !isFirstTry || strings.Contains(wanted.Name, u.ID.Name)
		})
	}
	if err != nil {
		return nil, err
	}
	subjects := why.Find(snapshot, wanted)
	isOwner := func(u *model.Unit) bool {
		return slices.ContainsFunc(subjects, func(subject why.Subject) bool { return subject.Unit.ID == u.ID })
	}
	if snapshot.MayNeedCharts(isOwner, false) {
		return cluster.Render(ctx, model.Selection{})
	}
	return snapshot, nil
}

func (e *Engine) explain(ctx context.Context, cluster *render.Walk, subject why.Subject, field string) (why.Answer, error) {
	u := subject.Unit
	if u.Tainted {
		question := model.Question{Unit: u.ID, WhatIf: model.OtherSecrets}
		answers, err := cluster.Answer(ctx, []model.Question{question})
		if err != nil {
			return why.Answer{}, err
		}
		subject.Decoy = subject.CounterpartIn(answers[question].Objects)
	}
	return why.Explain(subject, field, func(trials []why.Edits) ([]manifest.Object, error) {
		return tools.Map(e.kit, trials, func(edits why.Edits) (manifest.Object, error) {
			edited, err := cluster.Edited(ctx, u.ID, edits)
			switch {
			case err != nil || edited == nil:
				return nil, context.Cause(ctx) // an edit may break anything
			case edited.Failure.Blame == model.Machine:
				return nil, errors.New(edited.Why())
			}
			return subject.CounterpartIn(edited.Objects), nil
		})
	}, func(trials []string) ([]manifest.Object, error) {
		var questions []model.Question
		for _, edits := range trials {
			questions = append(questions, model.Question{Unit: u.ID, Values: edits, WithoutCRDs: !subject.Object.IsCRD()})
		}
		answers, err := cluster.TryValues(ctx, questions)
		var objects []manifest.Object
		for _, answer := range answers {
			objects = append(objects, subject.CounterpartIn(answer.Objects))
		}
		return objects, err
	})
}
