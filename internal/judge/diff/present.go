package diff

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file has the differences that are not shown.

// onlySpellsOutProtocol reports whether two versions of a built-in object differ in nothing but a port's default protocol.
func onlySpellsOutProtocol(before, after manifest.Object) bool {
	if before == nil || after == nil || strings.Contains(after.ID().Group, ".") {
		return false
	}
	return reflect.DeepEqual(withoutTCP(map[string]any(before), ""), withoutTCP(map[string]any(after), ""))
}

// withoutTCP drops the default protocol from every list of ports in the value of a key.
func withoutTCP(value any, key string) any {
	switch value := value.(type) {
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = withoutTCP(item, key)
		}
		return kept
	case map[string]any:
		kept := make(map[string]any, len(value))
		for name, field := range value {
			isDefault := key == "ports" && name == "protocol" && field == "TCP"
			if !isDefault {
				kept[name] = withoutTCP(field, name)
			}
		}
		return kept
	}
	return value
}

// strip removes these labels and annotations from the object and its templates, and returns the values that they had.
func strip(value any, attributes []string, removed map[string][]any) any {
	switch value := value.(type) {
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = strip(item, attributes, removed)
		}
		return kept
	case map[string]any:
		kept := make(manifest.Object, len(value))
		for _, key := range manifest.SortedKeys(value) {
			kept[key] = strip(value[key], attributes, removed)
		}
		for _, field := range []string{"labels", "annotations"} {
			for _, attribute := range attributes {
				if old := kept.Get("metadata", field, attribute); old != nil {
					removed[attribute] = append(removed[attribute], old)
					kept = kept.WithoutMetadata(field, attribute)
				}
			}
		}
		return map[string]any(kept)
	}
	return value
}

// stripBoth also returns the attributes that differed.
func stripBoth(before, after manifest.Object, attributes []string) (strippedBefore, strippedAfter manifest.Object, hidden []string) {
	if len(attributes) == 0 || before == nil || after == nil {
		return before, after, nil
	}
	was, is := map[string][]any{}, map[string][]any{}
	strippedBefore, _ = strip(map[string]any(before), attributes, was).(map[string]any)
	strippedAfter, _ = strip(map[string]any(after), attributes, is).(map[string]any)
	return strippedBefore, strippedAfter, lists.Without(attributes, func(name string) bool { return reflect.DeepEqual(was[name], is[name]) })
}

func isForKind(entry, kind string) bool {
	own, _, _ := strings.Cut(entry, ":")
	return own == "*" || strings.EqualFold(own, kind)
}

func patternOf(entry string) *regexp.Regexp {
	_, path, _ := strings.Cut(entry, ":")
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(path), `\*`, `[^\]]*`) + "$")
}

// UnmatchedIgnores lists the entries of IgnoreFields for which no object that was rendered has a field.
func UnmatchedIgnores(entries []string, clusters []*model.Snapshot) []string {
	return lists.Without(entries, func(entry string) bool {
		pattern := patternOf(entry)
		hasField := func(object model.Object) bool {
			fields := map[string]any(object.Object)
			return isForKind(entry, object.ID().Kind) && !reflect.DeepEqual(without(fields, nil, pattern), any(fields))
		}
		return slices.ContainsFunc(model.UnitsOf(clusters), func(u *model.Unit) bool { return slices.ContainsFunc(u.Objects, hasField) })
	})
}

// ignoreBoth removes fields from two versions of an object, and returns the entries that hid a difference.
func ignoreBoth(before, after manifest.Object, entries []string) (keptBefore, keptAfter manifest.Object, hidden []string) {
	for _, entry := range entries {
		if before == nil || after == nil || !isForKind(entry, after.Kind()) {
			continue
		}
		pattern := patternOf(entry)
		differences := len(ChangedFields(before, after))
		before, _ = without(map[string]any(before), nil, pattern).(map[string]any)
		after, _ = without(map[string]any(after), nil, pattern).(map[string]any)
		if len(ChangedFields(before, after)) < differences {
			hidden = append(hidden, entry)
		}
	}
	return before, after, hidden
}

func without(value any, at *manifest.Field, pattern *regexp.Regexp) any {
	switch value := value.(type) {
	case []any:
		kept := []any{}
		for i, item := range value {
			if field := at.Item(i, item); !pattern.MatchString(field.String()) {
				kept = append(kept, without(item, field, pattern))
			}
		}
		return kept
	case map[string]any:
		kept := map[string]any{}
		for name, inner := range value {
			field := &manifest.Field{Parent: at, Name: name}
			if pattern.MatchString(field.String()) {
				continue
			}
			rest := without(inner, field, pattern)
			if isEmptied := reflect.DeepEqual(rest, map[string]any{}) && !reflect.DeepEqual(rest, inner); !isEmptied {
				kept[name] = rest
			}
		}
		return kept
	}
	return value
}
