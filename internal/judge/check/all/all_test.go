package all

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

var update = flag.Bool("update", false, "rewrite the list of checks in the manual")

func TestManualListsTheChecks(t *testing.T) {
	const manual, start, end = "../../../../docs/checks.md", "<!-- Generated from internal/judge/check/*/doc.md -->\n", "<!-- End of what is generated -->\n"
	old, _ := os.ReadFile(manual)
	head, rest, _ := strings.Cut(string(old), start)
	_, tail, _ := strings.Cut(rest, end)
	text := head + start + "\n"
	for _, analyzer := range Analyzers() {
		text += "## " + analyzer.Name + "\n\n" + analyzer.Doc + "\n"
		if len(modeltest.Examples(analyzer.Doc)) == 0 {
			t.Errorf("%s has no example", analyzer.Name)
		}
	}
	text += end + tail
	if *update {
		_ = os.WriteFile(manual, []byte(text), 0o644)
	} else if text != string(old) {
		t.Error("docs/checks.md is out of date; run go test ./internal/judge/check/all -update")
	}
}
