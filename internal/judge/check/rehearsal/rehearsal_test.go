package rehearsal

import (
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestVerdictsBecomeFindings(t *testing.T) {
	snapshot := modeltest.Snapshot("-- apps/a.yaml --\n@cm a k: v\n@cm b k: v\n@cm c k: v")
	apps := modeltest.Named(snapshot, "apps")
	rehearsal := &model.Rehearsal{Server: "1.34.0"}
	for i, result := range []model.Result{model.Refused, model.RefusedWhenNew, model.NoDefinition} {
		rehearsal.Verdicts = append(rehearsal.Verdicts, model.Verdict{Unit: apps.ID, Object: apps.Objects[i].ID(), Result: result, Message: "no", Field: []string{"data", "k"}})
	}
	result := check.Run([]check.Analyzer{Analyzer()}, check.Input{Snapshots: []*model.Snapshot{snapshot}, Rehearsals: map[string]*model.Rehearsal{snapshot.Dir: rehearsal}})
	if result.Errors != 1 || result.Warnings != 1 || result.Findings[0].Place() != "apps/a.yaml:4" {
		t.Errorf("%+v", result.Findings)
	}
	if len(result.Notices) != 2 || !strings.Contains(result.Notices[1], "no CRD is available") {
		t.Errorf("%q", result.Notices)
	}
}
