package leftoverfluxv1

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "under no path",
			Files: `
-- legacy/.flux.yaml --
version: 1
`,
		},
	)
}
