package check

import (
	"slices"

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
