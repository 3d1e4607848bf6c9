package deadvalue

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file finds, from the chart's text alone, the values that are worth a render.

// suspect is a value, or a whole map of them, that the chart seems not to know.
type suspect struct {
	path  []string
	value any
	fix   string
}

type finder struct {
	*model.Vocabulary
	values manifest.Object
	// output is all the text of the release's objects.
	output   func() string
	suspects []suspect
}

func suspectsOf(c check.Cluster, u *model.Unit) []suspect {
	if u.Chart.Vocabulary == nil || u.Guessed {
		return nil
	}
	f := &finder{Vocabulary: u.Chart.Vocabulary, values: u.Chart.Values, output: sync.OnceValue(func() string { return textOf(u.Objects) })}
	own := u.Manifest.Map("spec", "values")
	if !u.Tainted && !sharesValues(c, u) {
		own = u.Chart.Values
	}
	f.visit(own, nil)
	return f.suspects
}

func sharesValues(c check.Cluster, u *model.Unit) bool {
	return slices.ContainsFunc(u.References, func(reference model.Reference) bool {
		return reference.ID.Kind == manifest.ConfigMap && slices.ContainsFunc(c.Units, func(other *model.Unit) bool {
			_, shares := other.Reference(reference.ID)
			return shares && other != u
		})
	})
}

func textOf(objects []model.Object) string {
	var text strings.Builder
	add := func(part string) {
		text.WriteString(part)
		text.WriteByte('\n')
	}
	for _, object := range objects {
		manifest.EachString(object.Object, add)
		if object.IsSecret() {
			for _, value := range object.Data() {
				add(value)
			}
		}
	}
	return text.String()
}

func (f *finder) visit(fields manifest.Object, path []string) {
	if f.isOff(path) {
		return
	}
	parent := "Values"
	if len(path) > 0 && !slices.Contains(f.Subcharts, path[len(path)-1]) {
		parent = path[len(path)-1]
	}
	declared := f.Defaults
	if len(path) > 0 {
		declared = f.Defaults.Map(path...)
	}
	// A map that the chart leaves empty, or uses whole, may take any key.
	isEmpty := len(path) > 0 && len(declared) == 0
	isOpen := isEmpty || f.Ends[parent] || f.Pairs["."+parent]
	for _, key := range manifest.SortedKeys(fields) {
		at := append(slices.Clip(path), key)
		_, isDeclared := declared[key]
		isNamed := f.Pairs[parent+"."+key] || f.Pairs["."+key]
		mayBeNamed := isOpen && f.Words[key]
		isRead := isDeclared || isNamed || mayBeNamed
		inner := fields.Map(key)
		switch {
		case isSetAside(key, parent) || !hasLeaves(fields[key]):
		case isRead:
			f.visit(inner, at)
		case !isOpen:
			f.suspects = append(f.suspects, suspect{at, fields[key], f.fixFor(at, parent, declared)})
		case inner != nil && f.namesFields(inner): // a name of the user's choice
			f.visit(inner, at)
		case len(path) == 0 || !f.shows(key, fields[key]):
			// The whole map may belong to a feature that is off, so it takes a near miss or a sign that it is on.
			if fix := f.fixFor(at, parent, declared); fix != "" || f.isInUse(fields, path) {
				f.suspects = append(f.suspects, suspect{at, fields[key], fix})
			}
		}
	}
}

func isSetAside(key, parent string) bool {
	isHelmsOwn := parent == "Values" && slices.Contains([]string{"global", "tags", "exports"}, key)
	return isHelmsOwn || strings.HasPrefix(key, "x-") || strings.IndexAny(key, "._") == 0
}

func hasLeaves(value any) bool {
	found := false
	manifest.MapLeaves(value, func(_ []string, leaf any) any {
		found = found || leaf != nil
		return leaf
	})
	return found
}

func (f *finder) isOff(path []string) bool {
	if len(path) == 0 {
		return false
	}
	return slices.ContainsFunc([]string{"enabled", "enable", "create"}, func(key string) bool {
		at := append(slices.Clip(path), key)
		_, isDeclared := f.Defaults.Map(path...)[key]
		isSwitch := isDeclared || f.Words[key]
		value := f.values.Get(at...)
		if value == nil {
			value = f.Defaults.Get(at...)
		}
		return isSwitch && value == false
	})
}

func (f *finder) namesFields(fields manifest.Object) bool {
	return slices.ContainsFunc(manifest.SortedKeys(fields), func(key string) bool { return f.Words[key] })
}

// shows reports whether a value seems to be passed through. No template names its key, so the output has that from the values.
func (f *finder) shows(key string, value any) bool {
	if !strings.Contains(f.output(), key) {
		return false
	}
	hasText, shown := false, false
	manifest.EachString(value, func(text string) {
		hasText = true
		shown = shown || strings.Contains(f.output(), text) || strings.Contains(text, "{{")
	})
	return shown || !hasText
}

func (f *finder) isInUse(fields manifest.Object, path []string) bool {
	return len(path) == 0 || slices.ContainsFunc(manifest.SortedKeys(fields), func(key string) bool {
		text, _ := fields[key].(string)
		isShown := len(text) > 5 && f.Words[key] && strings.Contains(f.output(), text)
		return key == "enabled" || isShown
	})
}

// fixFor looks for a key like this one beside it, and then for this key elsewhere.
func (f *finder) fixFor(path []string, parent string, declared manifest.Object) string {
	key := path[len(path)-1]
	known := manifest.SortedKeys(declared)
	for pair := range f.Pairs {
		if field, found := strings.CutPrefix(pair, parent+"."); found {
			known = append(known, field)
		}
	}
	isClose := func(_ string, likeness inventory.Likeness) bool { return likeness < inventory.WordSwapped }
	singular := strings.TrimSuffix(key, "s")
	if nearest := cmp.Or(inventory.NearMiss(key, known, isClose), inventory.NearMiss(singular, known, isClose)); nearest != "" {
		return "rename it to " + nearest
	}
	if place := placeIn(f.Defaults, key); place != nil && len(declared) > 0 {
		return "the chart has it at " + strings.Join(place, ".")
	}
	return ""
}

// placeIn is the shallowest path of the defaults that ends in a key, or nil.
func placeIn(defaults manifest.Object, key string) []string {
	for level := [][]string{nil}; len(level) > 0; level = level[1:] {
		fields := defaults
		if len(level[0]) > 0 {
			fields = defaults.Map(level[0]...)
		}
		for _, name := range manifest.SortedKeys(fields) {
			at := append(slices.Clip(level[0]), name)
			if name == key {
				return at
			}
			level = append(level, at)
		}
	}
	return nil
}
