package test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/all"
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

// findingsIn takes the baseline only for the check that needs one.
func findingsIn(t *testing.T, name string, baseline, files map[string]string) []check.Finding {
	var result check.Result
	var got outcome
	if name == "removed-crd" {
		s := newSandbox(t, baseline)
		s.write(files)
		got = s.exec(plugin, "test", "--offline", "-o", "json", "--base=HEAD")
	} else {
		got = newSandbox(t, files).exec(plugin, "test", "--offline", "-o", "json", fmt.Sprint("--rehearse=", name == "rehearsal"))
	}
	if err := json.Unmarshal([]byte(got.stdout), &result); err != nil {
		t.Fatalf("%v: %s", err, got.stderr)
	}
	return result.Findings
}
