package removedcrd

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestAnalyzer(t *testing.T) {
	const crd = "-- apps/crd.yaml --\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.x.io}, spec: {group: x.io, names: {kind: W}}}"
	const instances = "-- apps/a.yaml --\n{apiVersion: x.io/v1, kind: W, metadata: {name: a}}\n---\n{apiVersion: x.io/v1, kind: W, metadata: {name: b}}"
	leaves := func(isDeleted bool) func(*model.Snapshot, *check.Input) {
		return func(s *model.Snapshot, input *check.Input) {
			input.Baseline = &check.Input{Snapshots: []*model.Snapshot{modeltest.Snapshot(crd, instances)}}
			input.Deleted = map[string]model.IDs{s.Dir: {{Group: manifest.CRDGroup, Kind: manifest.CRD, Name: "ws.x.io"}: isDeleted}}
		}
	}
	analyzer := Analyzer()
	analyzer.Doc = "" // its example needs a review
	checktest.Run(t, analyzer,
		checktest.Case{Name: "deleted", Files: instances, Edit: leaves(true), Want: []string{`apps/a.yaml:1 error .*ws.x.io is deleted, while Git still applies 2 W: a, b`}},
		checktest.Case{Name: "orphaned", Files: instances, Edit: leaves(false)},
		checktest.Case{Name: "its instances go too", Edit: leaves(true)},
		checktest.Case{Name: "no baseline", Files: instances},
	)
}
