package walk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/helm"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// releasePlan is a release whose references are resolved. No chart has been fetched for it yet.
type releasePlan struct {
	job  helm.Job
	load func(context.Context) (*helm.Chart, error)
	// lenders is the namespace whose HelmRepositories lend their logins to the chart's dependencies, or "" if none are fetched.
	lenders string
	// complete fetches those. It is nil until a chart turns out to need it, since finding the lenders takes builds.
	complete func(context.Context, *helm.Chart) error
}

// planReleases gives the wanted releases their keys. It builds the
// Kustomizations that could supply their references, and fetches no remote chart.
func (c *Cluster) planReleases(ctx context.Context, wanted func(*model.Unit) bool, capabilities model.Capabilities) error {
	sum := cache.KeyOf("capabilities", capabilities.APIVersions)
	for {
		due := c.where(func(u *unit) bool { return u.IsRelease() && wanted(&u.Unit) && !c.planHolds(u) })
		if len(due) == 0 {
			return nil
		}
		tools.Each(c.walker.kit, due, func(_ int, u *unit) {
			u.startPlan()
			u.Outcome = model.Outcome{}
			if err := (asker{c, u}).planRelease(ctx, capabilities); err != nil {
				u.Key = cache.KeyOf("unplanned", u.Manifest["spec"], u.plan.inputs)
				c.conclude(u, nil, err)
				return
			}
			// Until the chart is read, it may be one that asks for the cluster's capabilities.
			u.Key = cache.KeyOf("unit", u.plan.inputs, sum)
		})
		if err := c.buildSuppliers(ctx, c.askedFor(due)); err != nil {
			return err
		}
	}
}

func (a asker) planRelease(ctx context.Context, capabilities model.Capabilities) error {
	u := a.unit
	noteSpec(u, a.flux)
	if u.Manifest.IsEncrypted() {
		u.note(model.Note{Kind: model.ReleaseEncrypted})
	}
	spec, err := manifest.Spec[manifest.ReleaseSpec](secret.WithStandIns(u.Manifest))
	if err != nil {
		return err
	}
	spec.PostRenderers = withLegacyPatches(u, spec.PostRenderers)
	values, valuesErr := helm.ComposeValues(spec, u.ID.Namespace, u.StandIns, a.data)
	u.record(values.StandIns...)
	u.note(values.Notes...)
	a.reveal(values.Secrets...)
	values.Secrets = u.Secrets // with those that were substituted into its manifest
	values.Tainted = u.Tainted
	for _, reference := range spec.ValuesFrom {
		id := reference.In(u.ID.Namespace)
		key := cmp.Or(reference.ValuesKey, "values.yaml")
		u.seal(key+" of "+id.String(), a.sealOf(id, key))
	}
	u.Guessed = u.Manifest.IsEncrypted() || len(values.Notes) > 0
	from, chartErr := a.releaseChart(ctx, spec)
	job := helm.Job{
		ID: u.ID, Spec: spec, Values: values, PostRenderStrategy: a.flux.PostRenderStrategy(),
		APIVersions: capabilities.APIVersions, Scopes: capabilities.Scopes,
	}
	u.plan.inputs = cache.KeyOf("release", spec, values.Map, values.Incomplete, valuesErr != nil, from.identity, job.PostRenderStrategy, u.Destination(), u.Sealed, u.Mapped)
	u.Chart.Values = values.Map
	if err := cmp.Or(valuesErr, chartErr); err != nil {
		return err
	}
	if from.local {
		if from, err = a.readLocalChart(ctx, from); err != nil {
			return err
		}
	}
	u.plan.release = &releasePlan{job: job, load: from.load, lenders: from.namespace}
	return nil
}

// readLocalChart loads a chart at once, since only its files tell whether a chart in this repository changed.
func (a asker) readLocalChart(ctx context.Context, from chartSource) (chartSource, error) {
	u := a.unit
	chart, err := from.load(ctx)
	if chart != nil {
		u.Files = slices.Sorted(slices.Values(chart.Origins))
		u.Chart = model.Chart{Values: u.Chart.Values, Name: chart.Name, Version: chart.Version, InGit: from.byVersion, Sum: chart.Sum()}
		u.plan.inputs = cache.KeyOf("local chart", u.plan.inputs, u.Chart.Sum)
	}
	if err != nil {
		return from, err
	}
	from.load = func(context.Context) (*helm.Chart, error) { return chart, nil }
	return from, nil
}

// withLegacyPatches converts the patch fields that post-renderers had in the beta APIs.
func withLegacyPatches(u *unit, renderers []manifest.PostRenderer) []manifest.PostRenderer {
	for i, written := range u.Manifest.Maps("spec", "postRenderers") {
		if i < len(renderers) {
			renderers[i].Kustomize.Patches = append(renderers[i].Kustomize.Patches, legacyPatches(u, written.Map("kustomize"))...)
		}
	}
	return renderers
}

// renderReleases renders the wanted releases that are planned. Those that are installed also get what only an upgrade applies.
// leadsOn is true if there may now be units or sources for which the walk has to go on.
func (c *Cluster) renderReleases(ctx context.Context, wanted func(*model.Unit) bool, installed model.IDs) (leadsOn bool, err error) {
	isDue := func(u *unit) bool { return u.plan.release != nil && u.State == model.Pending && wanted(&u.Unit) }
	render := func(_ int, u *unit) {
		u.plan.release.job.Exists = installed[u.ID]
		if objects, err := c.renderRelease(ctx, u); !errors.Is(err, errNoLenders) {
			c.conclude(u, objects, err)
			c.walker.finished.Add(1)
		}
	}
	due := c.where(isDue)
	c.walker.started.Add(int64(len(due)))
	tools.Each(c.walker.kit, due, render)
	lacking := c.where(isDue)
	for _, u := range lacking {
		if u.plan.release.complete, err = c.findLenders(ctx, u.plan.release.lenders); err != nil {
			return false, err
		}
	}
	tools.Each(c.walker.kit, lacking, render)
	isFollowed := func(object model.Object) bool {
		return object.ID().IsUnit() || object.ID().Group == manifest.SourceGroup
	}
	emits := func(u *unit) bool { return slices.ContainsFunc(u.Objects, isFollowed) }
	return len(lacking) > 0 || slices.ContainsFunc(due, emits), context.Cause(ctx)
}

var errNoLenders = errors.New("the logins for the chart's dependencies have not been looked for")

// findLenders builds what could supply the HelmRepositories of a namespace, and their logins.
func (c *Cluster) findLenders(ctx context.Context, namespace string) (func(context.Context, *helm.Chart) error, error) {
	for {
		a := c.askAside()
		a.unit.plan.made = true
		complete := a.dependencyFetcher(namespace)
		if err := c.buildSuppliers(ctx, c.askedFor([]*unit{a.unit})); err != nil || c.planHolds(a.unit) {
			return complete, err
		}
	}
}

func (c *Cluster) renderRelease(ctx context.Context, u *unit) ([]model.Object, error) {
	if c.walker.options.NoCharts {
		return nil, model.Skip{Cause: model.ChartsOff}
	}
	planned := u.plan.release
	chart, err := planned.load(ctx)
	if _, unfetched := errors.AsType[*fetch.Error](err); unfetched {
		from, _ := u.Manifest.SourceRef()
		return nil, fmt.Errorf("%s: %w", from, err)
	}
	if err != nil {
		return nil, err
	}
	if len(chart.Missing) > 0 && planned.lenders != "" {
		if planned.complete == nil {
			return nil, errNoLenders
		}
		if err := planned.complete(ctx, chart); err != nil {
			return nil, err
		}
	}
	planned.job.Chart = chart
	planned.job.Unvalidated = c.side.edited
	output, err := c.walker.helm.Render(ctx, planned.job)
	u.Chart.Name = chart.Name
	u.Chart.Version = chart.Version
	u.Chart.Volatile = output.Volatile
	u.Chart.ByAction = output.ByAction
	if c.walker.options.Trace && err == nil {
		u.Chart.Vocabulary = c.walker.helm.Vocabulary(chart)
	}
	if !output.UsesCapabilities {
		u.Key = u.plan.inputs
	}
	u.note(output.Notes...)
	for _, object := range output.Objects {
		if id := object.ID(); id.IsUnit() && u.Destination() != "" {
			u.note(model.Note{Kind: model.ChartUnitUnfollowed, Object: id})
		}
	}
	return output.Objects, err
}
