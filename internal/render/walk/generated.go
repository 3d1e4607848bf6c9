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
		all, err := a.artifactsOf(ctx, g, depth)
		if err != nil {
			return result, false, err
		}
		if planned, found := all[id.Name]; found {
			result, err = a.generate(ctx, g, planned.Steps, depth)
			return result, true, err
		}
	}
	return result, false, nil
}

// artifactsOf opens only the source in which a pathPattern is matched.
func (a asker) artifactsOf(ctx context.Context, g *knownGenerator, depth int) (map[string]generator.Artifact, error) {
	if g.err != nil {
		return nil, g.placed(g.err)
	}
	var matchedIn *source.Tree
	if alias := g.spec.PatternAlias(); alias != "" {
		from, err := a.aliased(ctx, g, alias, depth)
		if err != nil {
			return nil, err
		}
		if matchedIn, err = from.open(ctx); err != nil {
			return nil, err
		}
	}
	all, err := g.plans.Do(matchedIn, func() (map[string]generator.Artifact, error) { return g.spec.Plan(matchedIn) })
	if err != nil {
		return nil, g.placed(err)
	}
	return all, nil
}

func (a asker) aliased(ctx context.Context, g *knownGenerator, alias string, depth int) (artifact, error) {
	at := slices.IndexFunc(g.spec.Sources, func(s generator.AliasedSource) bool { return s.Alias == alias })
	if at < 0 {
		return artifact{}, &manifest.FileError{File: g.file, Err: fmt.Errorf("%s has no source with the alias %q", g.object.ID(), alias)}
	}
	return a.artifact(ctx, g.spec.Sources[at].Source(g.object.ID().Namespace), depth+1)
}

func (a asker) generate(ctx context.Context, g *knownGenerator, steps []generator.Copy, depth int) (artifact, error) {
	sources := map[string]artifact{}
	var parts []artifact
	for _, step := range steps {
		part, err := a.aliased(ctx, g, step.Alias(), depth)
		if err != nil {
			return artifact{}, err
		}
		sources[step.Alias()] = part
		parts = append(parts, part)
	}
	return a.newArtifact(steps, parts, func(ctx context.Context) (*source.Tree, error) {
		for _, part := range parts { // whose faults are their own
			if _, err := part.open(ctx); err != nil {
				return nil, err
			}
		}
		tree, err := generator.Generate(steps, func(alias string) (*source.Tree, error) { return sources[alias].open(ctx) })
		if err != nil {
			return nil, &manifest.FileError{File: g.file, Err: err}
		}
		return tree, nil
	}), nil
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
	plans  cache.Memo[*source.Tree, map[string]generator.Artifact]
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
