package kustomize

import (
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Some objects go through flux under another kind, which the last transformer of the build gives them.
const hiddenSuffix = "HiddenFromFlux"

// flux masks and retypes the values of any Secret. Those with a hash suffix
// stay, since their kind is part of the hash; their values are safe in base64.
const hideSecrets = `{"apiVersion": "builtin", "kind": "PatchTransformer", "metadata": {"name": "hide-secrets"},
"patch": "[{\"op\": \"replace\", \"path\": \"/kind\", \"value\": \"Secret` + hiddenSuffix + `\"}]",
"target": {"version": "v1", "kind": "Secret", "annotationSelector": "!internal.config.kubernetes.io/needsHashSuffix"}}`

// In a batch, flux would descend into any Kustomization. They are many, and a patch would write each as JSON and read it again.
const hideUnits = `{"apiVersion": "builtin", "kind": "SuffixTransformer", "metadata": {"name": "hide-units"},
"suffix": "` + hiddenSuffix + `", "fieldSpecs": [{"group": "` + manifest.KustomizeGroup + `", "kind": "Kustomization", "path": "kind"}]}`

// unhide gives an object its own kind back.
func unhide(object manifest.Object) {
	kind := strings.TrimSuffix(object.Kind(), hiddenSuffix)
	if kind == manifest.Secret || kind == manifest.Kustomization {
		object["kind"] = kind
	}
}
