package duplicateobject

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "equal content",
			Files: `
-- apps/a.yaml --
@cm a b: c
-- clusters/prod/a.yaml --
@cm a b: c
`,
		},
		checktest.Case{
			Name: "owner labels do not count",
			Files: `
-- apps/a.yaml --
@pvc a labels: {kustomize.toolkit.fluxcd.io/name: apps}
-- clusters/prod/a.yaml --
@pvc a
`,
		},
		checktest.Case{
			Name: "made to be shared",
			Files: `
-- apps/a.yaml --
@pvc a annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}
-- clusters/prod/a.yaml --
@pvc a
`,
		},
	)
}
