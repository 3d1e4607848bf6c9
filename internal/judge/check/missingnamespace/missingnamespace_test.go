package missingnamespace

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "Helm has a default",
			Files: `
-- apps/a.yaml --
@hr web
-- charts/echo/templates/a.yaml --
@cm /a b: c
`,
		},
		checktest.Case{
			Name: "the owner of a subtree may set one",
			Files: `
-- clusters/prod/a.yaml --
@cm /a b: c
`,
			Edit: func(s *model.Snapshot, _ *check.Input) { s.Subtree = true },
		},
	)
}
