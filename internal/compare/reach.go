package compare

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// reach is how a change can get to the releases of a Kustomization whose own key is equal.
type reach struct {
	wanted bool
	// everywhere means that no release can be ruled out.
	everywhere bool
	// names are those of the sources, ConfigMaps and Secrets that changed.
	names []string
	// selected is the name of the one release that the user asked for, which has to be found.
	selected manifest.ID
}

func (d *driver) reachOfChanges() reach {
	r := reach{wanted: d.request.Selection.WantsReleases(), selected: d.request.Selection.Release()}
	if d.Before == nil || d.After == nil {
		return r
	}
	// A mapped source, or this repository as an OCIRepository, makes any kind of chart reference a local one.
	r.everywhere = !render.SameSettings(d.Before, d.After) || d.After.Self().Kind != manifest.GitRepository ||
		slices.ContainsFunc(d.After.Side.Mappings, func(m render.Mapping) bool { return !m.Exclusive || m.Tree != d.After.Side.Tree })
	for _, pair := range d.reached {
		if isRelease(pair) {
			continue
		}
		r.everywhere = r.everywhere || either(pair, (*render.Unit).Unrendered)
		for id := range changedObjects(pair, func(before, after manifest.Object) bool { return !reflect.DeepEqual(before, after) }) {
			if render.IsReferable(id) {
				r.names = append(r.names, id.Name)
			}
		}
	}
	// A ResourceSet can copy a changed object to another name.
	r.everywhere = r.everywhere || len(r.names) > 0 && slices.ContainsFunc(d.After.Units(), func(u *render.Unit) bool { return u.Is(manifest.ResourceSet) })
	return r
}

// changedObjects returns the objects of a unit for which differs holds. It gets nil for a side that lacks one.
func changedObjects(pair *diff.Pair, differs func(before, after manifest.Object) bool) map[manifest.ID]bool {
	versions := map[manifest.ID][2]manifest.Object{}
	for side, u := range []*render.Unit{pair.Before, pair.After} {
		if u == nil {
			continue
		}
		for _, object := range u.Objects {
			both := versions[object.ID()]
			both[side] = object
			versions[object.ID()] = both
		}
	}
	changed := map[manifest.ID]bool{}
	for id, both := range versions {
		if differs(both[0], both[1]) {
			changed[id] = true
		}
	}
	return changed
}

func (r reach) mayTouchReleasesOf(u *render.Unit) bool {
	if !r.wanted || u.Job == nil || !u.MayHold(manifest.HelmRelease) {
		return false
	}
	return r.everywhere || u.Survey().ReleaseReferences().Indirect || r.namesReferenceOf(u) ||
		r.selected.Name != "" && u.Survey().CouldSupply(r.selected)
}

func (r reach) namesReferenceOf(u *render.Unit) bool {
	return u.Survey().MayHold(manifest.HelmRelease) && slices.ContainsFunc(r.names, u.Survey().ReleaseReferences().MayName)
}
