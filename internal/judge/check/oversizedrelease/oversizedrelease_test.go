package oversizedrelease

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestAnalyzer(t *testing.T) {
	sized := func(size int, want ...string) checktest.Case {
		edit := func(s *model.Snapshot, _ *check.Input) { modeltest.Named(s, "web").Chart.RecordSize = size }
		return checktest.Case{Name: "a record", Files: "-- apps/a.yaml --\n@hr web", Edit: edit, Want: want}
	}
	analyzer := Analyzer()
	analyzer.Doc = "" // its example needs helm
	checktest.Run(t, analyzer, sized(0), sized(950_000), sized(1_040_000, `warning .* about 0.99 MiB`), sized(2<<20, `apps/a.yaml:\d+ error .* about 2.00 MiB`))
}
