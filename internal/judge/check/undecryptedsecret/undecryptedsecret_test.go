package undecryptedsecret

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "it opts out",
			Files: `
-- apps/a.yaml --
{apiVersion: v1, kind: Secret, sops: {mac: 'ENC[x]'}, metadata: {name: a, annotations: {kustomize.toolkit.fluxcd.io/decrypt: disabled}}}
`,
		},
	)
}
