package schema

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file compares two versions of a CRD.

// Change is what a CRD gains and loses. Required has the fields that become so, and have no default.
type Change struct {
	LostVersions, GainedVersions []Field
	Lost, Gained, Required       []Field
}

// Field is one of a version of a CRD or, with no path, that whole version. In a path, * stands for any key of a map.
type Field struct {
	Version string
	Path    []string
}

const anyKey = "*"

// NamesOf lists fields in order, each once.
func NamesOf(fields []Field) []string {
	var names []string
	for _, field := range fields {
		names = append(names, cmp.Or(strings.Join(field.Path, "."), field.Version))
	}
	return lists.Set(names)
}

// Compare leaves out the status, which is not the user's to set.
func Compare(before, after manifest.Object) Change {
	was, is := Versions(before), Versions(after)
	var change Change
	for _, name := range lists.Union(manifest.SortedKeys(was), manifest.SortedKeys(is)) {
		switch version := (Field{Version: path.Base(path.Dir(name))}); {
		case is[name] == nil:
			change.LostVersions = append(change.LostVersions, version)
		case was[name] == nil:
			change.GainedVersions = append(change.GainedVersions, version)
		default:
			change.compare(was[name], is[name], version)
		}
	}
	return change
}

func (f Field) below(key string) Field { return Field{f.Version, append(slices.Clip(f.Path), key)} }

func (c *Change) compare(was, is manifest.Object, at Field) {
	if was.Map("items") != nil && is.Map("items") != nil {
		c.compare(was.Map("items"), is.Map("items"), at)
	}
	if was.Map("additionalProperties") != nil && is.Map("additionalProperties") != nil {
		c.compare(was.Map("additionalProperties"), is.Map("additionalProperties"), at.below(anyKey))
	}
	keepsUnknown := is.Bool("x-kubernetes-preserve-unknown-fields") || is["additionalProperties"] != nil
	for _, name := range lists.Union(manifest.SortedKeys(was.Map("properties")), manifest.SortedKeys(is.Map("properties"))) {
		if name == "status" && len(at.Path) == 0 {
			continue
		}
		old, now := was.Map("properties", name), is.Map("properties", name)
		isRequired := slices.Contains(is.Texts("required"), name) && now["default"] == nil
		switch field := at.below(name); {
		case now == nil && !keepsUnknown:
			c.Lost = append(c.Lost, field)
		case isRequired && !slices.Contains(was.Texts("required"), name):
			c.Required = append(c.Required, field)
		case old == nil:
			c.Gained = append(c.Gained, field)
		}
		if old != nil && now != nil {
			c.compare(old, now, at.below(name))
		}
	}
}

// IsSetIn reports whether an object has the field, in any item of the lists on the way.
func (f Field) IsSetIn(object manifest.Object) bool {
	return slices.ContainsFunc(f.holdersIn(object), func(holder manifest.Object) bool { return holder[f.Path[len(f.Path)-1]] != nil })
}

// IsMissingIn reports whether an object has a place for the field, and leaves it empty.
func (f Field) IsMissingIn(object manifest.Object) bool {
	return slices.ContainsFunc(f.holdersIn(object), func(holder manifest.Object) bool { return holder[f.Path[len(f.Path)-1]] == nil })
}

// holdersIn lists the maps of an object in which the field belongs.
func (f Field) holdersIn(object manifest.Object) []manifest.Object {
	holders := []manifest.Object{object}
	for _, step := range f.Path[:len(f.Path)-1] {
		var next []manifest.Object
		for _, holder := range holders {
			for key := range holder {
				if step != anyKey && step != key {
					continue
				}
				if next = append(next, holder.Maps(key)...); holder.Map(key) != nil {
					next = append(next, holder.Map(key))
				}
			}
		}
		holders = next
	}
	return holders
}
