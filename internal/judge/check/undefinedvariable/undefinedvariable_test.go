package undefinedvariable

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "strict Flux refuses it",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps postBuild: {substitute: {A: a}}
-- apps/a.yaml --
@cm a b: '${OTHER}'
`,
			Edit: func(s *model.Snapshot, _ *check.Input) { s.Flux.Minor = 9 },
			Want: []string{`apps/a.yaml:4 error .*Flux 2.9.8 refuses`},
		},
		checktest.Case{
			Name: "a skipped unit may supply it",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps postBuild: {substitute: {A: a}, substituteFrom: [{kind: ConfigMap, name: more, optional: true}]}
@ks far ./far sourceRef: {name: far}
-- apps/a.yaml --
@cm a b: '${OTHER}'
`,
		},
	)
}
