package reconcile

import (
	"fmt"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Limits on how units nest, far above real clusters.
const (
	// MaxDepth is how many units may lie above one.
	MaxDepth   = 32
	maxRepeats = 3 // of them that build the same path of the same source
)

// checkDepth ends a chain of units that would go on for ever.
func checkDepth(lineage []Supplied) error {
	own, above := lineage[0].Object, lineage[1:]
	if len(above) > MaxDepth {
		return fmt.Errorf("%w: units are nested more than %d deep", manifest.ErrLimit, MaxDepth)
	}
	if len(above) <= maxRepeats {
		return nil
	}
	repeats := lists.Filter(above, func(other Supplied) bool { return buildsSamePath(own, other.Object) })
	if len(repeats) > maxRepeats {
		return fmt.Errorf("%w: its path keeps emitting new Kustomizations of itself", manifest.ErrLimit)
	}
	return nil
}

func buildsSamePath(a, b manifest.Object) bool {
	if a.Kind() != manifest.Kustomization || b.Kind() != manifest.Kustomization {
		return false
	}
	hasSameSource := a.Text("spec", "sourceRef", "name") == b.Text("spec", "sourceRef", "name")
	return hasSameSource && a.Path() == b.Path()
}
