package reconcile

import (
	"cmp"
	"fmt"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// release follows helm-controller: it composes the values, finds the chart, and renders it.
// Its key is known before a remote chart is fetched.
func (r *reconciler) release() ([]model.Object, error) {
	u := &r.unit
	r.noteSpec()
	if u.Manifest.IsEncrypted() {
		r.note(model.Note{Kind: model.ReleaseEncrypted})
	}
	spec, err := manifest.Spec[manifest.ReleaseSpec](secret.WithStandIns(u.Manifest))
	if err != nil {
		return nil, err
	}
	spec.PostRenderers = r.withLegacyPatches(spec.PostRenderers)
	values, valuesErr := r.values(spec)
	chart, chartErr := r.chartOfRelease(spec)
	render := job.Render{ID: u.ID, Spec: spec, Values: values, PostRenderStrategy: r.Flux.PostRenderStrategy(), WithVocabulary: r.Trace}
	r.resolved = []any{spec, values.Map, values.Incomplete, valuesErr != nil, chart.Identity(), render.PostRenderStrategy, u.Destination(), u.Sealed, u.Mapped}
	if err := cmp.Or(valuesErr, chartErr); err != nil {
		return nil, err
	}
	if chart.Source.Local {
		if err := r.readLocalChart(chart); err != nil {
			return nil, err
		}
	}
	// Until the chart is rendered, it may be one that asks for the cluster's APIs.
	render.APIs = r.get(Input{Kind: APIs}).APIs
	withoutAPIs := cache.KeyOf("release", r.resolved)
	u.Key = cache.KeyOf("unit", withoutAPIs, render.APIs.VersionsSum)
	rendered, err := r.render(render, chart)
	if rendered.IgnoresAPIs {
		u.Key = withoutAPIs
	}
	return rendered.Objects, err
}

// values marks the unit with all that goes into them.
func (r *reconciler) values(spec manifest.ReleaseSpec) (job.Values, error) {
	u := &r.unit
	values, err := composeValues(spec, u.ID.Namespace, u.StandIns, r.data)
	u.AddStandIns(values.StandIns...)
	u.AddSecrets(values.Secrets...)
	r.note(values.notes...)
	for _, reference := range spec.ValuesFrom {
		id := reference.In(u.ID.Namespace)
		key := cmp.Or(reference.ValuesKey, "values.yaml")
		u.AddSeal(key+" of "+id.String(), r.sealOf(id, key))
	}
	u.Guessed = u.Manifest.IsEncrypted() || len(values.notes) > 0
	u.Chart.Values = values.Map
	// These also have what was substituted into its manifest.
	values.Secrets = u.Secrets
	values.Tainted = u.Tainted
	return values.Values, err
}

// readLocalChart is needed for the key, since only its files tell whether a chart in this repository changed.
func (r *reconciler) readLocalChart(chart chart) error {
	u := &r.unit
	r.step.Fetches = false
	facts, err := resultOf[job.ChartFacts](r, chart.Chart)
	if facts.Sum != (cache.Key{}) {
		byVersion := chart.AtPath && chart.Spec.ReconcileStrategy != "Revision"
		u.Files = facts.Origins
		u.Chart = model.Chart{Values: u.Chart.Values, Name: facts.Name, Version: facts.Version, InGit: byVersion, Sum: facts.Sum}
		r.resolved = append(r.resolved, facts.Sum)
	}
	return err
}

func (r *reconciler) render(render job.Render, chart chart) (job.Rendered, error) {
	u := &r.unit
	trial := r.get(Input{Kind: Circumstances, ID: u.ID}).Trial
	render.Mode = trial.Mode
	render.Unvalidated = trial.Unvalidated || r.Edited
	if trial.Values != "" {
		edits, _ := manifest.DecodeMap([]byte(trial.Values)) // a judge encoded it
		render.Values.Map = manifest.Merge(render.Values.Map, edits)
	}
	var err error
	switch {
	case r.NoCharts:
		render.Withheld = model.Skip{Cause: model.ChartsOff}
	case trial.Chart != nil:
		render.Chart = *trial.Chart
	default:
		if render.Chart, err = r.withDependencies(chart); err != nil {
			return job.Rendered{}, r.namingSource(err)
		}
	}
	r.step.ChartSource = &render.Chart
	rendered, err := resultOf[job.Rendered](r, render)
	if !rendered.HasChart && render.Chart.Repositories == nil {
		return rendered, r.namingSource(err)
	}
	r.takeIn(rendered)
	return rendered, err
}

// withDependencies looks for logins only if the chart lacks a dependency, since finding them can take builds.
func (r *reconciler) withDependencies(chart chart) (job.Chart, error) {
	if !chart.AtPath {
		return chart.Chart, nil
	}
	facts, err := resultOf[job.ChartFacts](r, chart.Chart)
	if err == nil && facts.LacksDependencies {
		chart.Repositories = r.aside().helmRepositories(chart.namespace)
	}
	return chart.Chart, err
}

// namingSource says which source it was that could not be fetched.
func (r *reconciler) namingSource(err error) error {
	if blameFor(err) != model.Download {
		return err
	}
	from, _ := r.unit.Manifest.SourceRef()
	return fmt.Errorf("%s: %w", from, err)
}

// takeIn records what a render shows of the chart.
func (r *reconciler) takeIn(rendered job.Rendered) {
	if !rendered.HasChart {
		return
	}
	u := &r.unit
	shown := rendered.Chart
	shown.InGit = u.Chart.InGit
	shown.Sum = u.Chart.Sum
	shown.Values = u.Chart.Values
	u.Chart = shown
	r.note(rendered.Notes...)
	for _, object := range rendered.Objects {
		if id := object.ID(); id.IsUnit() && u.Destination() != "" {
			r.note(model.Note{Kind: model.ChartUnitUnfollowed, Object: id})
		}
	}
}

// withLegacyPatches converts the patch fields that post-renderers had in the beta APIs.
func (r *reconciler) withLegacyPatches(renderers []manifest.PostRenderer) []manifest.PostRenderer {
	for i, written := range r.unit.Manifest.Maps("spec", "postRenderers") {
		if i < len(renderers) {
			renderers[i].Kustomize.Patches = append(renderers[i].Kustomize.Patches, r.legacyPatches(written.Map("kustomize"))...)
		}
	}
	return renderers
}
