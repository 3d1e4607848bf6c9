package dependencycycle

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "two units",
			Files: `
-- clusters/prod/apps.yaml --
@ks a ./apps dependsOn: [{name: b}]
@ks b ./apps dependsOn: [{name: a}]
`,
			Want: []string{`flux-system/a -> flux-system/b -> flux-system/a`},
		},
		checktest.Case{
			Name: "none of them is selected",
			Files: `
-- clusters/prod/apps.yaml --
@ks a ./apps dependsOn: [{name: a}]
`,
			Edit: func(_ *model.Snapshot, in *check.Input) { in.Selection.Name = "flux-system" },
		},
	)
}
