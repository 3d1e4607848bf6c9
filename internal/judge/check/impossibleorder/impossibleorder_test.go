package impossibleorder

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "a CRD from a unit that waits",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps
@ks crds ./crds dependsOn: [{name: apps}]
-- apps/a.yaml --
{apiVersion: x.io/v1, kind: W, metadata: {name: a}}
-- crds/a.yaml --
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.x.io}, spec: {group: x.io, names: {kind: W}}}
`,
			Want: []string{`needs a CRD from Kustomization flux-system/crds`},
		},
		checktest.Case{
			Name: "a retry gets there",
			Files: `
-- clusters/prod/apps.yaml --
@ks apps ./apps
@ks crds ./crds
-- apps/a.yaml --
{apiVersion: x.io/v1, kind: W, metadata: {name: a}}
-- crds/a.yaml --
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.x.io}, spec: {group: x.io, names: {kind: W}}}
`,
		},
		checktest.Case{
			Name: "a CRD beside its instance",
			Files: `
-- apps/a.yaml --
{apiVersion: x.io/v1, kind: W, metadata: {name: a}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.x.io}, spec: {group: x.io, names: {kind: W}}}
`,
		},
	)
}
