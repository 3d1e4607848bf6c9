package deadvalue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// fixFor looks for a misspelt key beside this one, then for this key elsewhere, and last for a longer name of the same thing.
// A key that the chart knows elsewhere means something of its own, so it is never renamed.
func (f *finder) fixFor(siblings manifest.Object, path []string, declared manifest.Object) string {
	key := path[len(path)-1]
	known := lists.Without(f.keysBeside(path, declared), func(other string) bool { return siblings[other] != nil })
	isMisspelt := func(_ string, likeness inventory.Likeness) bool { return likeness == inventory.Misspelt }
	if nearest := inventory.NearMiss(key, known, isMisspelt); nearest != "" {
		return "rename it to " + nearest
	}
	if place := placeIn(f.Defaults, key); place != nil && len(declared) > 0 {
		return "the chart has it at " + strings.Join(place, ".")
	} else if place != nil {
		return ""
	}
	saysMore := func(other string, likeness inventory.Likeness) bool {
		isAlike := declared[other] == nil || (declared.Map(other) == nil) == (siblings.Map(key) == nil)
		return likeness == inventory.WordMore && len(other) > len(key) && isAlike
	}
	if nearest := cmp.Or(inventory.NearMiss(key, known, saysMore), inventory.NearMiss(strings.TrimSuffix(key, "s"), known, saysMore)); nearest != "" {
		return "rename it to " + nearest
	}
	return ""
}

func (f *finder) keysBeside(path []string, declared manifest.Object) []string {
	parent := f.WithinChart(path[:len(path)-1])
	known := manifest.SortedKeys(declared)
	start := strings.Join(append(slices.Clip(parent), ""), ".")
	for spelt := range f.Paths {
		if key, isBeside := strings.CutPrefix(spelt, start); isBeside && !strings.Contains(key, ".") {
			known = append(known, key)
		}
	}
	for pair := range f.Pairs {
		if before, key, _ := strings.Cut(pair, "."); len(parent) > 0 && before == parent[len(parent)-1] {
			known = append(known, key)
		}
	}
	return known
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
