package phrase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the known name that a misspelt one most likely means, or "".
func Nearest(name string, known []string) string {
	nearest, least := "", max(2, len(name)/4)+1
	// Of two that are as near, one of the same length is more likely: its letters were swapped.
	gap := func(candidate string) int { return max(len(candidate)-len(name), len(name)-len(candidate)) }
	for _, candidate := range slices.SortedFunc(slices.Values(known), func(a, b string) int { return cmp.Or(gap(a)-gap(b), strings.Compare(a, b)) }) {
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
		if distance < least && distance < len(name) && candidate != name {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// DidYouMean returns a clause that suggests the nearest known name, or "".
func DidYouMean(name string, known []string) string { return Suggesting(Nearest(name, known)) }

// Suggesting returns a clause that suggests a name, or "" for none.
func Suggesting(name string) string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", name)
}
