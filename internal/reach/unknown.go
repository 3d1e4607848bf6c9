package reach

import (
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file finds the units whose keys are equal, and that are not the same for all that: a change can reach what lies hidden below them.

func (r *Reach) mayHideChange(u *model.Unit) bool {
	switch {
	case !u.Unrendered():
		return false
	case u.Parent == nil || u.Failure.Blame == model.Machine:
		return true
	case r.through(u.ID) != "":
		return true
	}
	return u.Survey != nil && r.scope.Selection.WantsReleases() && r.releases.namesReferenceOf(u)
}

// through returns a changed file or object that something hidden below a unit may read, or "".
func (r *Reach) through(id manifest.ID) string {
	hidden := r.Hidden[id]
	if files := slices.Concat(r.scope.Change.within(hidden.Reads), hidden.MayRead.Covered(r.scope.Unread)); len(files) > 0 {
		return files[0]
	}
	if at := slices.IndexFunc(r.releases.changed, func(changed manifest.ID) bool { return slices.Contains(hidden.Names, changed.Name) }); at >= 0 {
		return r.releases.changed[at].String()
	}
	return ""
}

func (r *Reach) unfollowed() []model.Unfollowed {
	var found []model.Unfollowed
	for _, id := range slices.SortedFunc(maps.Keys(r.Hidden), manifest.ID.Compare) {
		emitter := r.Hidden[id].Emitter
		if !r.Pair(emitter).Either(r.covers) {
			continue
		}
		if file := r.through(id); file != "" {
			found = append(found, model.Unfollowed{ID: id, Emitter: emitter, File: file})
		}
	}
	return found
}
