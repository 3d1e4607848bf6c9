package uncreatednamespace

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
			Name: "one finding for a namespace",
			Files: `
-- apps/a.yaml --
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
@cm wiki/a b: c
@cm wiki/b b: c
@cm kube-system/c b: c
`,
			Want: []string{`namespace wiki, which nothing creates; add`},
		},
		checktest.Case{
			Name: "a repository that creates none",
			Files: `
-- apps/a.yaml --
@cm wiki/a b: c
`,
		},
		checktest.Case{
			Name: "a release creates its target",
			Files: `
-- apps/a.yaml --
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
@hr web targetNamespace: wiki, install: {createNamespace: true}
@cm wiki/a b: c
`,
		},
		checktest.Case{
			Name: "a change removes one",
			Files: `
-- apps/a.yaml --
@cm shop/a b: c
`,
			Edit: func(_ *model.Snapshot, input *check.Input) {
				input.Baseline = &check.Input{Snapshots: []*model.Snapshot{modeltest.Snapshot(`
-- apps/a.yaml --
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
@cm shop/a b: c
`)}}
			},
			Want: []string{`error .*namespace shop`},
		},
	)
}
