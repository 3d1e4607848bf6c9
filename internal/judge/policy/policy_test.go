package policy

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func TestRulesThatNeedMoreThanFiles(t *testing.T) {
	for rule, want := range map[string]string{
		`{context: [{name: a, variable: {jmesPath: request.object.spec}}]}`:           "",
		`{validate: {pattern: {subjects: [{context: [{apiCall: x}]}]}}}`:              "",
		`{validations: [{expression: "object.spec.ports.all(p, p.name != 'http')"}]}`: "",
		`{context: [{name: a, globalReference: {name: b}}]}`:                          needsService,
		`{context: [{name: a, configMap: {name: "{{ b }}"}}]}`:                        needsService,
		`{context: [{name: a, imageRegistry: {reference: b}}]}`:                       needsRegistry,
		`{verifyImages: [{imageReferences: ["*"]}]}`:                                  needsRegistry,
		`{preconditions: {all: [{key: "{{ is_external_url('a') }}"}]}}`:               needsService,
		`{variables: [{name: a, expression: "(http)"}]}`:                              needsService,
		`{validations: [{messageExpression: "image.GetMetadata('a')"}]}`:              needsRegistry,
		`{exclude: {any: [{clusterRoles: [cluster-admin]}]}}`:                         needsUser,
		`{match: {any: [{resources: {operations: [DELETE]}}]}}`:                       needsOld,
	} {
		fields, err := manifest.DecodeMap([]byte(rule))
		if got := needOf(fields); err != nil || got != want {
			t.Errorf("%s: got %q, %v", rule, got, err)
		}
	}
}

func TestKyvernosOwnFilters(t *testing.T) {
	p := &Plan{filters: "[Event,*,*] [*/*,kube-system,*]\n[ConfigMap,kyverno,kyverno-*] [Pod/binding,*,*]"}
	for id, want := range map[manifest.ID]bool{
		{Kind: "Pod", Namespace: "kube-system", Name: "a"}:           true,
		{Kind: "ConfigMap", Namespace: "kyverno", Name: "kyverno-a"}: true,
		{Kind: "Pod", Namespace: "default", Name: "a"}:               false,
		{Kind: "Namespace", Name: "a"}:                               false,
	} {
		if got := p.isFilteredOut(id); got != want {
			t.Errorf("%s: %t", id, got)
		}
	}
}
