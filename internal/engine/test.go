package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/listing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/policy"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/schemastore"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/rehearsal"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// TestSettings are those of a test alone.
type TestSettings struct {
	SchemaLocations []string
	Silences        []check.Silence
	Table           inventory.Table
	// Kyverno runs the cluster's own policies. Policies, unless it is nil, has those that only a check enforces.
	Kyverno  bool
	Policies []manifest.Object
	// CheckImages has a review look up the images that the change adds. Platforms are those that the nodes have.
	CheckImages bool
	Platforms   []string
	// NoCharts leaves the releases unrendered.
	NoCharts bool
	// Baseline is nil unless only what a change brings is wanted.
	Baseline *source.Side
}

// Test runs the checks. It renders every unit, whichever are selected, since any may hold what another needs.
func (e *Engine) Test(ctx context.Context, settings TestSettings) (Listed[check.Result], error) {
	e.kit.Background.Go(schema.Preload)
	rehearser, stop, err := e.rehearser(ctx)
	if err != nil {
		return Listed[check.Result]{}, err
	}
	defer stop()
	clusters, err := e.render(ctx, e.settings.Work, settings.rendered())
	if err != nil {
		return Listed[check.Result]{}, err
	}
	result, err := e.test(ctx, clusters, settings, rehearser)
	snapshots := snapshotsOf(clusters)
	selected := slices.DeleteFunc(model.UnitsOf(snapshots), func(u *model.Unit) bool { return !e.settings.Selection.Has(u) })
	remarks := listing.Remarks{Warnings: model.UnmatchedMappings(snapshots), Notes: model.NoteLines(selected)}
	return screened(ctx, e, clusters, Listed[check.Result]{result, remarks}, err)
}

func (e *Engine) test(ctx context.Context, clusters []*render.Walk, settings TestSettings, rehearser *rehearsal.Rehearser) (check.Result, error) {
	input, err := e.inputOf(ctx, e.settings.Work, clusters, settings, rehearser)
	if err == nil {
		err = e.settings.Selection.CheckFound(input.Snapshots)
	}
	if err != nil {
		return check.Result{}, err
	}
	if settings.Baseline == nil {
		return e.runChecks(ctx, input, settings)
	}
	old := check.Input{Schemas: e.schemas}
	olds, err := e.render(ctx, settings.Baseline, settings.rendered())
	if err == nil {
		old, err = e.inputOf(ctx, settings.Baseline, olds, settings, rehearser)
	}
	if _, isNew := errors.AsType[render.NoClusterError](err); err != nil && !isNew {
		return check.Result{}, fmt.Errorf("in the baseline: %w", err)
	}
	input.Baseline = &old
	return e.runChecks(ctx, input, settings)
}

func (e *Engine) runChecks(ctx context.Context, input check.Input, settings TestSettings) (check.Result, error) {
	if err := e.applyPolicies(ctx, &input, settings); err != nil {
		return check.Result{}, err
	}
	return check.Run(e.analyzers, input), context.Cause(ctx)
}

func (s TestSettings) rendered() model.Selection {
	if s.NoCharts {
		return model.Selection{Kind: manifest.Kustomization}
	}
	return model.Selection{}
}

// inputOf adds to clusters that are rendered whole what else the checks need.
func (e *Engine) inputOf(ctx context.Context, side *source.Side, clusters []*render.Walk, settings TestSettings, rehearser *rehearsal.Rehearser) (input check.Input, err error) {
	input = check.Input{
		Selection: e.settings.Selection, Silences: settings.Silences, Table: settings.Table, Platforms: settings.Platforms,
		Rehearsals: map[string]*model.Rehearsal{}, Answers: map[string]model.Answers{}, Policies: map[string][]policy.Outcome{}, Schemas: e.schemas,
	}
	input.Snapshots = snapshotsOf(clusters)
	partial := e.isPartial() || side.Tenant != nil
	for _, u := range model.UnitsOf(input.Snapshots) {
		if u.Failure.Blame == model.Machine && input.Selection.Concerns(u) {
			return input, errors.New(u.Why())
		}
		hidesUnits := u.Unrendered() && u.MayEmit()
		partial = partial || hidesUnits
	}
	if partial {
		input.ListedElsewhere = e.renderer.FilesListed(side)
	}
	for i, snapshot := range input.Snapshots {
		if err := e.answerChecks(ctx, clusters[i], snapshot, input); err != nil {
			return input, err
		}
		if rehearser == nil {
			continue
		}
		if input.Rehearsals[snapshot.Dir], err = rehearser.Rehearse(ctx, nil, snapshot); err != nil {
			return input, err
		}
	}
	input.FetchedSchemas, err = schemastore.Load(ctx, e.fetcher, settings.SchemaLocations, input.Snapshots)
	return input, err
}

// answerChecks adds answers to the input until the checks ask for no more.
func (e *Engine) answerChecks(ctx context.Context, cluster *render.Walk, snapshot *model.Snapshot, input check.Input) error {
	input.Answers[snapshot.Dir] = model.Answers{}
	for {
		questions := check.Questions(e.analyzers, input, snapshot)
		if len(questions) == 0 {
			return nil
		}
		answers, err := cluster.Answer(ctx, questions)
		if err != nil {
			return err
		}
		maps.Copy(input.Answers[snapshot.Dir], answers)
	}
}

// isPartial reports whether the repository may have clusters that the run leaves out.
func (e *Engine) isPartial() bool { return e.settings.Work.Path != "." || len(e.settings.Clusters) > 0 }
