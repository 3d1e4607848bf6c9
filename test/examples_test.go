package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/all"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

// Each example in the text of a check must hold for the real tools too.
func TestExamplesOfChecks(t *testing.T) {
	t.Parallel()
	for _, analyzer := range all.Analyzers() {
		for i, example := range modeltest.Examples(analyzer.Doc) {
			t.Run(fmt.Sprint(analyzer.Name, i), func(t *testing.T) {
				t.Parallel()
				if found := findingsIn(t, analyzer.Name, example.Mended, example.Mistaken); !slices.ContainsFunc(found, func(f check.Finding) bool { return f.Check == analyzer.Name }) {
					t.Errorf("the mistake gives %v", found)
				}
				if found := findingsIn(t, analyzer.Name, example.Mended, example.Mended); len(found) > 0 {
					t.Errorf("the fix gives %v", found)
				}
			})
		}
	}
}

// findingsIn gives a check what it needs beside the files: a baseline, a registry, a policy or a lockdown.
func findingsIn(t *testing.T, name string, baseline, files map[string]string) []check.Finding {
	var result check.Result
	var got outcome
	files = maps.Clone(files)
	switch name {
	case "policy":
		files["apps/policy.yaml"] = `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: team}, spec: {rules: [
			{name: team, match: {resources: {kinds: [ConfigMap]}}, validate: {failureAction: Enforce, pattern: {metadata: {labels: {team: "?*"}}}}}]}}`
	case "cross-namespace":
		files["clusters/prod/controller.yaml"] = `{apiVersion: apps/v1, kind: Deployment,
			metadata: {name: notification-controller, namespace: flux-system, labels: {app.kubernetes.io/part-of: flux}}, spec: {selector: {matchLabels: {a: b}},
			template: {metadata: {labels: {a: b}}, spec: {containers: [{name: manager, image: a, args: [--no-cross-namespace-refs]}]}}}}`
	}
	switch name {
	case "removed-crd":
		s := newSandbox(t, baseline)
		s.write(files)
		got = s.exec(plugin, "test", "--offline", "-o", "json", "--base=HEAD")
	case "new-image":
		s := newSandbox(t, nil)
		o := s.withOrigin()
		o.addImage("podinfo", "6.7.0", []string{"linux/amd64"})
		s.write(map[string]string{"apps/web.yaml": strings.ReplaceAll(files["apps/web.yaml"], "ghcr.io/stefanprodan", o.host()+"/images")})
		var whole review.Result
		if err := json.Unmarshal([]byte(s.exec(plugin, "review", "-o", "json", "--check-images").stdout), &whole); err != nil {
			t.Fatal(err)
		}
		return whole.Test.Findings
	default:
		got = newSandbox(t, files).exec(plugin, "test", "--offline", "-o", "json", fmt.Sprint("--rehearse=", name == "rehearsal"), fmt.Sprint("--kyverno=", name == "policy"))
	}
	if err := json.Unmarshal([]byte(got.stdout), &result); err != nil {
		t.Fatalf("%v: %s", err, got.stderr)
	}
	return result.Findings
}
