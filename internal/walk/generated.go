package walk

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/generator"
)

// generated finds the ArtifactGenerator that makes an ExternalArtifact.
func (a asker) generated(ctx context.Context, id manifest.ID, depth int) (result artifact, found bool, err error) {
	for _, object := range a.all(manifest.GeneratorGroup, manifest.ArtifactGenerator, id.Namespace) {
		g := a.readGenerator(object)
		spec, file := g.spec, g.file
		if g.err != nil {
			return result, false, g.placed(g.err)
		}
		sources := map[string]artifact{}
		resolve := func(alias string) (err error) {
			at := slices.IndexFunc(spec.Sources, func(s generator.AliasedSource) bool { return s.Alias == alias })
			if at < 0 {
				return &manifest.FileError{File: file, Err: fmt.Errorf("%s has no source with the alias %q", object.ID(), alias)}
			}
			sources[alias], err = a.artifact(ctx, spec.Sources[at].Source(id.Namespace), depth+1)
			return err
		}
		var matchedIn *source.Tree
		if alias := spec.PatternAlias(); alias != "" {
			if err = resolve(alias); err == nil {
				matchedIn, err = sources[alias].open(ctx)
			}
		}
		if err != nil {
			return result, false, err
		}
		all, err := g.steps.Do(matchedIn, func() (map[string][]generator.Copy, error) { return spec.Steps(matchedIn) })
		if err != nil {
			return result, false, g.placed(err)
		}
		steps, found := all[id.Name]
		if !found {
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

// knownGenerator is an ArtifactGenerator as far as it is the same for all its artifacts, of which it may have thousands.
type knownGenerator struct {
	object manifest.Object // which also keeps its address from being used again
	file   string
	spec   generator.Spec
	err    error
	steps  cache.Memo[*source.Tree, map[string][]generator.Copy]
}

func (g *knownGenerator) placed(err error) error {
	return &manifest.FileError{File: g.file, Err: fmt.Errorf("%s: %w", g.object.ID(), err)}
}

// readGenerator goes by the object's address, since hashing it would cost as much as reading it.
func (c *Cluster) readGenerator(object manifest.Object) *knownGenerator {
	g, _ := c.walker.generators.Do(reflect.ValueOf(object).Pointer(), func() (*knownGenerator, error) {
		g := &knownGenerator{object: object, file: c.fileOf(object)}
		g.spec, g.err = manifest.Spec[generator.Spec](object)
		return g, nil
	})
	return g
}
