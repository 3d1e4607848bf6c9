package missingsource

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "a unit",
			Files: `
-- clusters/prod/apps.yaml --
@ks far ./far sourceRef: {name: far}
`,
			Want: []string{`Kustomization flux-system/far refers to GitRepository flux-system/far`},
		},
		checktest.Case{
			Name: "the user maps it",
			Files: `
-- clusters/prod/apps.yaml --
@ks far ./far sourceRef: {name: far}
`,
			Edit: func(s *model.Snapshot, _ *check.Input) { s.Mapped = []string{"far"} },
		},
		checktest.Case{
			Name: "the rest of the cluster may declare it",
			Files: `
-- clusters/prod/apps.yaml --
@ks far ./far sourceRef: {name: far}
`,
			Edit: func(s *model.Snapshot, _ *check.Input) { s.Subtree = true },
		},
	)
}
