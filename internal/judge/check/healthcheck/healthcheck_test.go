package healthcheck

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "wait replaces the list",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps wait: true, healthChecks: [{apiVersion: apps/v1, kind: Deployment, name: gone}]
-- apps/a.yaml --
@cm a b: c
`,
		},
		checktest.Case{
			Name: "a unit that waits in turn",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps healthChecks: [{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, name: later}]
@ks later ./apps dependsOn: [{name: apps}]
-- apps/a.yaml --
@cm a b: c
`,
			Want: []string{`waits for it in turn`},
		},
		checktest.Case{
			Name: "another group",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps healthChecks: [{apiVersion: v1, kind: Deployment, name: web}]
-- apps/a.yaml --
@deploy flux-system/web web:1
`,
			Want: []string{`use apiVersion: apps/v1`},
		},
	)
}
