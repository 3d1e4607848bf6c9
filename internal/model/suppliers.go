package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// MayNeedCharts reports whether one of the chosen units, or one above it, lacks an object that only rendering every chart could find.
// An optional one counts only if the caller says so, since many repositories name one that never exists.
func (s *Snapshot) MayNeedCharts(isChosen func(*Unit) bool, countsOptional bool) bool {
	lacksObject := func(u *Unit) bool {
		return u.Skip.Cause == SourceUndeclared || slices.ContainsFunc(u.References, func(reference Reference) bool {
			matters := u.IsRelease() || len(u.Open) > 0
			isLacking := reference.Missing || countsOptional && !reference.Found && reference.ID.Group == ""
			return isLacking && matters && !s.isMadeByOperator(reference.ID)
		})
	}
	return slices.ContainsFunc(s.Units, func(u *Unit) bool { return isChosen(u) && slices.ContainsFunc(u.Lineage(), lacksObject) })
}

// isMadeByOperator looks for an ExternalSecret, a SealedSecret or the like of a Secret's name.
func (s *Snapshot) isMadeByOperator(id manifest.ID) bool {
	makesIt := func(object manifest.Object) bool {
		isMaker := object.Kind() != manifest.Secret && strings.HasSuffix(object.Kind(), manifest.Secret)
		return isMaker && cmp.Or(object.Text("spec", "target", "name"), object.ID().Name) == id.Name
	}
	return id.Kind == manifest.Secret && slices.ContainsFunc(s.Units, func(u *Unit) bool {
		return u.Survey != nil && slices.ContainsFunc(u.Survey.Resources(), makesIt)
	})
}
