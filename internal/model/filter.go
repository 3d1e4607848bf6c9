package model

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Filter hides some objects of the selected units. The zero value hides none.
type Filter struct {
	SkipKinds []string
	// ShowOnly, if it has any patterns, hides a chart's objects from all other templates. It matches as Helm's flag does.
	ShowOnly []string
}

// SkipsKind reports whether objects of this kind are hidden.
func (f Filter) SkipsKind(kind string) bool {
	return slices.ContainsFunc(f.SkipKinds, func(skipped string) bool { return strings.EqualFold(skipped, kind) })
}

// SkipsTemplate reports whether an object of a unit is hidden for the template that it comes from.
func (f Filter) SkipsTemplate(u *Unit, origin Origin) bool {
	if len(f.ShowOnly) == 0 || !u.IsRelease() {
		return false
	}
	return !slices.ContainsFunc(f.ShowOnly, origin.isFrom)
}

func (o Origin) isFrom(pattern string) bool {
	matched, _ := path.Match(strings.TrimPrefix(pattern, "./"), o.Template) // a bad pattern matches nothing
	return matched && o.Template != ""
}

// CheckFound refuses a pattern that matches no template, unless a unit that did not render may hold one.
func (f Filter) CheckFound(clusters []*Snapshot) error {
	for _, pattern := range f.ShowOnly {
		mayMatch := func(u *Unit) bool {
			return u.Unrendered() || slices.ContainsFunc(u.Objects, func(object Object) bool { return object.Origin.isFrom(pattern) })
		}
		if !slices.ContainsFunc(UnitsOf(clusters), mayMatch) {
			return fmt.Errorf("--show-only %s: no chart gives an object from such a template", pattern)
		}
	}
	return nil
}
