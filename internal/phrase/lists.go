// Package phrase has the parts of sentences that many messages share: counts, lists of names and suggestions.
package phrase

import (
	"fmt"
	"iter"
	"strings"
)

// Count gives "1 object" or "2 objects".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// FirstNames lists up to limit names, and says how many more there are.
func FirstNames(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

// Groups collects names under keys, each once, in the order in which they first come. The zero value is ready.
type Groups[K comparable] struct {
	keys  []K
	names map[K][]string
	seen  map[member[K]]bool
}

type member[K comparable] struct {
	key  K
	name string
}

// Add puts a name under a key.
func (g *Groups[K]) Add(key K, name string) {
	if g.names == nil {
		g.names = map[K][]string{}
		g.seen = map[member[K]]bool{}
	}
	if g.names[key] == nil {
		g.keys = append(g.keys, key)
	}
	if !g.seen[member[K]{key, name}] {
		g.seen[member[K]{key, name}] = true
		g.names[key] = append(g.names[key], name)
	}
}

// All yields each key with its names.
func (g *Groups[K]) All() iter.Seq2[K, []string] {
	return func(yield func(K, []string) bool) {
		for _, key := range g.keys {
			if !yield(key, g.names[key]) {
				return
			}
		}
	}
}
