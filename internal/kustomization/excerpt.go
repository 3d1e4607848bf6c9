package kustomization

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
)

// excerpts are as much of a build's output as has to go through substitution.
// A parent's patch often gives the same fields to all of its children, and each is taken once.
type excerpts struct {
	built     []manifest.Object
	variables map[string]string
	objects   []manifest.Object
	// places has the index of each in built.
	places []int
	// holders says which excerpt has a field.
	holders map[cache.Key]int
}

// openField is a field of a spec that variables could change.
type openField struct {
	path  []string
	value any
}

// keyOf is the same for fields that substitution must turn into the same. An anchor or an alias would tie one to its object.
func (e excerpts) keyOf(field openField, place int) cache.Key {
	texts := []any{field.value}
	for _, name := range substitute.Used(field.value) {
		texts = append(texts, e.variables[name])
	}
	mayBeTied := false
	manifest.EachString(texts, func(text string) { mayBeTied = mayBeTied || strings.ContainsAny(text, "&*") })
	if mayBeTied {
		return cache.KeyOf("field of one object", field.path, place)
	}
	return cache.KeyOf("field", field.path, field.value)
}

func excerptsOf(built []manifest.Object, variables map[string]string) excerpts {
	e := excerpts{built: built, variables: variables, holders: map[cache.Key]int{}}
	// flux checks the patches and the variables' names only if it has an object to substitute in.
	first := max(0, slices.IndexFunc(built, substitute.AppliesTo))
	for place, object := range built {
		if place != first && !substitute.AppliesTo(object) {
			continue
		}
		excerpt := object.With(nil, "spec")
		isNeeded := place == first || !isInert(map[string]any(excerpt))
		for _, field := range openFields(object) {
			key := e.keyOf(field, place)
			if _, isHeld := e.holders[key]; !isHeld {
				e.holders[key] = len(e.objects)
				excerpt = excerpt.With(field.value, field.path...)
				isNeeded = true
			}
		}
		if isNeeded {
			e.objects = append(e.objects, excerpt)
			e.places = append(e.places, place)
		}
	}
	return e
}

func openFields(object manifest.Object) []openField {
	if !substitute.AppliesTo(object) {
		return nil
	}
	return openFieldsAt(object["spec"], []string{"spec"})
}

func openFieldsAt(value any, path []string) []openField {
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
		open = append(open, openFieldsAt(fields[key], append(slices.Clip(path), key))...)
	}
	return open
}

// putBack returns the whole output, given what substitution made of the excerpts.
func (e excerpts) putBack(substituted []manifest.Object) (objects []manifest.Object, ok bool) {
	if !slices.EqualFunc(e.objects, substituted, keepsItsFields) {
		return nil, false
	}
	objects = slices.Clone(e.built)
	for i, place := range e.places {
		objects[place] = substituted[i].With(e.built[place]["spec"], "spec")
	}
	for place, object := range e.built {
		fields := openFields(object)
		if len(fields) > 0 {
			objects[place] = objects[place].Clone()
		}
		for _, field := range fields {
			last := len(field.path) - 1
			holder := substituted[e.holders[e.keyOf(field, place)]]
			objects[place].Map(field.path[:last]...)[field.path[last]] = holder.Get(field.path...) // it may have become null
		}
	}
	return objects, true
}

// keepsItsFields is false where a value with an open quote or bracket ran on into the next field, since substitution works on text.
func keepsItsFields(excerpt, substituted manifest.Object) bool {
	for _, field := range openFields(excerpt) {
		for depth := range field.path {
			above := field.path[:depth]
			if !slices.Equal(manifest.SortedKeys(excerpt.Map(above...)), manifest.SortedKeys(substituted.Map(above...))) {
				return false
			}
		}
	}
	return true
}

func isOpenKey(key string) bool { return hasLayout(key) || !isInert(key) }

// isInert holds for what mentions no variable, and is too plain to suffer from being written as YAML and read again.
func isInert(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if isOpenKey(key) || !isInert(field) {
				return false
			}
		}
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isInert(item) })
	case json.Number:
		_, err := strconv.ParseInt(value.String(), 10, 32)
		return err == nil
	case string:
		mentions := strings.Contains(value, "${") || strings.Contains(value, "$$")
		return !mentions && survivesYAML(value)
	}
	return true
}

// survivesYAML leaves out what the YAML libraries under flux write in a way that they read as something else.
func survivesYAML(text string) bool {
	isOdd := func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }
	startsBlank := strings.IndexFunc(text, unicode.IsSpace) == 0
	if startsBlank && hasLayout(text) {
		return false
	}
	return text != "<<" && !strings.ContainsFunc(text, isOdd)
}

// hasLayout holds for text with line breaks or tabs.
func hasLayout(text string) bool { return strings.ContainsAny(text, "\n\t") }
