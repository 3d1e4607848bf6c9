package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file works on plain data of any shape.

// Scalar formats a string, number or boolean. Anything else is "".
func Scalar(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number, bool:
		return fmt.Sprint(value)
	}
	return ""
}

// SortedKeys returns a map's keys in order.
func SortedKeys[M ~map[string]V, V any](fields M) []string {
	return slices.Sorted(maps.Keys(fields))
}

// MapLeaves returns a deep copy of value in which change has replaced every scalar.
// The path that change receives is valid only during the call.
func MapLeaves(value any, change func(path []string, leaf any) any) any {
	return mapLeaves(value, nil, change)
}

func mapLeaves(value any, path []string, change func([]string, any) any) any {
	switch value := value.(type) {
	case Object:
		return mapLeaves(map[string]any(value), path, change)
	case map[string]any:
		copied := make(map[string]any, len(value))
		for key, field := range value {
			copied[key] = mapLeaves(field, append(path, key), change)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = mapLeaves(item, append(path, fmt.Sprint(i)), change)
		}
		return copied
	}
	return change(path, value)
}

// Clone returns a deep copy.
func (o Object) Clone() Object {
	return o.MapLeaves(func(_ []string, leaf any) any { return leaf })
}

// MapLeaves is MapLeaves for a whole object.
func (o Object) MapLeaves(change func(path []string, leaf any) any) Object {
	fields, _ := MapLeaves(o, change).(map[string]any)
	return fields
}

// EachString calls visit for every string in value, keys included, in no set order.
func EachString(value any, visit func(string)) {
	switch value := value.(type) {
	case string:
		visit(value)
	case Object:
		EachString(map[string]any(value), visit)
	case map[string]any:
		for key, field := range value {
			visit(key)
			EachString(field, visit)
		}
	case []any:
		for _, item := range value {
			EachString(item, visit)
		}
	}
}

// Merge lays over on top of base, as Helm merges values: maps merge and anything
// else replaces. It makes a new map only where both sides have one, and the rest is shared.
func Merge(base, over map[string]any) map[string]any {
	merged := make(map[string]any, len(base)+len(over))
	maps.Copy(merged, base)
	for key, value := range over {
		upper, upperIsMap := value.(map[string]any)
		if lower, lowerIsMap := merged[key].(map[string]any); upperIsMap && lowerIsMap {
			value = Merge(lower, upper)
		}
		merged[key] = value
	}
	return merged
}

// Convert fills a typed view from plain data. Unlike decoding YAML into a
// struct, a value of the wrong type is an error and is never coerced.
func Convert(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	err = FromJSON(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has the wrong type: %s where %s belongs", wrong.Field, wrong.Value, typeName(wrong.Type.String()))
	}
	return err
}

func typeName(goType string) string {
	switch {
	case strings.HasPrefix(goType, "[]"):
		return "a list"
	case goType == "string" || goType == "bool":
		return "a " + goType
	}
	return "a map"
}

// FromJSON decodes JSON and keeps numbers exact.
func FromJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}
