package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Output is what helm-controller would apply for a release.
type Output struct {
	Objects []model.Object
	Notes   []model.Note
	// UsesCapabilities is false if Job.APIVersions cannot have mattered. It is set even on failure.
	UsesCapabilities bool
	// Volatile is true if the chart may draw values from chance or the clock.
	Volatile bool
	// ByAction is true if the chart may render an upgrade differently, and this is an install.
	ByAction bool
}

// Render templates the chart, then does what helm-controller does to the result.
func (b *Builder) Render(ctx context.Context, job Job) (Output, error) {
	var output Output
	var err error
	for _, job.variant = range job.Draws.variants() {
		if output, err = b.render(ctx, job); err == nil {
			break
		}
	}
	return output, err
}

func (b *Builder) render(ctx context.Context, job Job) (Output, error) {
	values := manifest.Encode(job.Values.Map)
	chart := b.traitsOf(job.Chart.files, 0).or(textTraits(values))
	output := Output{UsesCapabilities: chart.capabilities, Volatile: chart.chance, ByAction: chart.action && !b.Settings.IsUpgrade}
	if !b.mayFetchSchema(job, chart) {
		return output, model.Skip{Cause: model.SchemaUntrusted, Name: job.Chart.Name}
	}
	result, err := b.template(ctx, job, values, chart)
	if err != nil && job.Upgrade && chart.lookup {
		output.Notes = append(output.Notes, model.Note{Kind: model.UpgradeUnchecked, Detail: withoutPlace(err.Error())})
		result, err = b.templateWithoutCluster(ctx, job, values, chart)
	}
	if err != nil {
		return output, err
	}
	crds, stream, hooks := sortDocuments(result.Documents)
	switch strategy := cmp.Or(job.Spec.PostRenderStrategy, job.PostRenderStrategy); strategy {
	case "combined":
		stream, err = b.postRender(ctx, job, slices.Concat(stream, hooks))
		hooks = nil
	case "separate":
		if stream, err = b.postRender(ctx, job, stream); err == nil && len(hooks) > 0 {
			hooks, err = b.postRender(ctx, job, hooks)
		}
	default:
		stream, err = b.postRender(ctx, job, stream)
	}
	if err != nil {
		return output, err
	}
	for i := range crds {
		crds[i].Object = crds[i].Object.OwnedBy(manifest.HelmGroup, job.ID)
	}
	output.collect(job, slices.Concat(crds, stream, hooks))

	if result.Unvalidated {
		output.Notes = append(output.Notes, model.Note{Kind: model.SchemaRefusesGuess})
	} else if b.cannotValidate(chart) {
		output.Notes = append(output.Notes, model.Note{Kind: model.SchemaRefersOutside})
	}
	if job.Spec.Upgrade.PreserveValues {
		output.Notes = append(output.Notes, model.Note{Kind: model.ValuesPreserved})
	}
	return output, nil
}

// templateWithoutCluster is for a chart that refuses an upgrade because it cannot look up what the install made, such as a password.
// In a cluster it finds that, so its checks are left out. If it still fails, that says nothing about Flux.
func (b *Builder) templateWithoutCluster(ctx context.Context, job Job, values []byte, chart traits) (templated, error) {
	job.withoutChecks = true
	result, err := b.template(ctx, job, values, chart)
	if _, isRefusal := errors.AsType[*manifest.FileError](err); isRefusal {
		return result, model.Skip{Cause: model.ChartNeedsCluster, Name: job.Chart.Name, Detail: err.Error()}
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

// collect gives each object its namespace, as Helm does when it applies them.
func (o *Output) collect(job Job, documents []document) {
	own := manifest.Scopes{}
	for _, d := range documents {
		own.Add(d.Object.DefinedAPIs())
	}
	for _, d := range documents {
		scopes := job.Scopes
		if _, known := own.ClusterScoped(d.Object.ID()); known {
			scopes = own
		}
		origin := model.Origin{File: job.Chart.Origin(d.Template), Template: d.Template}
		o.Objects = append(o.Objects, model.Object{Object: scopes.Place(d.Object, job.namespace()), Origin: origin})
	}
}

// postRender runs one stream through the post-renderers, and adds the controller's metadata.
func (b *Builder) postRender(ctx context.Context, job Job, documents []document) ([]document, error) {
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
				File: job.Chart.Origin(d.Template),
				Err:  fmt.Errorf("helm-controller refuses the output of %s: %s", d.Template, d.Fault),
			}
		}
		seen[identity] = true
		templates[id] = d.Template
		objects[i] = d.Object
	}
	for i, renderer := range job.Spec.PostRenderers {
		var err error
		if objects, err = b.Kustomize.Patch(ctx, job.ID, objects, renderer.Kustomize.Patches, renderer.Kustomize.Images); err != nil {
			return nil, fmt.Errorf("postRenderers[%d]: %w", i, err)
		}
	}
	rendered := make([]document, len(objects))
	for i, object := range objects {
		rendered[i] = document{Object: job.Spec.CommonMetadata.Apply(object).OwnedBy(manifest.HelmGroup, job.ID), Template: templates[object.ID()]}
	}
	return rendered, nil
}
