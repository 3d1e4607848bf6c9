package upgrade

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func TestChartNotes(t *testing.T) {
	for annotation, want := range map[string][]string{
		"":                      nil,
		"- as before":           nil,
		"- One\n- \"Two: too\"": {"One", "Two: too"},
		"- {kind: fixed, description: A}\n- {kind: removed, description: B}": {"removed: B", "fixed: A"},
		"- [unclosed\n  line": {"- [unclosed line"},
		"- Fix: a colon":      {`{"Fix":"a colon"}`},
	} {
		var got []string
		for _, point := range chartNotes(model.About{Changes: "- as before"}, model.About{Changes: annotation}) {
			got = append(got, point.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q", annotation, got)
		}
	}
}

func TestLongDefaultsShowWhereTheyDiffer(t *testing.T) {
	start := strings.Repeat("same ", 40)
	if was, is := briefly(start+"old", start+"new"); !strings.HasSuffix(was, "old") || !strings.HasSuffix(is, "new") || len(was) > 60 {
		t.Errorf("got %q and %q", was, is)
	}
}
