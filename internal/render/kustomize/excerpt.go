package kustomize

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
)

// excerpts are as much of a build's output as has to go through substitution.
// A parent's patch often gives the same fields to all of its children, and each is taken once.
type excerpts struct {
	built   []manifest.Object
	objects []manifest.Object
	// places has the index of each in built.
	places []int
	slots  []slot
}

// slot is an open field of the object at a place, and the excerpt that holds it.
type slot struct {
	place, holder int
	path          []string
}

// openField is a field of a spec that variables could change.
type openField struct {
	path  []string
	value any
}

func excerptsOf(built []manifest.Object, variables map[string]string) excerpts {
	e := excerpts{built: built}
	holders := map[cache.Key]int{}
	// flux checks the patches and the variables' names only if it has an object to substitute in.
	first := max(0, slices.IndexFunc(built, substitute.AppliesTo))
	for place, object := range built {
		if place != first && !substitute.AppliesTo(object) {
			continue
		}
		excerpt := object.With(nil, "spec")
		isNeeded := place == first || !isInert(map[string]any(excerpt))
		for _, field := range openFields(object["spec"], []string{"spec"}) {
			key := cache.KeyOf("field", field.path, field.value)
			if _, isHeld := holders[key]; !isHeld || field.mayUseAnchors(variables) {
				holders[key] = len(e.objects)
				excerpt = excerpt.With(field.value, field.path...)
				isNeeded = true
			}
			e.slots = append(e.slots, slot{place: place, holder: holders[key], path: field.path})
		}
		if isNeeded {
			e.objects = append(e.objects, excerpt)
			e.places = append(e.places, place)
		}
	}
	return e
}

func openFields(value any, path []string) []openField {
	if isInert(value) {
		return nil
	}
	fields, isMap := value.(map[string]any)
	keys := manifest.SortedKeys(fields)
	if !isMap || slices.ContainsFunc(keys, isOpenKey) {
		return []openField{{path, value}}
	}
	var open []openField
	for _, key := range keys {
		open = append(open, openFields(fields[key], append(slices.Clip(path), key))...)
	}
	return open
}

// mayUseAnchors holds if substitution could give the field an anchor or an alias, which would tie it to its object.
func (f openField) mayUseAnchors(variables map[string]string) (found bool) {
	texts := []any{f.value}
	for _, name := range substitute.Used(f.value) {
		texts = append(texts, variables[name])
	}
	manifest.EachString(texts, func(text string) { found = found || strings.ContainsAny(text, "&*") })
	return found
}

// putBack returns the whole output, given what substitution made of the excerpts.
func (e excerpts) putBack(substituted []manifest.Object) (objects []manifest.Object, ok bool) {
	// Substitution works on text, so a value with an open quote or bracket runs on into the next field.
	if !slices.EqualFunc(e.objects, substituted, hasSameKeys) {
		return nil, false
	}
	objects = slices.Clone(e.built)
	for i, place := range e.places {
		objects[place] = substituted[i].With(e.built[place]["spec"], "spec")
	}
	for i, s := range e.slots {
		above := s.path[:len(s.path)-1]
		for depth := range above {
			if !hasSameKeys(e.objects[s.holder].Map(above[:depth+1]...), substituted[s.holder].Map(above[:depth+1]...)) {
				return nil, false
			}
		}
		if i == 0 || e.slots[i-1].place != s.place {
			objects[s.place] = objects[s.place].Clone()
		}
		objects[s.place].Map(above...)[s.path[len(above)]] = substituted[s.holder].Get(s.path...) // it may have become null
	}
	return objects, true
}

func hasSameKeys(a, b manifest.Object) bool {
	return slices.Equal(manifest.SortedKeys(a), manifest.SortedKeys(b))
}
