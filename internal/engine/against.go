package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
)

// Against compares the one cluster that is selected with another of the working tree.
func (e *Engine) Against(ctx context.Context, other string, options diff.Options) (Diff, error) {
	olds, oldErr := e.renderer.Open(ctx, e.settings.Work, []string{other})
	news, newErr := e.renderer.Open(ctx, e.settings.Work, e.settings.Clusters)
	if err := cmp.Or(oldErr, newErr); err != nil {
		return Diff{}, err
	}
	if len(olds) != 1 || len(news) != 1 {
		return Diff{}, errors.New("--cluster and --against must each name one cluster")
	}
	tree := e.settings.Work.Files()
	r, err := settle(ctx, news[0].Against(olds[0]), e.scopeOf(tree, tree))
	if err != nil {
		return Diff{}, err
	}
	comparison := r.Comparison()
	comparison.Earlier = true
	options.NoVerdicts = true
	paired := pairing.Of(comparison)
	result := diff.Result{Version: diff.Version, Baseline: r.Before.Dir, Clusters: []diff.Cluster{diff.Compute(options, paired)}, Notices: []string{}}
	outcome := Diff{Result: result, pairings: []*pairing.Pairing{paired}}
	return redact.Through(screenOfChange(outcome), outcome, e.settings.Selection.CheckFound(r.Existing()))
}
