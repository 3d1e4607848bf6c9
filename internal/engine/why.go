package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/provenance"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/reach"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/why"
)

// Why explains each object that has this kind and name, and namespace if one is given.
func (e *Engine) Why(ctx context.Context, wanted manifest.ID, field string) ([]why.Answer, error) {
	clusters, err := e.walker.Open(ctx, e.settings.Work, e.settings.Clusters)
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
				return nil, err
			}
			answers = append(answers, answer)
		}
		names = append(names, why.Names(snapshot)...)
	}
	if len(answers) == 0 {
		name := wanted.Kind + "/" + wanted.Name
		return nil, fmt.Errorf("no unit that rendered has %s%s", name, manifest.DidYouMean(name, names))
	}
	return answers, nil
}

// renderFor fetches the charts that are named like the object first, and the rest only if it has not turned up.
func renderFor(ctx context.Context, cluster *walk.Cluster, wanted manifest.ID) (*model.Snapshot, error) {
	snapshot, err := cluster.Render(ctx, model.Selection{Kind: manifest.Kustomization})
	for _, isFirstTry := range []bool{true, false} {
		if err != nil || len(why.Find(snapshot, wanted)) > 0 {
			break
		}
		snapshot, err = cluster.RenderReleases(ctx, func(_ *model.Snapshot, u *model.Unit) bool {
			return !isFirstTry || strings.Contains(wanted.Name, u.ID.Name)
		})
	}
	return snapshot, err
}

func (e *Engine) explain(ctx context.Context, cluster *walk.Cluster, subject why.Subject, field string) (why.Answer, error) {
	u := subject.Unit
	if u.Tainted {
		question := model.Question{Unit: u.ID, WhatIf: model.OtherSecrets}
		answers, err := cluster.Answer(ctx, []model.Question{question})
		if err != nil {
			return why.Answer{}, err
		}
		subject.Decoy = subject.TwinIn(answers[question].Objects)
	}
	return why.Explain(subject, field, func(trials []why.Edits) ([]manifest.Object, error) {
		return tools.Map(e.kit, trials, func(edits why.Edits) (manifest.Object, error) {
			twin, err := cluster.Edited(ctx, u.ID, edits)
			switch {
			case err != nil || twin == nil:
				return nil, context.Cause(ctx) // an edit may break anything
			case twin.Failure.Blame == model.Machine:
				return nil, errors.New(twin.Why())
			}
			return subject.TwinIn(twin.Objects), nil
		})
	})
}

// Inputs plans the selected units, and fetches no chart.
func (e *Engine) Inputs(ctx context.Context) ([]*model.Snapshot, error) {
	snapshots, err := e.withReleases(ctx, func(*model.Snapshot, *model.Unit) bool { return false })
	if err != nil {
		return nil, err
	}
	return snapshots, e.settings.Selection.CheckFound(snapshots)
}

// TraceFile renders every Kustomization, and the releases that a file may feed.
func (e *Engine) TraceFile(ctx context.Context, file string) ([]*model.Snapshot, error) {
	return e.withReleases(ctx, func(cluster *model.Snapshot, u *model.Unit) bool {
		return e.settings.Selection.WantsReleases() && provenance.MayFeed(cluster, file, u)
	})
}

func (e *Engine) withReleases(ctx context.Context, wanted func(*model.Snapshot, *model.Unit) bool) ([]*model.Snapshot, error) {
	clusters, err := e.walker.Open(ctx, e.settings.Work, e.settings.Clusters)
	if err != nil {
		return nil, err
	}
	return tools.Map(e.kit, clusters, func(cluster *walk.Cluster) (*model.Snapshot, error) {
		if _, err := cluster.Render(ctx, model.Selection{Kind: manifest.Kustomization}); err != nil {
			return nil, err
		}
		return cluster.RenderReleases(ctx, wanted)
	})
}

// Against compares the one cluster that is selected with another of the working tree.
func (e *Engine) Against(ctx context.Context, other string, options diff.Options) (Diff, error) {
	olds, oldErr := e.walker.Open(ctx, e.settings.Work, []string{other})
	news, newErr := e.walker.Open(ctx, e.settings.Work, e.settings.Clusters)
	if err := cmp.Or(oldErr, newErr); err != nil {
		return Diff{}, err
	}
	if len(olds) != 1 || len(news) != 1 {
		return Diff{}, errors.New("--cluster and --against must each name one cluster")
	}
	tree := e.settings.Work.Tree
	r, err := settle(ctx, news[0].Against(olds[0]), reach.Scope{Selection: e.settings.Selection, Full: e.kit.NoShortcuts, Change: reach.Change{Before: tree, After: tree}})
	if err != nil {
		return Diff{}, err
	}
	comparison := r.Comparison()
	comparison.Earlier = true
	options.NoVerdicts = true
	result := diff.Result{Version: diff.Version, Baseline: r.Before.Dir, Clusters: []diff.Cluster{diff.Compute(options, pairing.Of(comparison))}, Notices: []string{}}
	return Diff{Result: result}, e.settings.Selection.CheckFound(r.Existing())
}
