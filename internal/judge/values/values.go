// Package values has what judges share that find out, by rendering, what a Helm value does.
package values

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Value is one that a release or a chart sets.
type Value struct {
	Path  []string
	Value any
}

// Key spells its path as --set does.
func (v Value) Key() string {
	var steps []string
	for _, step := range v.Path {
		steps = append(steps, strings.ReplaceAll(step, ".", `\.`))
	}
	return strings.Join(steps, ".")
}

// Name is the last step of its path.
func (v Value) Name() string { return v.Path[len(v.Path)-1] }

// Leaves lists values in order. A list is one value, since Helm replaces it whole, and so is an empty map.
func Leaves(all manifest.Object) []Value { return leavesAt(all, nil) }

func leavesAt(fields manifest.Object, path []string) []Value {
	var leaves []Value
	for _, key := range manifest.SortedKeys(fields) {
		at := append(slices.Clip(path), key)
		if inner := fields.Map(key); len(inner) > 0 {
			leaves = append(leaves, leavesAt(inner, at)...)
		} else {
			leaves = append(leaves, Value{at, fields[key]})
		}
	}
	return leaves
}

// Overrides reports whether a release's values take the place of the default at a path.
func Overrides(set manifest.Object, path []string) bool {
	for _, key := range path {
		if _, isSet := set[key]; !isSet {
			return false
		}
		if set = set.Map(key); set == nil {
			return true
		}
	}
	return false // a map is merged with the default
}

// IsEmpty holds for null, and for a text, list or map with nothing in it.
func IsEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil || value == ""
}

// Other changes each scalar of a value, and keeps its type. Each count from 0 gives another text or number.
func Other(value any, count int) any {
	return manifest.MapLeaves(value, func(_ []string, leaf any) any {
		mark := "zq" + strconv.Itoa(count) + "q"
		switch leaf := leaf.(type) {
		case bool:
			return !leaf
		case json.Number:
			number, _ := leaf.Float64() // it was decoded as one
			return json.Number(strconv.FormatFloat(number+float64(count+1), 'f', -1, 64))
		case string:
			if looksLikeVersion(leaf) { // a chart may compare it
				return leaf + "+" + mark
			}
			return leaf + mark
		}
		return mark
	})
}

func looksLikeVersion(text string) bool {
	major, _, hasMinor := strings.Cut(strings.TrimPrefix(text, "v"), ".")
	_, err := strconv.Atoi(major)
	return hasMinor && err == nil && !strings.ContainsAny(text, "+@")
}

// Encode gives edits as the Values of a question. None may lie below another.
func Encode(edits []Value) string {
	all := manifest.Object{}
	for _, edit := range edits {
		parent := all
		for _, key := range edit.Path[:len(edit.Path)-1] {
			if parent.Map(key) == nil {
				parent[key] = map[string]any{}
			}
			parent = parent.Map(key)
		}
		parent[edit.Name()] = edit.Value
	}
	return string(manifest.Encode(all))
}

// Words splits names at their capitals and marks, into words in small letters and in the singular.
func Words(names ...string) []string {
	var spaced strings.Builder
	for _, name := range names {
		last := ' '
		for _, r := range name + " " {
			if unicode.IsUpper(r) && unicode.IsLower(last) {
				spaced.WriteByte(' ')
			}
			spaced.WriteRune(r)
			last = r
		}
	}
	words := manifest.Words(spaced.String())
	for i, word := range words {
		words[i] = strings.TrimSuffix(word, "s")
	}
	return words
}

// Shared counts the words of one list that another has too.
func Shared(words, others []string) int {
	return len(lists.Filter(lists.Set(words), func(word string) bool { return slices.Contains(others, word) }))
}
