// Package checktest tests an analyzer on snapshots that are made in memory.
package checktest

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

// Case is a repository, as modeltest.Files reads it, and what an analyzer must find there.
type Case struct {
	Name  string
	Files string
	// Edit changes what files cannot say, or is nil.
	Edit func(*model.Snapshot, *check.Input)
	// Want has a regular expression for each finding, which reads "FILE:LINE SEVERITY MESSAGE; FIX".
	Want []string
}

// Run holds that the analyzer's examples and these cases come out as they say.
func Run(t *testing.T, analyzer check.Analyzer, cases ...Case) {
	t.Helper()
	schemas := &schema.Catalog{}
	findings := func(snapshot *model.Snapshot, edit func(*model.Snapshot, *check.Input)) []check.Finding {
		input := check.Input{Snapshots: []*model.Snapshot{snapshot}, Schemas: schemas}
		if edit != nil {
			edit(snapshot, &input)
		}
		return check.Run([]check.Analyzer{analyzer}, input).Findings
	}
	for _, c := range cases {
		var got []string
		for _, f := range findings(modeltest.Snapshot(c.Files), c.Edit) {
			got = append(got, fmt.Sprintf("%s %s %s; %s", f.Place(), f.Severity, f.Message, f.Fix))
		}
		if !slices.EqualFunc(c.Want, got, func(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }) {
			t.Errorf("%s:\ngot  %q\nwant %q", c.Name, got, c.Want)
		}
	}
	for i, example := range modeltest.Examples(analyzer.Doc) {
		if found := findings(modeltest.SnapshotOf(example.Mistaken), nil); len(found) == 0 {
			t.Errorf("example %d: the mistake is not found", i+1)
		}
		if found := findings(modeltest.SnapshotOf(example.Mended), nil); len(found) > 0 {
			t.Errorf("example %d: the fix gives %v", i+1, found)
		}
	}
}
