package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
)

// Render templates the chart, then does what helm-controller does to the result.
func (h *Renderer) Render(ctx context.Context, spec job.Render, chart *Chart) (output job.Rendered, err error) {
	var reading sync.WaitGroup
	var vocabulary *model.Vocabulary
	if spec.WithVocabulary {
		reading.Go(func() { vocabulary = h.vocabulary(chart) })
	}
	for _, variant := range variantsFor(spec.Chance) {
		if output, err = h.render(ctx, h.releaseOf(spec, chart, variant)); err == nil {
			break
		}
	}
	reading.Wait()
	if err == nil {
		output.Vocabulary = vocabulary
	}
	return output, err
}

// FirstCommand is the job that Render starts with.
func (h *Renderer) FirstCommand(ctx context.Context, spec job.Render, chart *Chart) Template {
	return h.command(h.withSchemas(ctx, h.releaseOf(spec, chart, variantsFor(spec.Chance)[0])))
}

func (h *Renderer) releaseOf(spec job.Render, chart *Chart, variant variant) release {
	r := release{Render: spec, chart: chart, values: manifest.Encode(spec.Values.Map), variant: variant}
	ofChart, ofValues := h.traitsOfChart(chart), textTraits(r.values)
	r.traits = ofChart.or(ofValues)
	isRealInstall := !r.Upgrade && !h.Settings.IsUpgrade && !r.Unvalidated && variant == asWritten
	r.hasTripwires = h.Settings.Tripwires && isRealInstall && ofChart.Action && !ofValues.Action
	return r
}

// withSchemas fetches what the chart's schemas refer to, once for each chart.
func (h *Renderer) withSchemas(ctx context.Context, r release) release {
	if r.traits.OutsideSchema && h.validates(r) {
		r.schemas = h.schemasOf(ctx, r.chart)
	}
	return r
}

func (h *Renderer) render(ctx context.Context, r release) (job.Rendered, error) {
	if len(r.Open) == 0 {
		r = h.withSchemas(ctx, r)
		result, err := h.template(ctx, r)
		return h.finish(ctx, r, result, err)
	}
	result, isSettled := h.probe(ctx, r)
	if !isSettled {
		return job.Rendered{NeedsAnswers: true}, nil
	}
	return h.finish(ctx, h.withSchemas(ctx, r), result, nil)
}

// finish takes what came of helm.
func (h *Renderer) finish(ctx context.Context, r release, result Templated, err error) (job.Rendered, error) {
	output := job.Rendered{Volatile: r.traits.Chance, ByAction: r.traits.Action && !h.Settings.IsUpgrade && !result.IgnoresAction}
	if err != nil && r.Upgrade && r.traits.Lookup {
		output.Notes = append(output.Notes, model.Note{Kind: model.UpgradeUnchecked, Detail: withoutPlace(err.Error())})
		result, err = h.templateWithoutCluster(ctx, r)
	}
	if err != nil {
		return output, err
	}
	crds, stream, hooks := sortDocuments(result.documents())
	switch strategy := cmp.Or(r.Spec.PostRenderStrategy, r.PostRenderStrategy); strategy {
	case "combined":
		stream, err = h.postRender(ctx, r, slices.Concat(stream, hooks))
		hooks = nil
	case "separate":
		if stream, err = h.postRender(ctx, r, stream); err == nil && len(hooks) > 0 {
			hooks, err = h.postRender(ctx, r, hooks)
		}
	default:
		stream, err = h.postRender(ctx, r, stream)
	}
	if err != nil {
		return output, err
	}
	for i := range crds {
		crds[i].Object = crds[i].Object.OwnedBy(manifest.HelmGroup, r.ID)
	}
	output.RecordSize = result.RecordSize
	output.Objects = placed(r, slices.Concat(crds, stream, hooks))

	switch {
	case result.Unvalidated:
		output.Notes = append(output.Notes, model.Note{Kind: model.SchemaRefusesGuess})
	case result.Unfetched != "":
		output.Notes = append(output.Notes, model.Note{Kind: model.SchemaUnfetched, Detail: result.Unfetched})
	case r.schemas.readsFiles:
		output.Notes = append(output.Notes, model.Note{Kind: model.SchemaRefersOutside})
	}
	if r.Spec.Upgrade.PreserveValues {
		output.Notes = append(output.Notes, model.Note{Kind: model.ValuesPreserved})
	}
	return output, nil
}

// templateWithoutCluster is for a chart that refuses an upgrade because it cannot look up what the install made, such as a password.
// In a cluster it finds that, so its checks are left out. If it still fails, that says nothing about Flux.
func (h *Renderer) templateWithoutCluster(ctx context.Context, r release) (Templated, error) {
	r.withoutChecks = true
	result, err := h.template(ctx, r)
	if _, isRefusal := errors.AsType[*manifest.FileError](err); isRefusal {
		return result, model.Skip{Cause: model.ChartNeedsCluster, Name: r.chart.Name, Detail: err.Error()}
	}
	return result, err
}

func sortDocuments(documents []document) (crds, stream, hooks []document) {
	for _, d := range documents {
		switch {
		case manifest.InCRDsDir(d.Template):
			if d.Object.Kind() == manifest.CRD {
				crds = append(crds, d)
			}
		case d.Object.IsHook():
			hooks = append(hooks, d)
		default:
			stream = append(stream, d)
		}
	}
	return crds, stream, hooks
}

// placed gives each object its namespace, as Helm does when it applies them.
func placed(r release, documents []document) []model.Object {
	var objects []model.Object
	own := manifest.Scopes{}
	for _, d := range documents {
		own.Add(d.Object.DefinedAPIs())
	}
	for _, d := range documents {
		scopes := r.APIs.Scopes
		if _, known := own.ClusterScoped(d.Object.ID()); known {
			scopes = own
		}
		origin := model.Origin{File: r.chart.Origin(d.Template), Template: d.Template}
		objects = append(objects, model.Object{Object: scopes.Place(d.Object, r.namespace()), Origin: origin})
	}
	return model.Identified(objects)
}

// postRender runs one stream through the post-renderers, and adds the controller's metadata.
func (h *Renderer) postRender(ctx context.Context, r release, documents []document) ([]document, error) {
	templates := map[manifest.ID]string{}
	seen := map[string]bool{}
	objects := make([]manifest.Object, len(documents))
	for i, d := range documents {
		id := d.Object.ID()
		identity := d.Object.APIVersion() + " " + id.String()
		if seen[identity] {
			d.Fault = id.String() + " is defined twice"
		} else if id.Kind == "" || id.Name == "" {
			d.Fault = "an object has no kind or no name"
		}
		if d.Fault != "" {
			return nil, &manifest.FileError{
				File: r.chart.Origin(d.Template),
				Err:  fmt.Errorf("helm-controller refuses the output of %s: %s", d.Template, d.Fault),
			}
		}
		seen[identity] = true
		templates[id] = d.Template
		objects[i] = d.Object
	}
	for i, renderer := range r.Spec.PostRenderers {
		var err error
		overlay := manifest.Overlay{Patches: renderer.Kustomize.Patches, Images: renderer.Kustomize.Images}
		if objects, err = job.Patch(ctx, h.Runner, r.ID, objects, overlay); err != nil {
			return nil, fmt.Errorf("postRenderers[%d]: %w", i, err)
		}
	}
	rendered := make([]document, len(objects))
	for i, object := range objects {
		rendered[i] = document{Object: r.Spec.CommonMetadata.Apply(object).OwnedBy(manifest.HelmGroup, r.ID), Template: templates[object.ID()]}
	}
	return rendered, nil
}
