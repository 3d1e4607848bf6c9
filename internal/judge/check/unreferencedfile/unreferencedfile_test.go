package unreferencedfile

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "a comment names it",
			Files: `
-- apps/kustomization.yaml --
resources: [] # - ./a.yaml
-- apps/a.yaml --
@cm a b: c
`,
		},
		checktest.Case{
			Name: "it is no manifest",
			Files: `
-- apps/kustomization.yaml --
resources: []
-- apps/values.yaml --
a: b
`,
		},
	)
}
