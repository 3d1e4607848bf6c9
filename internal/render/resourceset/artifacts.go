package resourceset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file has the providers of the type ExternalArtifact.

const (
	anyNamespace = "*"
	defaultLimit = 100
)

// NamespacesSearched lists those of a provider's selectors. "" stands for all.
func NamespacesSearched(provider manifest.Object) []string {
	var namespaces []string
	for _, selector := range provider.Maps("spec", "selectors") {
		namespaces = append(namespaces, namespaceOf(selector, provider))
	}
	return namespaces
}

func namespaceOf(selector, provider manifest.Object) string {
	if selector.Text("namespace") == anyNamespace {
		return ""
	}
	return cmp.Or(selector.Text("namespace"), provider.ID().Namespace)
}

// WithArtifacts gives a provider the inputs that it exports for those artifacts, given with their labels, which it selects.
func WithArtifacts(provider manifest.Object, artifacts map[manifest.ID]map[string]any, revision string) (manifest.Object, error) {
	selected := model.IDs{}
	for _, written := range provider.Maps("spec", "selectors") {
		selector, err := manifest.SelectorOf(written)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", provider.ID(), err)
		}
		for id, labels := range artifacts {
			isInNamespace := cmp.Or(namespaceOf(written, provider), id.Namespace) == id.Namespace
			hasName := cmp.Or(written.Text("name"), id.Name) == id.Name
			if isInNamespace && hasName && selector.Matches(labels) {
				selected[id] = true
			}
		}
	}
	inputs := []any{}
	for _, id := range slices.SortedFunc(maps.Keys(selected), manifest.ID.Compare) {
		own := map[string]any{"id": checksumID(id.Path()), "name": id.Name, "namespace": id.Namespace, "revision": revision}
		inputs = append(inputs, manifest.Merge(manifest.Merge(provider.Map("spec", "defaultValues"), artifacts[id]), own))
	}
	limit, _ := strconv.ParseUint(manifest.Scalar(provider.Get("spec", "filter", "limit")), 10, 31) // most give none
	return provider.With(inputs[:min(len(inputs), cmp.Or(int(limit), defaultLimit))], "status", "exportedInputs"), nil
}
