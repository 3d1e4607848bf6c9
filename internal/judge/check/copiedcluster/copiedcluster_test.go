package copiedcluster

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestCopies(t *testing.T) {
	const instance = "{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, metadata: {name: flux}, spec: {sync: {path: ./clusters/prod}}}"
	for name, c := range map[string]struct {
		files, rootDir, want string
	}{
		"a second instance":  {"-- clusters/west/flux.yaml --\n" + instance, "clusters/prod", "clusters/west/flux.yaml:1"},
		"a template for one": {"-- bootstrap/templates/flux.yaml --\n" + instance, "clusters/prod", ""},
		"a root":             {"-- clusters/prod/flux-system/notes.txt --\npath: clusters/east\n-- clusters/east/a.txt --\na", "clusters/east", "clusters/prod/flux-system/notes.txt:1"},
	} {
		snapshot := modeltest.Snapshot(c.files)
		snapshot.FromInstance, snapshot.RootDir = true, c.rootDir
		got := ""
		for _, finding := range check.Run([]check.Analyzer{Analyzer()}, check.Input{Snapshots: []*model.Snapshot{snapshot}}).Findings {
			got += finding.Place()
		}
		if got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
