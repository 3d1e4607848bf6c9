package deadvalue

import (
	"cmp"
	"index/suffixarray"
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
	// outputHas searches all the text of the release's objects.
	outputHas func(string) bool
	names     func() map[string]int
	suspects  []suspect
}

func suspectsOf(u *model.Unit, onlyInline bool) []suspect {
	f := &finder{Vocabulary: u.Chart.Vocabulary, values: u.Chart.Values, outputHas: searchOf(u.Objects)}
	f.names = sync.OnceValue(func() map[string]int { return countNames(f.values, map[string]int{}) })
	own := u.Chart.Values
	if onlyInline {
		own = u.Manifest.Map("spec", "values")
	}
	f.visit(own, nil, false)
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

// searchOf builds an index only once there have been enough searches to pay for it.
func searchOf(objects []model.Object) func(string) bool {
	text := sync.OnceValue(func() string { return textOf(objects) })
	index := sync.OnceValue(func() *suffixarray.Index { return suffixarray.New([]byte(text())) })
	searches := 0
	return func(part string) bool {
		if searches++; searches < 200 || part == "" {
			return strings.Contains(text(), part)
		}
		return len(index().Lookup([]byte(part), 1)) > 0
	}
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

// visit goes through the values at a path. isNamed says that its last key is a name of the user's choice, which the output has.
func (f *finder) visit(fields manifest.Object, path []string, isNamed bool) {
	if f.isOff(path) {
		return
	}
	own := f.WithinChart(path)
	parent := "Values"
	if len(own) > 0 {
		parent = own[len(own)-1]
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
		isSpelt := f.Paths[strings.Join(append(slices.Clip(own), key), ".")] || f.Pairs[parent+"."+key] || f.Pairs["."+key]
		isRead := isDeclared || isSpelt || isOpen && f.Words[key]
		inner := fields.Map(key)
		switch {
		case isSetAside(key, parent) || !hasLeaves(fields[key]):
		case isNamed && fields.Maps(key) != nil && !f.shows(key, fields[key]): // the list of a name that leads nowhere
			f.suspects = append(f.suspects, suspect{at, fields[key], f.otherName(key)})
		case isRead:
			f.visit(inner, at, false)
		case !isOpen:
			f.suspects = append(f.suspects, suspect{at, fields[key], f.fixFor(fields, at, declared)})
		case inner != nil && (f.namesFields(inner) || len(path) > 0 && f.isUsedAsName(key)):
			f.visit(inner, at, f.isUsedAsName(key))
		case len(path) == 0 || !f.shows(key, fields[key]):
			// The whole map may belong to a feature that is off, so it takes a near miss or a sign that it is on.
			if fix := cmp.Or(f.fixFor(fields, at, declared), f.otherName(key)); fix != "" || f.isInUse(fields, path) {
				f.suspects = append(f.suspects, suspect{at, fields[key], fix})
			}
		}
	}
}

// isUsedAsName holds for a key that the values have in another place too, as with a controller and its mounts.
func (f *finder) isUsedAsName(key string) bool {
	return f.names()[key] > 1 && f.outputHas(key)
}

// otherName looks among the names that the values themselves give.
func (f *finder) otherName(key string) string {
	isSlip := func(name string, likeness inventory.Likeness) bool {
		return likeness == inventory.Misspelt && name != key
	}
	if nearest := inventory.NearMiss(key, manifest.SortedKeys(f.names()), isSlip); nearest != "" && f.names()[key] <= 1 {
		return "rename it to " + nearest
	}
	return ""
}

// countNames counts the keys that lead to maps.
func countNames(fields manifest.Object, counts map[string]int) map[string]int {
	for key := range fields {
		if inner := fields.Map(key); inner != nil {
			counts[key]++
			countNames(inner, counts)
		}
	}
	return counts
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
	if !f.outputHas(key) {
		return false
	}
	hasText, shown := false, false
	manifest.MapLeaves(value, func(_ []string, leaf any) any {
		if text, isText := leaf.(string); isText {
			hasText = true
			shown = shown || f.outputHas(text) || strings.Contains(text, "{{")
		}
		return leaf
	})
	return shown || !hasText
}

func (f *finder) isInUse(fields manifest.Object, path []string) bool {
	return len(path) == 0 || slices.ContainsFunc(manifest.SortedKeys(fields), func(key string) bool {
		text, _ := fields[key].(string)
		isShown := len(text) > 5 && f.Words[key] && f.outputHas(text)
		return key == "enabled" || isShown
	})
}
