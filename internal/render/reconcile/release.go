package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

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
	spec, err := r.Specs.releaseSpec(secret.WithStandIns(u.Manifest))
	if err != nil {
		return nil, err
	}
	spec.PostRenderers = r.withLegacyPatches(spec.PostRenderers)
	values, valuesErr := r.values(spec)
	inline := spec.Values
	spec.Values = nil // they are hashed more quickly on their own
	chart, chartErr := r.chartOfRelease(spec)
	render := job.Render{ID: u.ID, Spec: spec, Values: values, PostRenderStrategy: r.Flux.PostRenderStrategy(), WithVocabulary: r.Vocabularies}
	r.resolved = []any{
		spec, inline, values.Map, values.Incomplete, valuesErr != nil, chart.Identity(), render.PostRenderStrategy,
		u.Destination(), u.Sealed, u.Mapped, u.Chart.Outside,
	}
	if err := cmp.Or(valuesErr, chartErr); err != nil {
		return nil, err
	}
	if chart.Source.Local {
		if err := r.readLocalChart(chart); err != nil {
			return nil, err
		}
	}
	trial := r.get(Input{Kind: Circumstances, ID: u.ID}).Trial
	if render.Chart, err = r.readChart(chart, trial); err != nil {
		return nil, err
	}
	r.askCluster(&render, trial)
	objects, err := r.render(render, trial)
	if err != nil && strings.Contains(err.Error(), "requires kubeVersion") {
		stated := cmp.Or(render.APIs.KubeVersion.StatedIn, "no file, so it is assumed")
		err = fmt.Errorf("%w (that version comes from %s; --kube-version sets another)", err, stated)
	}
	return objects, err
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
	u.Unread = values.unread
	u.Chart.Outside = values.outside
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
		u.Chart = model.Chart{Values: u.Chart.Values, Outside: u.Chart.Outside, Name: facts.Name, Version: facts.Version, InGit: byVersion, Sum: facts.Sum}
		r.resolved = append(r.resolved, facts.Sum)
	}
	return err
}

// readChart fetches the chart. Until then, the key must take it to ask for all that the files say of the cluster.
func (r *reconciler) readChart(chart chart, trial Trial) (job.Chart, error) {
	u := &r.unit
	apis := r.get(Input{Kind: APIs}).APIs
	own := cache.KeyOf("release", r.resolved)
	spec, facts, err := r.factsOf(chart, trial)
	switch {
	case errors.Is(err, errPending):
		u.Key = cache.KeyOf("unread", own, apis.VersionsSum, apis.KubeVersion.Text)
	case err != nil:
		u.Key = cache.KeyOf("unreadable", own, apis.VersionsSum, apis.KubeVersion.Minor)
	case trial.Chart != nil:
		own = cache.KeyOf("other chart", own, facts.Sum)
	}
	if facts.Name != "" {
		u.Chart.Name = facts.Name
		u.Chart.Version = facts.Version
		u.Chart.About = facts.About
	}
	if err != nil {
		return spec, err
	}
	r.step.ChartSource = &spec
	u.Chart.IsRead = true
	u.Chart.Own = own
	u.Chart.Traits = facts.Traits.Or(model.TraitsOfValues(u.Chart.Values))
	return spec, nil
}

func (r *reconciler) factsOf(chart chart, trial Trial) (spec job.Chart, facts job.ChartFacts, err error) {
	switch {
	case r.NoCharts:
		return spec, facts, model.Skip{Cause: model.ChartsOff}
	case trial.Chart != nil:
		spec = *trial.Chart
	default:
		if spec, err = r.withDependencies(chart); err != nil {
			return spec, facts, r.namingSource(err)
		}
	}
	facts, err = resultOf[job.ChartFacts](r, spec)
	if spec.Repositories == nil { // otherwise the error names a dependency
		err = r.namingSource(err)
	}
	return spec, facts, err
}

func (r *reconciler) render(render job.Render, trial Trial) ([]model.Object, error) {
	render.Mode = trial.Mode
	render.Unvalidated = trial.Unvalidated || r.Edited
	if trial.Values != "" {
		edits, _ := manifest.DecodeMap([]byte(trial.Values)) // a judge encoded it
		render.Values.Map = manifest.Merge(render.Values.Map, edits)
	}
	rendered, err := resultOf[job.Rendered](r, render)
	if rendered.NeedsAnswers {
		r.step.AwaitsCharts = true
		return nil, errPending
	}
	r.takeIn(rendered)
	if err == nil && rendered.Volatile && trial.SuppliesSecret {
		render.Chance = job.FrozenChance
		frozen, frozenErr := resultOf[job.Rendered](r, render)
		if errors.Is(frozenErr, errPending) {
			return nil, frozenErr
		}
		r.unit.Chart.Frozen = frozen.Objects
	}
	return rendered.Objects, err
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
	u := &r.unit
	u.Chart.Volatile = rendered.Volatile
	u.Chart.RecordSize = rendered.RecordSize
	u.Chart.ByAction = u.Chart.ByAction || rendered.ByAction
	u.Chart.Vocabulary = rendered.Vocabulary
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
