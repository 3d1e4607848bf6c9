package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/bootstrap"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk/walktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

func TestChildrenStartOnlyOnAFairGuess(t *testing.T) {
	const layers = "-- apps/a.yaml --\n@ks inner ./inner\n-- inner/a.yaml --\n@ks deeper ./apps\n"
	const twoApps = "-- apps/a.yaml --\n@ks changed ./changed\n@ks same ./same\n-- changed/a.yaml --\n@cm a b: c\n-- same/a.yaml --\n@cm d e: f\n"
	patched := func(patch string) string {
		return "-- clusters/prod/apps.yaml --\n@ks apps ./apps patches: [{target: {kind: Kustomization}, patch: '" + patch + "'}]"
	}
	for name, c := range map[string]struct{ files, want string }{
		"as many as processes": {layers, "apps inner"},
		"no units below":       {"", ""},
		"a version":            {layers + "-- clusters/prod/apps.yaml --\n@ks apps ./apps postBuild: {substitute: {A: b}}", "apps inner job.FluxVersion"},
		"another source":       {layers + "-- clusters/prod/apps.yaml --\n@ks apps ./apps sourceRef: {name: far}\n@GitRepository far url: 'https://a.invalid/b'", ""},
		"an unclear patch":     {layers + "-- clusters/prod/kustomization.yaml --\n{resources: [apps.yaml, flux-system/gotk-sync.yaml], patches: [{patch: '{kind: A}'}]}", ""},
		"a changed file":       {twoApps, "apps changed"},
		"a patch that merges":  {twoApps + patched("{spec: {path: ./same}}"), "apps"},
		"a patch that deletes": {twoApps + patched("{$patch: delete}"), "apps"},
	} {
		runner := walktest.NewRunner()
		ahead := early{finder: bootstrap.Finder{Runner: runner, Index: &discover.Index{}}, processes: 2}
		ahead.start(t.Context(), walktest.Side(c.files), discover.Root{Dir: "clusters/prod"}, func(file string) bool { return file == "changed/a.yaml" })
		var got []string
		for _, j := range runner.Jobs() {
			switch spec := j.Spec.(type) {
			case job.Build:
				if spec.Name.Name != "flux-system" {
					got = append(got, spec.Name.Name)
				}
			case job.Survey:
				if !spec.Source.Local {
					t.Errorf("%s: a source is fetched", name)
				}
			default:
				got = append(got, fmt.Sprintf("%T", spec))
			}
		}
		if strings.Join(lists.Set(got), " ") != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAGuessPlacesWhatIsGenerated(t *testing.T) {
	runner := walktest.NewRunner()
	side := walktest.Side(`
-- apps/kustomization.yaml --
{namespace: team, resources: [a.yaml], configMapGenerator: [{name: versions, literals: [TAG=v2]}]}
-- apps/a.yaml --
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: web, namespace: team}, spec: {path: ./web,
  sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}, postBuild: {substituteFrom: [{kind: ConfigMap, name: versions}]}}}
-- web/a.yaml --
@cm a tag: '${TAG}'
`)
	ahead := early{finder: bootstrap.Finder{Runner: runner, Index: &discover.Index{}}, processes: 2}
	ahead.start(t.Context(), side, discover.Root{Dir: "clusters/prod"}, func(string) bool { return true })
	tag := ""
	for _, j := range runner.Jobs() {
		if build, isBuild := j.Spec.(job.Build); isBuild && build.Name.Name == "web" {
			tag = build.Variables["TAG"]
		}
	}
	if tag != "v2" {
		t.Errorf("the build starts with the tag %q", tag)
	}
}
