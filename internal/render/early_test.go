package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/bootstrap"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk/walktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

func TestChildrenStartOnlyOnAFairGuess(t *testing.T) {
	const layers = "-- apps/a.yaml --\n@ks inner ./inner\n-- inner/a.yaml --\n@ks deeper ./apps\n"
	for name, c := range map[string]struct{ files, want string }{
		"one level":      {layers, "job.Build apps"},
		"no units below": {"", ""},
		"a version":      {layers + "-- clusters/prod/apps.yaml --\n@ks apps ./apps postBuild: {substitute: {A: b}}", "job.FluxVersion job.FluxVersion job.Build apps"},
		"another source": {layers + "-- clusters/prod/apps.yaml --\n@ks apps ./apps sourceRef: {name: far}\n@GitRepository far url: 'https://a.invalid/b'", ""},
		"a patch":        {layers + "-- clusters/prod/kustomization.yaml --\n{resources: [apps.yaml, flux-system/gotk-sync.yaml], patches: [{patch: '{kind: A}'}]}", ""},
	} {
		runner := walktest.NewRunner()
		startChildren(t.Context(), bootstrap.Finder{Runner: runner, Index: &discover.Index{}}, nil, walktest.Side(c.files), discover.Root{Dir: "clusters/prod"})
		var got []string
		for _, j := range runner.Jobs() {
			switch spec := j.Spec.(type) {
			case job.Build:
				got = append(got, "job.Build "+spec.Name.Name)
			case job.Survey:
				if !spec.Source.Local {
					t.Errorf("%s: a source is fetched", name)
				}
			default:
				got = append(got, fmt.Sprintf("%T", spec))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
