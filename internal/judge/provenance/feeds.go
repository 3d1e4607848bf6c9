package provenance

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// MayFeed reports whether a file can bear on a release: as part of its chart, its manifest or something that it refers to.
func MayFeed(cluster *model.Snapshot, file string, release *model.Unit) bool {
	shapes := func(u *model.Unit, id manifest.ID) bool {
		if u == nil || !slices.Contains(u.Files, file) {
			return false
		}
		// A file that is the origin of other objects alone cannot change this one.
		isOrigin := func(object model.Object) bool { return object.Origin.File == file }
		own := u.Object(id)
		isShared := paths.IsKustomizationFile(file) || !slices.ContainsFunc(u.Objects, isOrigin)
		return own == nil || isOrigin(*own) || isShared
	}
	return slices.ContainsFunc(release.Lineage(), func(u *model.Unit) bool {
		isOwn := u == release && slices.Contains(u.Files, file)
		return isOwn || shapes(u.Parent, u.ID) || slices.ContainsFunc(u.References, func(reference model.Reference) bool {
			return shapes(cluster.SupplierOf(reference.ID), reference.ID)
		})
	})
}
