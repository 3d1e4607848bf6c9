package resourceset

import (
	"errors"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file tries a set whose inputs only a cluster knows.

// badOutput is a template that runs, and gives no YAML.
type badOutput struct{ error }

// faultForEveryInput returns an error that no input could mend, or nil.
// That is one in a template's syntax, or output that is no YAML with two stand-ins that have nothing in common.
func faultForEveryInput(set manifest.Object, providers []manifest.Object) error {
	var fault error
	for _, standIn := range []string{"example", "1.2.3"} {
		supplied := slices.Clone(providers)
		for i, provider := range providers {
			if provider.Text("spec", "type") != "Static" && provider.Get("status", "exportedInputs") == nil {
				supplied[i] = provider.With([]any{standInInputs(provider, standIn)}, "status", "exportedInputs")
			}
		}
		_, fault = Expand(set, supplied)
		_, isBadOutput := errors.AsType[badOutput](fault)
		_, isBadSyntax := errors.AsType[badSyntax](fault)
		if !isBadOutput && !isBadSyntax {
			return nil
		}
	}
	return fault
}

// badSyntax is a template that does not parse.
type badSyntax struct{ error }

// standInInputs has the fields that any kind of provider exports.
func standInInputs(provider manifest.Object, standIn string) map[string]any {
	inputs := map[string]any{"labels": []any{standIn}}
	for _, field := range []string{"id", "sha", "branch", "author", "title", "tag", "digest", "name", "namespace", "revision"} {
		inputs[field] = standIn
	}
	return manifest.Merge(inputs, provider.Map("spec", "defaultValues"))
}
