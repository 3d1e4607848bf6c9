package build

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "a fault in no file lies at the unit",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./gone
`,
			Want: []string{`^clusters/prod/apps.yaml:2 error .*path gone: not found`},
		},
		checktest.Case{
			Name: "the root lies in its own file",
			Files: `
-- apps/a.yaml --
@cm a b: c
`,
			Edit: func(s *model.Snapshot, _ *check.Input) {
				s.Root.Outcome = model.Outcome{State: model.Failed, Failure: model.Failure{Faults: []model.Fault{{Cause: "broken"}}}}
			},
			Want: []string{`^clusters/prod/flux-system/gotk-sync.yaml:\d+ .*broken`},
		},
		checktest.Case{
			Name: "generators that did not run are no fault",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./gone
`,
			Edit: func(s *model.Snapshot, _ *check.Input) { modeltest.Named(s, "apps").Failure.Blame = model.NoConsent },
		},
	)
}
