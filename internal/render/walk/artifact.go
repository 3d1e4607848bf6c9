package walk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/git"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

const maxSourceDepth = 8 // of includes and generators

// artifact is a source whose references are resolved, but which may not be fetched yet.
type artifact struct {
	// identity decides the content of a remote source, within one run.
	identity any
	// local is true if some of it comes from this machine, so that only its files tell whether it changed.
	local bool
	// logins decide whether it can be fetched, but not what it holds.
	logins []fetch.Login
	open   func(context.Context) (*source.Tree, error)
}

type artifactKey struct {
	side     *Side
	identity cache.Key
	logins   cache.Key
}

// newArtifact opens each distinct artifact once. It is made from these parts, and has their logins.
func (a asker) newArtifact(identity any, parts []artifact, open func(context.Context) (*source.Tree, error)) artifact {
	var made artifact
	identities := []any{identity}
	for _, part := range parts {
		identities = append(identities, part.identity)
		made.local = made.local || part.local
		made.logins = append(made.logins, part.logins...)
	}
	key := artifactKey{a.side, cache.KeyOf("artifact", identities), cache.KeyOf("logins", made.logins)}
	made.identity = key.identity
	made.open = func(ctx context.Context) (*source.Tree, error) {
		return a.walker.artifacts.Do(key, func() (*source.Tree, error) { return open(ctx) })
	}
	return made
}

// artifact resolves a source. Only this repository, or a mapped one, is ever read from this machine.
func (a asker) artifact(ctx context.Context, id manifest.ID, depth int) (artifact, error) {
	if depth > maxSourceDepth {
		return artifact{}, fmt.Errorf("%w: %s includes itself, or sources are nested more than %d deep", manifest.ErrLimit, id, maxSourceDepth)
	}
	if id.Name == "" {
		return artifact{}, fmt.Errorf("a reference to a %s has no name", id.Kind)
	}
	mapping := a.side.mapping(id)
	mayBeGenerated := mapping == nil || mapping.Tree == a.side.Tree
	if id.Kind == manifest.ExternalArtifact && mayBeGenerated {
		if generated, found, err := a.generated(ctx, id, depth); found || err != nil {
			return generated, err
		}
	}
	object := a.object(id)
	spec, err := manifest.Spec[manifest.SourceSpec](object)
	if err != nil {
		return artifact{}, fmt.Errorf("%s: %w", id, err)
	}
	noteOldVersion(a.unit, object)
	switch {
	case mapping != nil:
		a.recordMapped(mapping, id, object, "")
		return a.filtered(ctx, id, spec, depth, onThisMachine(mapping.Name, mapping.Tree))
	case id == a.self || a.isThisRepository(id, spec):
		return a.filtered(ctx, id, spec, depth, a.ownFiles(id))
	case object == nil:
		return artifact{}, a.undeclared(id)
	}
	return a.remote(ctx, id, object, spec, depth)
}

// remote resolves a source that has to be fetched. A new kind of source gets a case here.
func (a asker) remote(ctx context.Context, id manifest.ID, object manifest.Object, spec manifest.SourceSpec, depth int) (artifact, error) {
	fetched := func(get func(context.Context, fetch.Login) (*source.Tree, error)) artifact {
		login := a.login(id, spec)
		unknown := a.checkAddress(spec.URL, object.Get("spec", "ref"))
		return a.newArtifact([]any{id.Kind, spec.Content()}, []artifact{{logins: []fetch.Login{login}}}, func(ctx context.Context) (*source.Tree, error) {
			if unknown != nil {
				return nil, unknown
			}
			return get(ctx, login)
		})
	}
	switch id.Kind {
	case manifest.GitRepository:
		isFull := spec.Ref.Name == "" || spec.Ref.Name == "HEAD" || strings.HasPrefix(spec.Ref.Name, "refs/")
		if !isFull && spec.Ref.Commit == "" {
			err := fmt.Errorf("%s: ref.name is %s, but Flux needs a full reference, such as refs/tags/%[2]s", id, spec.Ref.Name)
			return artifact{}, &manifest.FileError{File: a.fileOf(object), Err: err}
		}
		return a.filtered(ctx, id, spec, depth, fetched(func(ctx context.Context, login fetch.Login) (*source.Tree, error) {
			return git.Fetch(ctx, a.walker.fetcher, spec, login)
		}))
	case manifest.OCIRepository:
		return fetched(func(ctx context.Context, login fetch.Login) (*source.Tree, error) {
			return a.walker.registries.Artifact(ctx, spec, login)
		}), nil
	case manifest.Bucket:
		return a.bucket(ctx, object, spec, depth)
	case manifest.HelmChart:
		return a.chartArtifact(ctx, object, depth)
	}
	return artifact{}, model.Skip{Cause: model.SourceUnfetchable, Object: id}
}

// checkAddress keeps a request that was made from a stand-in off the network.
func (a asker) checkAddress(address string, request ...any) error {
	if a.unit.StandIns.In(append(request, address)) {
		return model.Skip{Cause: model.AddressUnknown, Name: secret.WithoutLogin(address)}
	}
	return nil
}

func (a asker) undeclared(id manifest.ID) error {
	if a.lookUp(a.unit, id).blocked {
		return model.Skip{Cause: model.SourceUnrendered, Object: id}
	}
	return model.Skip{Cause: model.SourceUndeclared, Object: id}
}

func onThisMachine(name string, tree *source.Tree) artifact {
	return artifact{identity: name, local: true, open: func(context.Context) (*source.Tree, error) { return tree, nil }}
}

// filtered adds a source's includes and applies its ignore rules.
func (a asker) filtered(ctx context.Context, id manifest.ID, spec manifest.SourceSpec, depth int, raw artifact) (artifact, error) {
	identity := []any{id.Kind, spec.Ignore, spec.SparseCheckout, spec.RecurseSubmodules, spec.Include}
	var included []artifact
	for _, include := range spec.Include {
		inner, err := a.artifact(ctx, manifest.Reference{Kind: manifest.GitRepository, Name: include.Repository.Name}.Source(id.Namespace), depth+1)
		if err != nil {
			return artifact{}, err
		}
		included = append(included, inner)
	}
	return a.newArtifact(identity, append([]artifact{raw}, included...), func(ctx context.Context) (*source.Tree, error) {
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
	if spec.URL == "" {
		return false
	}
	own, _ := manifest.Spec[manifest.SourceSpec](a.object(a.self)) // a broken one fails the root
	address := source.CanonicalURL(spec.URL)
	urls := append([]string{own.URL}, a.side.Upstream.URLs...)
	if address == "" || !slices.ContainsFunc(urls, func(other string) bool { return source.CanonicalURL(other) == address }) {
		return false
	}
	switch {
	case own.URL != "" && id.Kind == a.self.Kind:
		return refName(id.Kind, spec.Ref) == refName(id.Kind, own.Ref)
	case id.Kind != manifest.GitRepository:
		return false
	case a.side.Upstream.DefaultBranch == "":
		return slices.Contains([]string{"refs/heads/main", "refs/heads/master"}, refName(id.Kind, spec.Ref))
	}
	return refName(id.Kind, spec.Ref) == "refs/heads/"+a.side.Upstream.DefaultBranch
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
	for _, pull := range in(manifest.ServiceAccount, spec.ServiceAccountName).Maps("imagePullSecrets") {
		secrets = append(secrets, in(manifest.Secret, pull.Text("name")))
	}
	secrets = append(secrets, in(manifest.Secret, spec.SecretRef.Name), in(manifest.Secret, spec.CertSecretRef.Name))
	return fetch.LoginFrom(a.unit.StandIns, secrets...)
}

// ownFiles is this repository, or the directory of it from which the root's artifact is pushed.
// Git always gives the whole repository, and the root's own path is from the top.
func (a asker) ownFiles(id manifest.ID) artifact {
	whole := onThisMachine("", a.side.Tree)
	if a.pushedFrom == "" || !manifest.MayBePushed(id.Kind) || a.unit.Parent == nil {
		return whole
	}
	return a.newArtifact(a.pushedFrom, []artifact{whole}, func(context.Context) (*source.Tree, error) { return a.side.Tree.Sub(a.pushedFrom), nil })
}
