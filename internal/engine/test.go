package engine

import (
	"context"
	"errors"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/all"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/schemastore"
)

// TestSettings are those of a test alone.
type TestSettings struct {
	SchemaLocations []string
	Silences        []check.Silence
}

// Test renders the selected units, and runs the checks.
func (e *Engine) Test(ctx context.Context, settings TestSettings) (check.Result, []*model.Snapshot, error) {
	rehearser, stop, err := e.rehearser(ctx)
	if err != nil {
		return check.Result{}, nil, err
	}
	defer stop()
	rendered := e.settings.Selection
	if rehearser != nil { // any unit may hold a CRD, a policy or a role
		rendered = model.Selection{}
	}
	snapshots, err := e.snapshots(ctx, rendered)
	if err == nil {
		err = e.settings.Selection.CheckFound(snapshots)
	}
	if err != nil {
		return check.Result{}, nil, err
	}
	schemas, err := schemastore.Load(ctx, e.fetcher, settings.SchemaLocations, e.settings.Walk.Helm.KubeVersion, snapshots)
	if err != nil {
		return check.Result{}, nil, err
	}
	input := check.Input{
		Snapshots: snapshots, Selection: e.settings.Selection, Schemas: &schema.Catalog{Fetched: schemas}, Rehearsals: map[string]*model.Rehearsal{},
		KubeMinor: e.settings.KubeMinor, Silences: settings.Silences,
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
	for _, snapshot := range snapshots {
		if rehearser == nil {
			break
		}
		if input.Rehearsals[snapshot.Dir], err = rehearser.Rehearse(ctx, nil, snapshot); err != nil {
			return check.Result{}, nil, err
		}
	}
	return check.Run(all.Analyzers(), input), snapshots, nil
}

// isPartial reports whether the repository may have clusters that the run leaves out.
func (e *Engine) isPartial() bool { return e.settings.Work.Path != "." || len(e.settings.Clusters) > 0 }
