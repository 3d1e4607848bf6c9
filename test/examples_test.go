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
		rehearse := analyzer.Name == "rehearsal"
		for i, example := range modeltest.Examples(analyzer.Doc) {
			t.Run(fmt.Sprint(analyzer.Name, i), func(t *testing.T) {
				t.Parallel()
				if found := findingsIn(t, example.Mistaken, rehearse); !slices.ContainsFunc(found, func(f check.Finding) bool { return f.Check == analyzer.Name }) {
					t.Errorf("the mistake gives %v", found)
				}
				if found := findingsIn(t, example.Mended, rehearse); len(found) > 0 {
					t.Errorf("the fix gives %v", found)
				}
			})
		}
	}
}

func findingsIn(t *testing.T, files map[string]string, rehearse bool) []check.Finding {
	got := newSandbox(t, files).exec(plugin, "test", "--offline", "-o", "json", fmt.Sprint("--rehearse=", rehearse))
	var result check.Result
	if err := json.Unmarshal([]byte(got.stdout), &result); err != nil {
		t.Fatalf("%v: %s", err, got.stderr)
	}
	return result.Findings
}
