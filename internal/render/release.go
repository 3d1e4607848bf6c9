package render

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/fetch"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/release"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// releasePlan is a release whose references are resolved. No chart has been fetched for it yet.
type releasePlan struct {
	job      release.Job
	load     func(context.Context) (*release.Chart, error)
	complete func(context.Context, *release.Chart) error
}

// PlanReleases gives the wanted releases their keys. It builds the
// Kustomizations that could supply their references, and fetches no remote chart.
func (c *Cluster) PlanReleases(ctx context.Context, wanted func(*Unit) bool) error {
	for {
		var due []*Unit
		for _, u := range c.ordered {
			if u.Is(manifest.HelmRelease) && wanted(u) && (!u.planned || c.outdated(u)) {
				due = append(due, u)
			}
		}
		if len(due) == 0 {
			return nil
		}
		tools.Each(c.renderer.Kit, due, func(_ int, u *Unit) {
			*u = Unit{ID: u.ID, Manifest: u.Manifest, Parent: u.Parent, plan: plan{planned: true}}
			if err := (asker{c, u}).planRelease(ctx); err != nil {
				u.Key = cache.KeyOf("unplanned", u.Manifest["spec"], u.inputs)
				c.stop(u, err)
			}
		})
		var asked []manifest.ID
		seen := map[manifest.ID]bool{c.self: true}
		for _, u := range due {
			for _, q := range u.questions {
				if !seen[q.id] {
					asked, seen[q.id] = append(asked, q.id), true
				}
			}
		}
		if err := c.BuildSuppliers(ctx, asked); err != nil {
			return err
		}
	}
}

func (a asker) planRelease(ctx context.Context) error {
	u := a.unit
	noteSpec(u, a.Flux)
	if u.Guessed = u.Manifest.IsEncrypted(); u.Guessed {
		u.note("it is encrypted, so some of its values are stand-ins")
	}
	spec, err := manifest.Spec[manifest.ReleaseSpec](u.Manifest.WithStandIns())
	if err != nil {
		return err
	}
	spec.PostRenderers = withLegacyPatches(u, spec.PostRenderers)
	values, valuesErr := release.ComposeValues(spec, u.ID.Namespace, a.data)
	u.Notes, u.Guessed = append(u.Notes, values.Notes...), u.Guessed || len(values.Notes) > 0
	from, err := a.releaseChart(ctx, spec)
	job := release.Job{ID: u.ID, Spec: spec, Values: values, PostRenderStrategy: a.Flux.PostRenderStrategy()}
	u.inputs = cache.KeyOf("release", spec, values.Map, values.Incomplete, valuesErr != nil, from.identity, job.PostRenderStrategy, u.Destination())
	if valuesErr != nil {
		return valuesErr
	} else if err != nil {
		return err
	}
	u.release = &releasePlan{job: job, load: from.load}
	if from.local {
		// Only its files tell whether a chart in this repository changed.
		chart, err := from.load(ctx)
		if chart != nil {
			u.Files, u.inputs = slices.Sorted(slices.Values(chart.Origins)), cache.KeyOf("local chart", u.inputs, chart.Sum())
			u.Chart = Chart{Name: chart.Name, Version: chart.Version, InGit: from.byVersion, Sum: chart.Sum()}
		}
		if err != nil {
			return err
		}
		u.release.load = func(context.Context) (*release.Chart, error) { return chart, nil }
		if len(chart.Missing) == 0 {
			from.namespace = ""
		}
	}
	if from.namespace != "" {
		u.release.complete = a.dependencyFetcher(from.namespace)
	}
	// Until the chart is read, it may be one that asks for the cluster's capabilities.
	u.Key = cache.KeyOf("unit", u.inputs, a.capabilities.sum)
	return nil
}

// withLegacyPatches converts the patch fields that post-renderers had in the beta APIs.
func withLegacyPatches(u *Unit, renderers []manifest.PostRenderer) []manifest.PostRenderer {
	for i, written := range u.Manifest.Maps("spec", "postRenderers") {
		if i < len(renderers) {
			renderers[i].Kustomize.Patches = append(renderers[i].Kustomize.Patches, legacyPatches(u, written.Map("kustomize"))...)
		}
	}
	return renderers
}

// RenderReleases renders those of the units that are planned releases.
func (c *Cluster) RenderReleases(ctx context.Context, units []*Unit) error {
	units = slices.DeleteFunc(slices.Clone(units), func(u *Unit) bool { return u.release == nil || u.State != Pending })
	c.renderer.Started.Add(int64(len(units)))
	tools.Each(c.renderer.Kit, units, func(_ int, u *Unit) {
		defer c.renderer.Finished.Add(1)
		if err := c.renderRelease(ctx, u); err != nil {
			c.stop(u, err)
			c.renderer.Kit.Log.Debug(u.State.String(), "unit", u.ID, "why", u.Err)
		}
	})
	return context.Cause(ctx)
}

func (c *Cluster) renderRelease(ctx context.Context, u *Unit) error {
	chart, err := u.release.load(ctx)
	if _, unfetched := errors.AsType[*fetch.Error](err); unfetched {
		from, _ := u.Manifest.SourceRef()
		return fmt.Errorf("%s: %w", from, err)
	}
	if err == nil && u.release.complete != nil {
		err = u.release.complete(ctx, chart)
	}
	if err != nil {
		return err
	}
	job := &u.release.job
	job.Chart, job.APIVersions, job.Scopes = chart, c.capabilities.APIVersions, c.capabilities.Scopes
	output, err := c.renderer.helm.Render(ctx, *job)
	u.Chart.Name, u.Chart.Version, u.Chart.Volatile = chart.Name, chart.Version, output.Volatile
	if !output.UsesCapabilities {
		u.Key = u.inputs
	}
	if err != nil {
		return err
	}
	u.State, u.Objects, u.Templates, u.Notes = Rendered, output.Objects, output.Templates, append(u.Notes, output.Notes...)
	for i, object := range u.Objects {
		u.Origins = append(u.Origins, chart.Origin(u.Templates[i]))
		if id := object.ID(); IsUnit(id) {
			u.note("its chart holds %s, which is not followed", id)
		}
	}
	return nil
}

// RenderAgain renders a release a second time. Whatever differs from the first time came from chance or the clock.
func (c *Cluster) RenderAgain(ctx context.Context, u *Unit) ([]manifest.Object, error) {
	return c.renderer.helm.RenderAgain(ctx, u.release.job)
}

// ExpectUpgrade marks a planned release as one that is already installed.
func (u *Unit) ExpectUpgrade() {
	if u.release != nil {
		u.release.job.Exists = true
	}
}

// RenderOnChartOf renders a release with the chart of another. Both have been rendered.
func (c *Cluster) RenderOnChartOf(ctx context.Context, u, other *Unit) ([]manifest.Object, error) {
	job := u.release.job
	job.Chart = other.release.job.Chart
	output, err := c.renderer.helm.Render(ctx, job)
	return output.Objects, err
}

// Render renders the selected units of a cluster that has been walked.
func (c *Cluster) Render(ctx context.Context, selection Selection) error {
	err := c.Build(ctx, func(u *Unit) bool {
		return selection.Has(u) || selection.WantsReleases() && u.Survey().CouldSupply(selection.Release())
	})
	if err != nil || !selection.WantsReleases() {
		return err
	}
	ShareCapabilities(c)
	if err := c.PlanReleases(ctx, selection.Has); err != nil {
		return err
	}
	return c.RenderReleases(ctx, c.ordered)
}
