package unmatchedpatch

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "a patch in a spec",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps patches: [{patch: '[]', target: {kind: ConfigMop, name: a}}]
-- apps/a.yaml --
@cm a b: c
`,
			Want: []string{`clusters/prod/apps.yaml:\d+ .*change the kind to ConfigMap`},
		},
		checktest.Case{
			Name: "a patch in a spec that names nothing",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps patches: [{patch: '[]', target: {kind: Service}}]
`,
			Want: []string{`correct the target`},
		},
		checktest.Case{
			Name: "a patch for all children",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps patches: [{patch: '[]', target: {kind: Kustomization}}]
`,
		},
		checktest.Case{
			Name: "a shared patch that fits one build",
			Files: `
-- clusters/prod/apps.yaml --
@ks a ./a
@ks b ./b
-- a/kustomization.yaml --
{resources: [cm.yaml], components: [../part]}
-- a/cm.yaml --
@cm a b: c
-- b/kustomization.yaml --
components: [../part]
-- part/kustomization.yaml --
patches: [{patch: '[]', target: {kind: ConfigMap}}]
`,
		},
		checktest.Case{
			Name: "a post-renderer",
			Files: `
-- apps/a.yaml --
@hr web postRenderers: [{kustomize: {patches: [{patch: '[]', target: {name: wbe}}]}}]
-- charts/echo/templates/a.yaml --
@cm web b: c
`,
			Want: []string{`apps/a.yaml:\d+ .*change the name to web`},
		},
	)
}
