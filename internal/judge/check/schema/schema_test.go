package schema

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "a wrong type",
			Files: `
-- apps/a.yaml --
@deploy web web:1 replicas: two
`,
			Want: []string{`apps/a.yaml:8 error .*spec.replicas has the type string`},
		},
		checktest.Case{
			Name: "a variable that nothing substitutes",
			Files: `
-- apps/a.yaml --
@deploy web web:1 replicas: '${COUNT}'
`,
			Want: []string{`spec.replicas .*variables in postBuild`},
		},
		checktest.Case{
			Name: "a stand-in is no mistake",
			Files: `
-- apps/a.yaml --
@deploy web web:1 replicas: placeholder-count
`,
			Edit: func(s *model.Snapshot, _ *check.Input) {
				modeltest.Named(s, "apps").StandIns = secret.StandIns{"placeholder-count"}
			},
		},
		checktest.Case{
			Name: "a real value that looks like a stand-in is one",
			Files: `
-- apps/a.yaml --
@deploy web web:1 replicas: placeholder-count
`,
			Want: []string{`spec.replicas`},
		},
		checktest.Case{
			Name: "unknown kinds",
			Files: `
-- apps/a.yaml --
{apiVersion: apps/v1, kind: Deploymnet, metadata: {name: a}}
-- apps/b.yaml --
{apiVersion: app/v1, kind: Deployment, metadata: {name: b}}
-- apps/c.yaml --
{apiVersion: example.com/v1, kind: Widget, metadata: {name: c}}
`,
			Want: []string{`rename the kind to Deployment`, `use apiVersion: apps/v1`},
		},
		checktest.Case{
			Name: "data that is not base64",
			Files: `
-- apps/a.yaml --
{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {k: "a b"}}
`,
			Want: []string{`data.k is not base64`},
		},
	)
}
