package missingdependency

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "the name exists in another namespace",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps dependsOn: [{name: web}]
@ks shop/web ./apps
`,
			Want: []string{`set namespace: shop`},
		},
		checktest.Case{
			Name: "a skipped unit may declare it",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps dependsOn: [{name: database}]
@ks far ./far sourceRef: {name: far}
`,
		},
		checktest.Case{
			Name: "the rest of the cluster may declare it",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps dependsOn: [{name: database}]
`,
			Edit: func(s *model.Snapshot, _ *check.Input) { s.Subtree = true },
		},
	)
}
