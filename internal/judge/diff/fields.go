package diff

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// changedFields lists the values that differ, as deep as both sides have the same shape.
func changedFields(before, after any, at *manifest.Field, found []Field) []Field {
	beforeMap, wasMap := before.(map[string]any)
	afterMap, isMap := after.(map[string]any)
	beforeList, wasList := before.([]any)
	afterList, isList := after.([]any)
	switch {
	case wasMap && isMap:
		keys := slices.Concat(manifest.SortedKeys(beforeMap), manifest.SortedKeys(afterMap))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			found = changedFields(beforeMap[key], afterMap[key], &manifest.Field{Parent: at, Name: key}, found)
		}
	case reflect.DeepEqual(before, after):
	case wasList && isList:
		count := len(found)
		found = changedItems(beforeList, afterList, at, found)
		if len(found) == count { // only the order differs
			found = append(found, Field{at.String(), before, after})
		}
	default:
		found = append(found, Field{at.String(), before, after})
	}
	return found
}

// changedItems pairs items by name where they have one, and else by index.
func changedItems(before, after []any, at *manifest.Field, found []Field) []Field {
	unpaired := map[string][]any{}
	for i, item := range before {
		name := at.Item(i, item).Name
		unpaired[name] = append(unpaired[name], item)
	}
	take := func(name string) (item any, ok bool) {
		if items := unpaired[name]; len(items) > 0 {
			unpaired[name] = items[1:]
			return items[0], true
		}
		return nil, false
	}
	for i, item := range after {
		field := at.Item(i, item)
		partner, _ := take(field.Name)
		found = changedFields(partner, item, field, found)
	}
	for i, item := range before {
		field := at.Item(i, item)
		if left, ok := take(field.Name); ok {
			found = changedFields(left, nil, field, found)
		}
	}
	return found
}

// ChangedFields lists the values that differ between two objects.
func ChangedFields(before, after manifest.Object) []Field {
	return changedFields(map[string]any(before), map[string]any(after), nil, []Field{})
}
