package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

const maxSourceDepth = 8 // of includes and generators

// hop is where a unit is on its way from source to source. The zero value is the unit itself.
type hop struct {
	depth int
	via   manifest.ID
}

func (h hop) through(id manifest.ID) hop { return hop{depth: h.depth + 1, via: id} }

// revision is the side whose files a source has.
func (r *reconciler) revision(id manifest.ID, at hop) *source.Side {
	return cmp.Or(r.get(Input{Kind: Revision, ID: id, Via: at.via}).Side, r.Side)
}

// artifact resolves a source. Only this repository, or a mapped one, is ever read from this machine.
func (r *reconciler) artifact(id manifest.ID, at hop) (job.Artifact, error) {
	if at.depth > maxSourceDepth {
		return job.Artifact{}, fmt.Errorf("%w: %s includes itself, or sources are nested more than %d deep", manifest.ErrLimit, id, maxSourceDepth)
	}
	if id.Name == "" {
		return job.Artifact{}, fmt.Errorf("a reference to a %s has no name", id.Kind)
	}
	mapping := r.Side.Mapping(id)
	mayBeGenerated := mapping == nil || mapping.Tree == r.Side.Tree
	if id.Kind == manifest.ExternalArtifact && mayBeGenerated {
		if generated, found, err := r.generated(id, at); found || err != nil {
			return generated, err
		}
	}
	object := r.object(id)
	spec, err := r.Specs.sourceSpec(object)
	if err != nil {
		return job.Artifact{}, fmt.Errorf("%s: %w", id, err)
	}
	r.noteOldVersion(object)
	switch {
	case mapping != nil:
		r.recordMapped(mapping, id, object, "")
		return r.filtered(id, spec, at, job.Directory{Name: mapping.Name, Tree: r.revision(id, at).Mapping(id).Tree})
	case id != r.Self && r.IsTenant(id, object):
		r.unit.ReadsTenant = true
		return r.filtered(id, spec, at, job.Directory{Name: "tenant", Tree: r.revision(id, at).Own()})
	case id == r.Self || r.isThisRepository(id, spec):
		return r.filtered(id, spec, at, r.ownFiles(id, r.revision(id, at).Tree))
	case object == nil:
		return job.Artifact{}, r.undeclared(id)
	}
	return r.remote(id, object, spec, at)
}

// remote resolves a source that has to be fetched. A new kind of source gets a case here.
func (r *reconciler) remote(id manifest.ID, object manifest.Object, spec manifest.SourceSpec, at hop) (job.Artifact, error) {
	fetch := func() job.Fetch {
		login := r.login(id, spec)
		return job.Fetch{Kind: id.Kind, Spec: spec, Login: login, Withheld: r.withheld(spec.URL, object.Get("spec", "ref"))}
	}
	switch id.Kind {
	case manifest.GitRepository:
		isFull := spec.Ref.Name == "" || spec.Ref.Name == "HEAD" || strings.HasPrefix(spec.Ref.Name, "refs/")
		if !isFull && spec.Ref.Commit == "" {
			err := fmt.Errorf("%s: ref.name is %s, but Flux needs a full reference, such as refs/tags/%[2]s", id, spec.Ref.Name)
			return job.Artifact{}, r.inFileOf(id, err)
		}
		return r.filtered(id, spec, at, fetch())
	case manifest.OCIRepository:
		return job.NewArtifact(fetch()), nil
	case manifest.Bucket:
		return r.bucket(id, object, spec, at)
	case manifest.HelmChart:
		return r.chartArtifact(id, object, at)
	}
	return job.Artifact{}, model.Skip{Cause: model.SourceUnfetchable, Object: id}
}

// bucket is skipped, and does not fail, where only the cluster has the means to read it.
func (r *reconciler) bucket(id manifest.ID, object manifest.Object, spec manifest.SourceSpec, at hop) (job.Artifact, error) {
	unfetchable := model.Skip{Cause: model.SourceUnfetchable, Object: id}
	where, err := manifest.Spec[source.BucketSpec](object)
	if err != nil {
		return job.Artifact{}, fmt.Errorf("%s: %w", id, err)
	}
	speaksS3 := slices.Contains([]string{"", "generic", "aws"}, where.Provider)
	if !speaksS3 || r.unit.StandIns.In(where.URL()+where.Prefix) {
		return job.Artifact{}, unfetchable
	}
	return r.filtered(id, spec, at, job.Fetch{Kind: id.Kind, Bucket: where, Login: r.login(id, spec), Unfetchable: unfetchable})
}

// withheld keeps a request that was made from a stand-in off the network. It is zero for any other.
func (r *reconciler) withheld(address string, request ...any) model.Skip {
	if r.unit.StandIns.In(append(request, address)) {
		return model.Skip{Cause: model.AddressUnknown, Name: secret.WithoutLogin(address)}
	}
	return model.Skip{}
}

func (r *reconciler) undeclared(id manifest.ID) error {
	if r.mayExist(id) {
		return model.Skip{Cause: model.SourceUnrendered, Object: id}
	}
	return model.Skip{Cause: model.SourceUndeclared, Object: id}
}

// filtered adds a source's includes and its ignore rules to its content.
func (r *reconciler) filtered(id manifest.ID, spec manifest.SourceSpec, at hop, content job.Recipe) (job.Artifact, error) {
	filter := job.Filter{Kind: id.Kind, Spec: spec, Content: job.NewArtifact(content)}
	for _, include := range spec.Include {
		reference := manifest.Reference{Kind: manifest.GitRepository, Name: include.Repository.Name}
		included, err := r.artifact(reference.Source(id.Namespace), at.through(id))
		if err != nil {
			return job.Artifact{}, err
		}
		filter.Included = append(filter.Included, included)
	}
	return job.NewArtifact(filter), nil
}

// login reads only Secrets in Git. An assumed one is never used, since a manifest could send it to any host.
func (r *reconciler) login(id manifest.ID, spec manifest.SourceSpec) source.Login {
	in := func(kind, name string) manifest.Object {
		return r.inGit(manifest.ID{Kind: kind, Namespace: id.Namespace, Name: name})
	}
	var secrets []manifest.Object
	for _, pull := range in(manifest.ServiceAccount, spec.ServiceAccountName).Maps("imagePullSecrets") {
		secrets = append(secrets, in(manifest.Secret, pull.Text("name")))
	}
	secrets = append(secrets, in(manifest.Secret, spec.SecretRef.Name), in(manifest.Secret, spec.CertSecretRef.Name))
	return source.LoginFrom(r.unit.StandIns, secrets...)
}
