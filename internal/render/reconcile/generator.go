package reconcile

import (
	"fmt"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/generator"
)

// generated finds the ArtifactGenerator that makes an ExternalArtifact.
func (r *reconciler) generated(id manifest.ID, at hop) (artifact job.Artifact, found bool, err error) {
	generators := r.refer(manifest.ID{Group: manifest.GeneratorGroup, Kind: manifest.ArtifactGenerator, Namespace: id.Namespace})
	for _, from := range generators.Objects {
		all, err := r.artifactsOf(from, at)
		if err != nil {
			return job.Artifact{}, false, err
		}
		if planned, found := all[id.Name]; found {
			artifact, err = r.generate(from, planned.Steps, at)
			return artifact, true, err
		}
	}
	return job.Artifact{}, false, nil
}

// artifactsOf opens only the source in which a pathPattern is matched.
func (r *reconciler) artifactsOf(from Supplied, at hop) (map[string]generator.Artifact, error) {
	list := job.ListArtifacts{Generator: from.Object, File: from.Origin.File}
	if alias := (generator.Spec{PathPattern: from.Object.Text("spec", "pathPattern")}).PatternAlias(); alias != "" {
		var err error
		if list.MatchedIn, err = r.aliased(from, alias, at); err != nil {
			return nil, err
		}
		r.step.Fetches = !list.MatchedIn.Local
	}
	return resultOf[map[string]generator.Artifact](r, list)
}

func (r *reconciler) aliased(from Supplied, alias string, at hop) (job.Artifact, error) {
	id := from.Object.ID()
	for _, entry := range from.Object.Maps("spec", "sources") {
		if entry.Text("alias") == alias {
			reference := manifest.Reference{Kind: entry.Kind(), Name: entry.Text("name"), Namespace: entry.Text("namespace")}
			return r.artifact(reference.Source(id.Namespace), at.through(id))
		}
	}
	return job.Artifact{}, &manifest.FileError{File: from.Origin.File, Err: fmt.Errorf("%s has no source with the alias %q", id, alias)}
}

func (r *reconciler) generate(from Supplied, steps []generator.Copy, at hop) (job.Artifact, error) {
	recipe := job.Generate{Steps: steps, File: from.Origin.File}
	for _, step := range steps {
		artifact, err := r.aliased(from, step.Alias(), at)
		if err != nil {
			return job.Artifact{}, err
		}
		recipe.Sources = append(recipe.Sources, artifact)
	}
	return job.NewArtifact(recipe), nil
}
