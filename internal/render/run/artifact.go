package run

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/bucket"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/git"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/helm"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/generator"
)

// This file follows the recipes for artifacts and charts. Each is made once in a run.

// opened keeps its artifact, whose key may hold addresses.
type opened struct {
	artifact job.Artifact
	tree     *source.Tree
}

func (r *Runner) open(ctx context.Context, artifact job.Artifact) (*source.Tree, error) {
	found, err := r.trees.Do(artifact.Key(), func() (opened, error) {
		tree, err := r.follow(ctx, artifact.Recipe)
		return opened{artifact, tree}, err
	})
	return found.tree, err
}

func (r *Runner) follow(ctx context.Context, recipe job.Recipe) (*source.Tree, error) {
	switch recipe := recipe.(type) {
	case job.Directory:
		if recipe.Below == "" {
			return recipe.Tree, nil
		}
		return recipe.Tree.Sub(recipe.Below), nil
	case job.Text:
		return source.NewTree(map[string]*source.File{recipe.Name: source.NewFile(recipe.Content)}), nil
	case job.Fetch:
		return r.fetch(ctx, recipe)
	case job.Filter:
		return r.filter(ctx, recipe)
	case job.Generate:
		return r.generate(ctx, recipe)
	case job.Package:
		chart, err := r.chart(ctx, recipe.Chart)
		if err != nil {
			return nil, err
		}
		return chart.Tree(), nil
	}
	panic(fmt.Sprintf("no runner follows a %T", recipe))
}

// fetch has a case for each kind of remote source.
func (r *Runner) fetch(ctx context.Context, f job.Fetch) (*source.Tree, error) {
	if f.Withheld.Cause != 0 {
		return nil, f.Withheld
	}
	switch f.Kind {
	case manifest.GitRepository:
		return git.Fetch(ctx, r.Fetcher, f.Spec, f.Login)
	case manifest.OCIRepository:
		return r.registries.Artifact(ctx, f.Spec, f.Login)
	case manifest.HelmRepository:
		return r.charts.Chart(ctx, f.Spec, f.Login, f.Chart, f.Version)
	case manifest.Bucket:
		tree, err := bucket.Fetch(ctx, r.Fetcher, f.Bucket, f.Login)
		if err != nil && f.Login.Username == "" { // any keys of the user's may be for something else
			return nil, f.Unfetchable
		}
		return tree, err
	}
	panic("no runner fetches a " + f.Kind)
}

func (r *Runner) filter(ctx context.Context, f job.Filter) (*source.Tree, error) {
	tree, err := r.open(ctx, f.Content)
	if err != nil {
		return nil, err
	}
	var includes []source.Include
	for i, include := range f.Spec.Include {
		inner, err := r.open(ctx, f.Included[i])
		if err != nil {
			return nil, err
		}
		includes = append(includes, source.Include{Tree: inner, From: include.FromPath, To: cmp.Or(include.ToPath, include.Repository.Name)})
	}
	return tree.Artifact(f.Kind, f.Spec, includes)
}

func (r *Runner) generate(ctx context.Context, g job.Generate) (*source.Tree, error) {
	sources := map[string]*source.Tree{}
	for i, step := range g.Steps {
		tree, err := r.open(ctx, g.Sources[i])
		if err != nil { // the fault is that source's own
			return nil, err
		}
		sources[step.Alias()] = tree
	}
	tree, err := generator.Generate(g.Steps, func(alias string) (*source.Tree, error) { return sources[alias], nil })
	if err != nil {
		return nil, &manifest.FileError{File: g.File, Err: err}
	}
	return tree, nil
}

func (r *Runner) listArtifacts(ctx context.Context, l job.ListArtifacts) (map[string]generator.Artifact, error) {
	placed := func(err error) error {
		return &manifest.FileError{File: l.File, Err: fmt.Errorf("%s: %w", l.Generator.ID(), err)}
	}
	spec, err := manifest.Spec[generator.Spec](l.Generator)
	if err != nil {
		return nil, placed(err)
	}
	var matchedIn *source.Tree
	if l.MatchedIn.Recipe != nil {
		if matchedIn, err = r.open(ctx, l.MatchedIn); err != nil {
			return nil, err
		}
	}
	all, err := spec.Plan(matchedIn)
	if err != nil {
		return nil, placed(err)
	}
	return all, nil
}

// chart may return one beside its error, as far as it could be read.
func (r *Runner) chart(ctx context.Context, spec job.Chart) (*helm.Chart, error) {
	return r.loaded.Do(spec.Key(), func() (*helm.Chart, error) {
		tree, err := r.open(ctx, spec.Source)
		if err != nil {
			return nil, err
		}
		return helm.Load(spec, tree, func(dependency helm.Dependency) (*source.Tree, error) {
			address := strings.TrimRight(dependency.Repository, "/")
			repository := spec.Repositories[address]
			repository.Spec.URL = address
			return r.charts.Chart(ctx, repository.Spec, repository.Login, dependency.Name, dependency.Version)
		})
	})
}
