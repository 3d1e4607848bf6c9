package unusedvariable

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "another thing of the same family",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps postBuild: {substitute: {APP_UID: '1'}}
-- apps/a.yaml --
@cm a b: '${APP_GID:=1}'
`,
		},
		checktest.Case{
			Name: "the other has its value",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps postBuild: {substitute: {SIZE: a, SIZES: b}}
-- apps/a.yaml --
@cm a b: '${SIZE}'
`,
		},
	)
}
