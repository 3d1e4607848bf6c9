package resourceset

import (
	"errors"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func TestOnlyAFaultForEveryInputFailsASetWithLiveInputs(t *testing.T) {
	provider := manifest.Object{"kind": manifest.InputProvider}.With("branches", "metadata", "name").With("GitHubBranch", "spec", "type")
	const object = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	for template, fails := range map[string]bool{
		object + "data: {id: '<< inputs.id >>'}":         false,
		object + "data: {own: '<< inputs.unknown >>'}":   false,
		`<< if ne inputs.tag "1.2.3" >>a: b: c<< end >>`: false,
		`<< fail "needs a real input" >>`:                false,
		"<< set dict `a` inputs.id >>\n---\n" + object:   true,
		"<< if inputs.id >>":                             true,
	} {
		set := manifest.Object{"spec": map[string]any{"resourcesTemplate": template, "inputsFrom": []any{}}}
		_, err := Expand(set, []manifest.Object{provider})
		if _, isSkipped := errors.AsType[model.Skip](err); err == nil || isSkipped == fails {
			t.Errorf("%s: %v", template, err)
		}
	}
}
