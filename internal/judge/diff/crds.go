package diff

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

// This file says in a few words what a change does to a CRD.

func crdChange(before, after manifest.Object) string {
	was, is := schema.Versions(before), schema.Versions(after)
	var parts, added, removed, required []string
	for _, name := range manifest.SortedKeys(was) {
		if is[name] == nil {
			parts = append(parts, "no longer serves "+path.Base(path.Dir(name)))
		}
	}
	for _, name := range manifest.SortedKeys(is) {
		if was[name] == nil {
			parts = append(parts, "now serves "+path.Base(path.Dir(name)))
			continue
		}
		eachField(was[name], is[name], "", func(field string, old, now manifest.Object, becomesRequired bool) {
			switch {
			case now == nil:
				removed = append(removed, field)
			case becomesRequired:
				required = append(required, field)
			case old == nil:
				added = append(added, field)
			}
		})
	}
	if removed = lists.Set(removed); len(removed) > 0 {
		parts = append(parts, "loses "+phrase.FirstNames(removed, 2))
	}
	if required = lists.Set(required); len(required) > 0 {
		parts = append(parts, "requires "+phrase.FirstNames(required, 2))
	}
	if added = lists.Set(added); len(added) > 0 {
		parts = append(parts, "gains "+phrase.FirstNames(added, 1))
	}
	switch {
	case parts != nil:
		return strings.Join(parts, ", ")
	case reflect.DeepEqual(withoutProse(before), withoutProse(after)):
		return "changed only in its descriptions or its metadata"
	}
	return "changed in its settings or its validation"
}

// eachField visits the fields of two schemas, and goes on below those that both have. A status is not the user's to set.
func eachField(was, is manifest.Object, at string, visit func(field string, old, now manifest.Object, becomesRequired bool)) {
	for _, keyword := range []string{"items", "additionalProperties"} {
		if was.Map(keyword) != nil && is.Map(keyword) != nil {
			eachField(was.Map(keyword), is.Map(keyword), at, visit)
		}
	}
	for _, name := range lists.Union(manifest.SortedKeys(was.Map("properties")), manifest.SortedKeys(is.Map("properties"))) {
		old, now := was.Map("properties", name), is.Map("properties", name)
		field := strings.TrimPrefix(at+"."+name, ".")
		if field == "status" {
			continue
		}
		isRequired := slices.Contains(is.Texts("required"), name) && now["default"] == nil
		visit(field, old, now, isRequired && !slices.Contains(was.Texts("required"), name))
		if old != nil && now != nil {
			eachField(old, now, field, visit)
		}
	}
}

func withoutProse(crd manifest.Object) manifest.Object {
	var versions []any
	for _, version := range crd.Maps("spec", "versions") {
		versions = append(versions, version.With(schema.WithoutDescriptions(version.Map("schema", "openAPIV3Schema")), "schema"))
	}
	return crd.Map("spec").With(versions, "versions")
}
