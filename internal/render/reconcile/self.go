package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file says which sources are this repository, or a directory that the user supplies.

// isThisRepository holds for a second source with this repository's URL that follows the branch being edited.
func (r *reconciler) isThisRepository(id manifest.ID, spec manifest.SourceSpec) bool {
	if spec.URL == "" {
		return false
	}
	own, _ := r.Specs.sourceSpec(r.object(r.Self)) // a broken one fails the root
	address := source.CanonicalURL(spec.URL)
	urls := append([]string{own.URL}, r.Side.Remotes...)
	if address == "" || !slices.ContainsFunc(urls, func(other string) bool { return source.CanonicalURL(other) == address }) {
		return false
	}
	switch {
	case own.URL != "" && id.Kind == r.Self.Kind:
		return refName(id.Kind, spec.Ref) == refName(id.Kind, own.Ref)
	case id.Kind != manifest.GitRepository:
		return false
	case r.Side.DefaultBranch == "":
		return slices.Contains([]string{"refs/heads/main", "refs/heads/master"}, refName(id.Kind, spec.Ref))
	}
	return refName(id.Kind, spec.Ref) == "refs/heads/"+r.Side.DefaultBranch
}

// IsTenant holds for a source of a fleet that is the user's own repository. Its object may be nil.
func (s *Setting) IsTenant(id manifest.ID, object manifest.Object) bool {
	tenant := s.Side.Tenant
	switch {
	case tenant == nil:
		return false
	case len(tenant.As) > 0:
		return id.Kind != manifest.HelmRepository && (slices.Contains(tenant.As, id.Name) || slices.Contains(tenant.As, id.Path()))
	}
	revision := s.RevisionOf(object)
	isOwnURL := func(address string) bool { return source.CanonicalURL(address) == revision.URL }
	return id.Kind == manifest.GitRepository && revision.URL != "" && slices.ContainsFunc(tenant.URLs, isOwnURL) && slices.Contains(tenant.Refs, revision.Ref)
}

// RevisionOf is what a source points at. It is zero for a broken one.
func (s *Setting) RevisionOf(object manifest.Object) model.Revision {
	spec, _ := s.Specs.sourceSpec(object)
	if spec.URL == "" {
		return model.Revision{}
	}
	return model.Revision{URL: source.CanonicalURL(spec.URL), Ref: refName(object.Kind(), spec.Ref)}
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

// ownFiles is this repository, or the directory of it from which the root's artifact is pushed.
// Git always gives the whole repository, and the root's own path is from the top.
func (r *reconciler) ownFiles(id manifest.ID, tree *source.Tree) job.Directory {
	if r.isRoot() || !manifest.MayBePushed(id.Kind) {
		return job.Directory{Tree: tree}
	}
	return job.Directory{Tree: tree, Below: r.PushedFrom}
}

// recordMapped notes what a mapped directory stands for, so that a change of that does not pass for none.
// A chart repository stands for one version of a chart.
func (r *reconciler) recordMapped(mapping *source.Mapping, id manifest.ID, object manifest.Object, chart string) {
	spec, _ := r.Specs.sourceSpec(object) // the caller reports a broken one
	where, _ := manifest.Spec[source.BucketSpec](object)
	address := cmp.Or(source.CanonicalURL(spec.URL), spec.URL)
	switch {
	case id == r.Self: // the cluster itself answers for that
		return
	case chart != "":
		address = strings.TrimSpace(address + " " + chart)
	case object == nil || id.Kind == manifest.HelmRepository:
		return
	case id.Kind == manifest.Bucket:
		address = where.URL() + "/" + where.Prefix
	case id.Kind == manifest.HelmChart:
		from, _ := object.SourceRef()
		address = fmt.Sprintf("%s %s of %s", object.Text("spec", "chart"), manifest.Scalar(object.Get("spec", "version")), from)
	default:
		address += " at " + refName(id.Kind, spec.Ref)
	}
	r.unit.Mapped = append(r.unit.Mapped, model.Mapped{Source: mapping.Name, Dir: mapping.Dir, Address: address})
}

// Follows is what the source that stands for this repository points at. It is zero if nothing declares that source.
func Follows(setting *Setting, view View) model.Revision {
	return setting.RevisionOf(newReconciler(setting, view).object(setting.Self))
}

// IsAnotherRepository holds for a source that is known not to be this repository.
func IsAnotherRepository(id manifest.ID, setting *Setting, view View) bool {
	if setting.Side.Tenant != nil {
		return !setting.IsTenant(id, newReconciler(setting, view).object(id))
	}
	mayBeFilledFromHere := id.Kind == manifest.Bucket || id.Kind == manifest.ExternalArtifact
	if id == setting.Self || mayBeFilledFromHere || setting.Side.Mapping(id) != nil {
		return false
	}
	r := newReconciler(setting, view)
	spec, _ := r.Specs.sourceSpec(r.object(id)) // a broken one may be any
	return spec.URL != "" && !r.isThisRepository(id, spec)
}
