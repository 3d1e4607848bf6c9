package mix_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/mix"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk/walktest"
)

// mixesOf words each mix of one unit that renders, with the names of its objects.
func mixesOf(t *testing.T, name, base, change string) string {
	runner := walktest.NewRunner()
	files := walktest.Side(base, change)
	before := runner.Finish(t, walk.Start(runner.Root(t, walktest.Side(base))), walktest.Everything())
	after := runner.Finish(t, walk.Start(runner.Root(t, files)), walktest.Everything())
	id := modeltest.Named(before.Snapshot(), name).ID
	answers, err := mix.Answer(t.Context(), walk.Walker{Runner: runner}, mix.Change{Before: before, After: after, Files: files}, []manifest.ID{id})
	if err != nil {
		t.Fatal(err)
	}
	if answers[id].Reply == model.Unknown {
		return "unknown: " + answers[id].Why
	}
	var lines []string
	for _, one := range answers[id].Mixes {
		var names []string
		for _, object := range one.Objects {
			names = append(names, object.ID().Name)
		}
		lines = append(lines, fmt.Sprint(one, ": ", names))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestWhichMixesFluxMayRun(t *testing.T) {
	const (
		specs     = "\n-- clusters/prod/apps.yaml --\n@ks config ./config\n@GitRepository second url: 'https://git.example.invalid/fleet', ref: {branch: main}\n"
		from      = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}"
		second    = "sourceRef: {name: second}"
		oldFiles  = "\n-- config/a.yaml --\n@cm flux-system/vars A: a\n-- apps/a.yaml --\n@pvc old-${A:=none}"
		newFiles  = "\n-- config/a.yaml --\n@cm flux-system/vars B: b\n-- apps/a.yaml --\n@pvc new-${B:=none}"
		oldConfig = "the old ConfigMap flux-system/vars on the new files: [new-none]"
		oldSpec   = "its old spec on the new files: [new-none]"
		inline    = "postBuild: {substitute: {A: a}}"
		renamed   = "postBuild: {substitute: {B: b}}"
	)
	for name, c := range map[string]struct{ was, is, want string }{
		"the ConfigMap may come late":    {from, from, oldConfig},
		"dependsOn brings it first":      {from + ", dependsOn: [{name: config}]", from + ", dependsOn: [{name: config}]", ""},
		"but not with a readyExpr":       {from + ", dependsOn: [{name: config, readyExpr: 'true'}]", from + ", dependsOn: [{name: config, readyExpr: 'true'}]", oldConfig},
		"nor with another source":        {from + ", dependsOn: [{name: config}], " + second, from + ", dependsOn: [{name: config}], " + second, oldConfig + "\nthe old files on the new ConfigMap flux-system/vars: [old-none]"},
		"the spec may come late":         {inline, renamed, oldSpec},
		"dependsOn on the parent":        {inline + ", dependsOn: [{name: flux-system}]", renamed, ""},
		"a new dependsOn comes too late": {inline, renamed + ", dependsOn: [{name: flux-system}]", oldSpec},
		"a second source may come late":  {inline + ", " + second, renamed + ", " + second, oldSpec + "\nthe old files on its new spec: [old-none]"},
		"a suspended spec does not run":  {inline + ", suspend: true", renamed, ""},
		"only the files change":          {inline, inline, ""},
		"a source that is not known":     {inline, "sourceRef: {name: other}", ""},
	} {
		if got := mixesOf(t, "apps", specs+"@ks apps ./apps "+c.was+oldFiles, specs+"@ks apps ./apps "+c.is+newFiles); got != c.want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestMixesOfRemovedUnitsAndReleases(t *testing.T) {
	const (
		apps     = "\n-- clusters/prod/apps.yaml --\n"
		release  = "\n-- apps/a.yaml --\n@hr web "
		follows  = "chart: {spec: {reconcileStrategy: Revision}}"
		newChart = "\n-- charts/echo/more.yaml --\nedited"
		valued   = "valuesFrom: [{kind: ConfigMap, name: values}]"
	)
	for name, c := range map[string]struct{ unit, base, change, want string }{
		"a removed Kustomization runs until it is pruned": {
			"db", apps + "@ks db ./db\n-- db/a.yaml --\n@pvc a\n@pvc b", apps + "@ks apps ./apps\n-- db/a.yaml --\n@pvc a", "its old spec on the new files: [a]",
		},
		"unless it waits for its parent": {
			"db", apps + "@ks db ./db dependsOn: [{name: flux-system}]\n-- db/a.yaml --\n@pvc a", apps + "@ks apps ./apps\n-- db/a.yaml --\n@pvc b", "",
		},
		"a HelmChart lags behind its source": {
			"web", release + follows, release + follows + ", values: {emit: ['@pvc a']}" + newChart,
			"its old spec on the new files: [web]\nthe old files on its new spec: [a web]",
		},
		"a chart with no new version stays": {"web", release, release + "values: {emit: ['@pvc a']}" + newChart, "the old files on its new spec: [a web]"},
		"a release waits for the HelmChart of its spec": {
			"web", release + follows, release + "chart: {spec: {reconcileStrategy: Revision, interval: 1m}}" + newChart, "its old spec on the new files: [web]",
		},
		"a ConfigMap is applied before the release beside it": {
			"web", release + valued + "\n@cm values values.yaml: 'a: 1'", release + valued + ", timeout: 1m\n@cm values values.yaml: 'a: 2'",
			"its old spec on the new ConfigMap default/values: [web]",
		},
		"and is pruned after it": {
			"web", release + "valuesFrom: [{kind: ConfigMap, name: values, optional: true}]\n@cm values values.yaml: 'a: 1'", release, "",
		},
		"a chart is not known to prune it last": {
			"inner", release + `values: {emit: ["@hr inner valuesFrom: [{kind: ConfigMap, name: values, optional: true}]", "@cm values values.yaml: 'a: 1'"]}`,
			release + `values: {emit: ["@hr inner"]}`, "its old spec on a cluster without ConfigMap default/values: [inner]",
		},
		"a ConfigMap that has not come yet fails the release": {
			"web", apps + "@ks apps ./apps\n@ks more ./more\n-- more/a.yaml --\n@pvc a" + release, "\n-- more/a.yaml --\n@cm values values.yaml: 'a: 1'" + release + valued,
			"",
		},
	} {
		want := strings.Join(slices.Sorted(strings.SplitSeq(c.want, "\n")), "\n")
		if got := mixesOf(t, c.unit, c.base, c.change); got != want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestTooManyMixesAreUnknown(t *testing.T) {
	files := func(value string) string {
		var maps, references []string
		for i := range 9 {
			maps = append(maps, fmt.Sprintf("@cm flux-system/c%d V%[1]d: %s", i, value))
			references = append(references, fmt.Sprintf("{kind: ConfigMap, name: c%d}", i))
		}
		return "-- clusters/prod/apps.yaml --\n@ks apps ./apps postBuild: {substituteFrom: [" + strings.Join(references, ", ") + "]}\n" +
			strings.Join(maps, "\n") + "\n-- apps/a.yaml --\n@pvc a\n"
	}
	if got := mixesOf(t, "apps", files("a"), files("b")); !strings.HasPrefix(got, "unknown: so many of its inputs change") {
		t.Errorf("%.200s", got)
	}
}
