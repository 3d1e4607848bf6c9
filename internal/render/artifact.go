package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/generator"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/git"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

const maxSourceDepth = 8 // of includes and generators

// artifact is a source whose references are resolved, but which may not be fetched yet.
type artifact struct {
	// identity decides the content of a remote source, within one run.
	identity any
	// local is true if some of it comes from this machine, so that only its files tell whether it changed.
	local bool
	open  func(context.Context) (*source.Tree, error)
}

type artifactKey struct {
	side     *Side
	identity cache.Key
}

func (a asker) newArtifact(identity any, local bool, open func(context.Context) (*source.Tree, error)) artifact {
	key := artifactKey{a.Side, cache.KeyOf("artifact", identity)}
	return artifact{identity: key.identity, local: local, open: func(ctx context.Context) (*source.Tree, error) {
		return a.renderer.artifacts.Do(key, func() (*source.Tree, error) { return open(ctx) })
	}}
}

// mapping returns the mapping for a source, and whether only mapped sources may be used.
func (c *Cluster) mapping(id manifest.ID) (found *Mapping, exclusive bool) {
	for i, mapping := range c.Side.Mappings {
		if mapping.Name == id.Path() || mapping.Name == id.Name && found == nil {
			found = &c.Side.Mappings[i]
		}
		exclusive = exclusive || mapping.Exclusive
	}
	return found, exclusive
}

// artifact resolves a source. Only this repository, or a mapped one, is ever read from this machine.
func (a asker) artifact(ctx context.Context, id manifest.ID, depth int) (artifact, error) {
	if depth > maxSourceDepth {
		return artifact{}, fmt.Errorf("%w: %s includes itself, or sources are nested more than %d deep", manifest.ErrLimit, id, maxSourceDepth)
	}
	mapping, _ := a.mapping(id)
	if id.Kind == manifest.ExternalArtifact && (mapping == nil || mapping.Tree == a.Side.Tree) {
		if generated, found, err := a.generated(ctx, id, depth); found || err != nil {
			return generated, err
		}
	}
	object := a.object(id)
	spec, err := manifest.Spec[manifest.SourceSpec](object)
	if err != nil {
		return artifact{}, fmt.Errorf("%s: %w", id, err)
	}
	if version := object.APIVersion(); strings.Contains(version, "beta") {
		a.unit.note("%s is an old API version; it is read as the current one", version)
	}
	switch {
	case mapping != nil:
		return a.filtered(ctx, id, spec, depth, onThisMachine(mapping.Name, mapping.Tree))
	case id == a.self || object != nil && a.isThisRepository(id, spec):
		return a.filtered(ctx, id, spec, depth, onThisMachine("", a.Side.Tree))
	case object == nil:
		return artifact{}, a.undeclared(id)
	case id.Kind == manifest.GitRepository:
		login := a.login(id, spec)
		return a.filtered(ctx, id, spec, depth, a.newArtifact([]any{"git", spec, login}, false, func(ctx context.Context) (*source.Tree, error) {
			return git.Fetch(ctx, a.renderer.fetcher, spec, login)
		}))
	case id.Kind == manifest.OCIRepository:
		login := a.login(id, spec)
		return a.newArtifact([]any{"oci", spec, login}, false, func(ctx context.Context) (*source.Tree, error) {
			return a.renderer.registries.Artifact(ctx, spec, login)
		}), nil
	case id.Kind == manifest.HelmChart:
		return a.chartArtifact(ctx, object, depth)
	}
	return artifact{}, source.Skip("%s cannot be fetched from here; give it a directory with --map-source %s=DIR", id, id.Name)
}

func (a asker) undeclared(id manifest.ID) error {
	if a.unit.questions[len(a.unit.questions)-1].blocked {
		return source.Skip("its source %s comes from a Kustomization that did not render", id)
	}
	return source.Skip("its source %s is not declared in this cluster; --map-source %s=DIR or --assume supplies it", id, id.Name)
}

func onThisMachine(name string, tree *source.Tree) artifact {
	return artifact{identity: name, local: true, open: func(context.Context) (*source.Tree, error) { return tree, nil }}
}

// filtered adds a source's includes and applies its ignore rules.
func (a asker) filtered(ctx context.Context, id manifest.ID, spec manifest.SourceSpec, depth int, raw artifact) (artifact, error) {
	identity, local := []any{id.Kind, raw.identity, spec.Ignore, spec.SparseCheckout, spec.RecurseSubmodules, spec.Include}, raw.local
	var included []artifact
	for _, include := range spec.Include {
		inner, err := a.artifact(ctx, manifest.Reference{Kind: manifest.GitRepository, Name: include.Repository.Name}.Source(id.Namespace), depth+1)
		if err != nil {
			return artifact{}, err
		}
		included, identity, local = append(included, inner), append(identity, inner.identity), local || inner.local
	}
	return a.newArtifact(identity, local, func(ctx context.Context) (*source.Tree, error) {
		tree, err := raw.open(ctx)
		if err != nil {
			return nil, err
		}
		var includes []source.Include
		for i, include := range spec.Include {
			inner, err := included[i].open(ctx)
			if err != nil {
				return nil, err
			}
			includes = append(includes, source.Include{Tree: inner, From: include.FromPath, To: cmp.Or(include.ToPath, include.Repository.Name)})
		}
		return tree.Artifact(id.Kind, spec, includes)
	}), nil
}

// isThisRepository holds for a second source with this repository's URL that follows the branch being edited.
func (a asker) isThisRepository(id manifest.ID, spec manifest.SourceSpec) bool {
	own, _ := manifest.Spec[manifest.SourceSpec](a.object(a.self)) // a broken one fails the root
	address := source.CanonicalURL(spec.URL)
	urls := append([]string{own.URL}, a.Side.Upstream.URLs...)
	if address == "" || !slices.ContainsFunc(urls, func(other string) bool { return source.CanonicalURL(other) == address }) {
		return false
	}
	switch {
	case own.URL != "" && id.Kind == a.self.Kind:
		return refName(id.Kind, spec.Ref) == refName(id.Kind, own.Ref)
	case id.Kind != manifest.GitRepository:
		return false
	case a.Side.Upstream.DefaultBranch == "":
		return slices.Contains([]string{"refs/heads/main", "refs/heads/master"}, refName(id.Kind, spec.Ref))
	}
	return refName(id.Kind, spec.Ref) == "refs/heads/"+a.Side.Upstream.DefaultBranch
}

// refName gives one spelling to the ref that wins.
func refName(kind string, ref manifest.SourceRevision) string {
	switch {
	case kind != manifest.GitRepository:
		return cmp.Or(ref.Digest, ref.SemVer, ref.Tag, "latest")
	case ref.Commit == "" && ref.Name == "" && ref.Tag != "":
		return "refs/tags/" + ref.Tag
	}
	return cmp.Or(ref.Commit, ref.Name, ref.SemVer, "refs/heads/"+cmp.Or(ref.Branch, "master"))
}

// login reads only Secrets in Git. An assumed one is never used, since a manifest could send it to any host.
func (a asker) login(id manifest.ID, spec manifest.SourceSpec) fetch.Login {
	in := func(kind, name string) manifest.Object {
		return a.inGit(manifest.ID{Kind: kind, Namespace: id.Namespace, Name: name})
	}
	var secrets []manifest.Object
	for _, pull := range in("ServiceAccount", spec.ServiceAccountName).Maps("imagePullSecrets") {
		secrets = append(secrets, in(manifest.Secret, pull.Text("name")))
	}
	return fetch.LoginFrom(append(secrets, in(manifest.Secret, spec.SecretRef.Name), in(manifest.Secret, spec.CertSecretRef.Name))...)
}

// generated finds the ArtifactGenerator that makes an ExternalArtifact.
func (a asker) generated(ctx context.Context, id manifest.ID, depth int) (result artifact, found bool, err error) {
	for _, object := range a.all(manifest.GeneratorGroup, manifest.ArtifactGenerator, id.Namespace) {
		spec, err := manifest.Spec[generator.Spec](object)
		if err != nil {
			return result, false, fmt.Errorf("%s: %w", object.ID(), err)
		}
		sources := map[string]artifact{}
		resolve := func(alias string) (err error) {
			at := slices.IndexFunc(spec.Sources, func(s generator.AliasedSource) bool { return s.Alias == alias })
			if at < 0 {
				return fmt.Errorf("%s has no source with the alias %q", object.ID(), alias)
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
		if err != nil {
			return result, false, err
		} else if !found {
			continue
		}
		identity, local := []any{steps}, false
		for _, step := range steps {
			if err := resolve(step.Alias()); err != nil {
				return result, true, err
			}
			identity, local = append(identity, sources[step.Alias()].identity), local || sources[step.Alias()].local
		}
		return a.newArtifact(identity, local, func(ctx context.Context) (*source.Tree, error) {
			return generator.Generate(steps, func(alias string) (*source.Tree, error) { return sources[alias].open(ctx) })
		}), true, nil
	}
	return result, false, nil
}

// Declares reports whether a source exists: in the repository, as a generated artifact, or by the user's word.
func (c *Cluster) Declares(ctx context.Context, id manifest.ID) bool {
	a := asker{c, &Unit{}}
	if mapping, _ := c.mapping(id); mapping != nil || id == c.self || a.object(id) != nil {
		return true
	}
	_, found, err := a.generated(ctx, id, 0)
	return id.Kind == manifest.ExternalArtifact && (found || err != nil)
}
