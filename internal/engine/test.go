package engine

import (
	"context"
	"errors"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/all"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

// TestSettings are those of a test alone.
type TestSettings struct {
	// KubeMinor is the minor version of Kubernetes that the user gave, or 0.
	KubeMinor int
	Silences  []check.Silence
}

// Test renders the selected units, and runs the checks.
func (e *Engine) Test(ctx context.Context, settings TestSettings) (check.Result, []*model.Snapshot, error) {
	snapshots, err := e.Build(ctx)
	if err != nil {
		return check.Result{}, nil, err
	}
	input := check.Input{
		Snapshots: snapshots, Selection: e.settings.Selection, Schemas: &schema.Catalog{},
		KubeMinor: settings.KubeMinor, Silences: settings.Silences,
	}
	partial := e.isPartial()
	for _, u := range model.UnitsOf(snapshots) {
		if u.Failure.Blame == model.Machine {
			return check.Result{}, nil, errors.New(u.Why())
		}
		hidesUnits := u.Unrendered() && u.MayEmit()
		partial = partial || hidesUnits
	}
	if partial {
		input.ListedElsewhere = e.walker.FilesListed(e.settings.Work)
	}
	return check.Run(all.Analyzers(), input), snapshots, nil
}

// isPartial reports whether the repository may have clusters that the run leaves out.
func (e *Engine) isPartial() bool { return e.settings.Work.Path != "." || len(e.settings.Clusters) > 0 }
