package fluxnotselfmanaged

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "the components are not listed",
			Files: `
-- clusters/prod/flux-system/kustomization.yaml --
resources: [gotk-sync.yaml]
-- clusters/prod/flux-system/gotk-components.yaml --
@cm a b: c
`,
			Want: []string{`flux-system/kustomization.yaml:1 .*add gotk-components.yaml`},
		},
	)
}
