package removedcrd

import (
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestAnalyzer(t *testing.T) {
	const crd = "-- apps/crd.yaml --\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.x.io}, spec: {group: x.io, names: {kind: W}}}"
	const instances = "-- apps/a.yaml --\n{apiVersion: x.io/v1, kind: W, metadata: {name: a}}\n---\n{apiVersion: x.io/v1, kind: W, metadata: {name: b}}"
	leaves := func(isDeleted bool) func(*model.Snapshot, *check.Input) {
		return func(_ *model.Snapshot, input *check.Input) {
			old := crd
			if !isDeleted {
				old = strings.Replace(crd, "name: ws.x.io", "name: ws.x.io, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}", 1)
			}
			input.Baseline = &check.Input{Snapshots: []*model.Snapshot{modeltest.Snapshot(old, instances)}}
		}
	}
	analyzer := Analyzer()
	analyzer.Doc = "" // its example needs a review
	checktest.Run(t, analyzer,
		checktest.Case{Name: "deleted", Files: instances, Edit: leaves(true), Want: []string{`apps/a.yaml:1 error .*ws.x.io is deleted, while Git still applies 2 W: a, b`}},
		checktest.Case{Name: "orphaned", Files: instances, Edit: leaves(false)},
		checktest.Case{Name: "its instances go too", Files: "-- apps/a.yaml --\n@cm a b: c", Edit: leaves(true)},
		checktest.Case{Name: "no baseline", Files: instances},
	)
}
