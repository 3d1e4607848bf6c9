package diff

import (
	"reflect"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

// This file says in a few words what a change does to a CRD.

func crdChange(before, after manifest.Object) string {
	change := schema.Compare(before, after)
	var parts []string
	add := func(verb string, fields []schema.Field, shown int) {
		if len(fields) > 0 {
			parts = append(parts, verb+" "+phrase.FirstNames(schema.NamesOf(fields), shown))
		}
	}
	add("no longer serves", change.LostVersions, 3)
	add("now serves", change.GainedVersions, 3)
	add("loses", change.Lost, 2)
	add("requires", change.Required, 2)
	add("gains", change.Gained, 1)
	switch {
	case parts != nil:
		return strings.Join(parts, ", ")
	case reflect.DeepEqual(withoutProse(before), withoutProse(after)):
		return "changed only in its descriptions or its metadata"
	}
	return "changed in its settings or its validation"
}

func withoutProse(crd manifest.Object) manifest.Object {
	var versions []any
	for _, version := range crd.Maps("spec", "versions") {
		versions = append(versions, version.With(schema.WithoutDescriptions(version.Map("schema", "openAPIV3Schema")), "schema"))
	}
	return crd.Map("spec").With(versions, "versions")
}
