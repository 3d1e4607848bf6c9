package model

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Hidden is what the files say that a unit, and the units below it, may read, where the walk could not find out.
type Hidden struct {
	// Reads are the files that their paths lead to.
	Reads Paths
	// MayRead is a looser guess, which counts only for a file that nothing else reads.
	MayRead Paths
	// Names are those of the sources, ConfigMaps and Secrets that they refer to.
	Names []string
	// Emitter is the unit that applies this one, if the walk does not follow it from there.
	Emitter manifest.ID
}

// Paths are starts of the paths of files. The empty one covers every file.
type Paths []string

// Unfollowed is a unit that the walk does not follow, and a changed file or object that it may read.
// With no emitter, it stands for the units below one that is broken in the baseline.
type Unfollowed struct {
	ID, Emitter manifest.ID
	File        string
}

// Covered returns those of the names, which are in order, that start with one of the paths.
func (p Paths) Covered(names []string) []string {
	var covered []string
	for _, start := range p {
		at, _ := slices.BinarySearch(names, start)
		for ; at < len(names) && strings.HasPrefix(names[at], start); at++ {
			covered = append(covered, names[at])
		}
	}
	return lists.Set(covered)
}

// MayName reports whether one of the names is this one, or has a variable that could make it so.
func (h Hidden) MayName(name string) bool {
	return slices.ContainsFunc(h.Names, func(written string) bool { return mayBecome(written, name, false) })
}
