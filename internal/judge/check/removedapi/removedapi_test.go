package removedapi

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "Kubernetes, once its version is given",
			Files: `
-- apps/a.yaml --
{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a}}
`,
			Edit: func(s *model.Snapshot, _ *check.Input) {
				s.KubeVersion = model.KubeVersion{Minor: 30, StatedIn: "a file"}
			},
			Want: []string{`error .*Kubernetes 1.25 removed; move it to batch/v1`},
		},
		checktest.Case{
			Name: "Flux, in a version that is given",
			Files: `
-- apps/a.yaml --
{apiVersion: image.toolkit.fluxcd.io/v1beta1, kind: ImagePolicy, metadata: {name: a}}
`,
			Edit: func(s *model.Snapshot, _ *check.Input) { s.Flux.Given = true },
			Want: []string{`error .*Flux 2.7 removed`},
		},
	)
}
