// Package lists filters slices, and leaves the originals as they are.
package lists

import (
	"cmp"
	"reflect"
	"slices"
)

// Filter returns the items for which keep holds.
func Filter[S ~[]T, T any](items S, keep func(T) bool) S {
	return Without(items, func(item T) bool { return !keep(item) })
}

// Without returns the items for which drop does not hold.
func Without[S ~[]T, T any](items S, drop func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(items), drop)
}

// Union lists the items of a list that is in order and of any other, in order and each once.
func Union[S ~[]E, E cmp.Ordered](sorted, other S) S {
	if len(other) == 0 {
		return sorted
	}
	return Set(slices.Concat(sorted, other))
}

// Set lists the items in order, each once.
func Set[S ~[]E, E cmp.Ordered](items S) S {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// Extended has the items of a list, and then those of another that it lacks.
func Extended[S ~[]T, T any](known, more S) S {
	isKnown := func(item T) bool {
		return slices.ContainsFunc(known, func(other T) bool { return reflect.DeepEqual(item, other) })
	}
	return append(slices.Clip(known), Without(more, isKnown)...)
}
