package walk

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/generator"
)

// generated finds the ArtifactGenerator that makes an ExternalArtifact.
func (a asker) generated(ctx context.Context, id manifest.ID, depth int) (result artifact, found bool, err error) {
	for _, object := range a.all(manifest.GeneratorGroup, manifest.ArtifactGenerator, id.Namespace) {
		spec, err := manifest.Spec[generator.Spec](object)
		if err != nil {
			return result, false, &manifest.FileError{File: a.fileOf(object), Err: fmt.Errorf("%s: %w", object.ID(), err)}
		}
		file := a.fileOf(object)
		sources := map[string]artifact{}
		resolve := func(alias string) (err error) {
			at := slices.IndexFunc(spec.Sources, func(s generator.AliasedSource) bool { return s.Alias == alias })
			if at < 0 {
				return &manifest.FileError{File: file, Err: fmt.Errorf("%s has no source with the alias %q", object.ID(), alias)}
			}
			sources[alias], err = a.artifact(ctx, spec.Sources[at].Source(id.Namespace), depth+1)
			return err
		}
		steps, found, err := spec.Steps(id.Name, func(alias string) (*source.Tree, error) {
			if err := resolve(alias); err != nil {
				return nil, err
			}
			return sources[alias].open(ctx)
		})
		switch {
		case errors.Is(err, generator.ErrPattern):
			return result, false, &manifest.FileError{File: file, Err: err}
		case err != nil:
			return result, false, err
		case !found:
			continue
		}
		var parts []artifact
		for _, step := range steps {
			if err := resolve(step.Alias()); err != nil {
				return result, true, err
			}
			parts = append(parts, sources[step.Alias()])
		}
		return a.newArtifact(steps, parts, func(ctx context.Context) (*source.Tree, error) {
			for _, part := range parts { // whose faults are their own
				if _, err := part.open(ctx); err != nil {
					return nil, err
				}
			}
			tree, err := generator.Generate(steps, func(alias string) (*source.Tree, error) { return sources[alias].open(ctx) })
			if err != nil {
				return nil, &manifest.FileError{File: file, Err: err}
			}
			return tree, nil
		}), true, nil
	}
	return result, false, nil
}

// fileOf is the file of an object that a unit supplies, or "".
func (c *Cluster) fileOf(object manifest.Object) string {
	if from := c.supplied[object.ID()].from; from != nil {
		if made := from.Object(object.ID()); made != nil {
			return made.Origin.File
		}
	}
	return ""
}
