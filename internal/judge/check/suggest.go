package check

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// Suggestion says how to turn a reference into one to the nearest existing object of its kind, or is "".
func Suggestion(missing manifest.ID, existing model.IDs) string {
	var names, namespaces []string
	for id := range existing {
		switch {
		case !id.Is(missing.Group, missing.Kind):
		case id.Name == missing.Name:
			namespaces = append(namespaces, id.Namespace)
		case id.Namespace == missing.Namespace:
			names = append(names, id.Name)
		}
	}
	if len(namespaces) > 0 {
		return "set namespace: " + slices.Min(namespaces) + ", where one of that name is"
	}
	if nearest := phrase.Nearest(missing.Name, names); nearest != "" {
		return "rename it to " + nearest
	}
	return ""
}

// HasEvidence reports whether a reference to what was not found is worth a warning, although something unseen could supply it.
// That holds if the change brings the reference, or if a name that exists is close to it.
func (c Cluster) HasEvidence(name inventory.Name, absence inventory.Absence, isNew bool) bool {
	if absence.Explained {
		return isNew || c.Inventory().Slip(name) != ""
	}
	return isNew || c.Inventory().Meant(name) != ""
}
