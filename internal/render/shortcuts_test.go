package render_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache/store"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/run"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk/walktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// fleet has clusters that share a root with a large CRD. Below it are variables, patches, a Secret, a chart and a unit that fails.
func fleet(seed, clusters int) *source.Side {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	const forReleases = `patches: [{patch: "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: default}, spec: {timeout: 9m}}"}]`
	var many strings.Builder
	for i := range 40 {
		fmt.Fprintf(&many, "@cm c%d a: %s\n", i, pick("plain", "plain", "'${ZONE}'", "'$${kept}'", "'010'", `"two\nlines"`))
	}
	texts := []string{`
-- clusters/prod/flux-system/gotk-sync.yaml --
-- clusters/prod/apps.yaml --
-- shared/kustomization.yaml --
resources: [crd.yaml, units.yaml]
-- shared/crd.yaml --
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ws.x.io
spec:
  group: x.io
  names: {kind: W, plural: ws}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: ` + strings.Repeat("text", 30_000) + `
        enum: [y, "1.10", 1.10, "${ZONE:=none}"]
-- shared/units.yaml --
@ks layer ./layer
@ks many ./many postBuild: {substitute: {ZONE: '${ZONE}'}}
@ks broken ./broken
@ks strict ./strict
-- layer/a.yaml --
@ks apps ./apps ` + forReleases + `
@ks plain ./plain ` + pick("namePrefix: a-", "nameSuffix: -z") + `
@ks same ./many postBuild: {substitute: {ZONE: fixed}}, targetNamespace: same
@ks again ./many postBuild: {substitute: {ZONE: fixed}}, targetNamespace: same
-- apps/a.yaml --
@hr web values: {a: ` + pick("one", "two") + `}, postRenderers: [{kustomize: {images: [{name: web, newTag: '2'}]}}]
-- plain/a.yaml --
@secret login count: '1'
@cm a b: c
-- plain/b.yaml --
@cm b b: c
-- broken/a.yaml --
@cm twice a: b
@cm twice a: c
-- charts/echo/Chart.yaml --
{apiVersion: v2, name: echo, version: 1.0.0}
-- charts/echo/templates/a.yaml --
@deploy web web:1
-- many/a.yaml --
` + many.String(), strictReleases()}
	for i := range clusters {
		dir := fmt.Sprint("clusters/c", i)
		texts = append(texts,
			"-- "+dir+"/kustomization.yaml --\nresources: [../../shared, flux-system/gotk-sync.yaml]",
			"-- "+dir+"/flux-system/gotk-sync.yaml --\n@GitRepository flux-system url: 'https://git.example.invalid/fleet'\n"+
				"@ks flux-system "+dir+" postBuild: {substitute: {ZONE: "+pick("west", "east")+fmt.Sprint(i)+"}}")
	}
	return walktest.Side(texts...)
}

// strictReleases share a chart with a large schema. Its templates change its values, and the schemas refuse three of them.
// Its only object ends in blank lines, and in one release has the kind that Helm prints first.
func strictReleases() string {
	text := `
-- charts/strict/Chart.yaml --
{apiVersion: v2, name: strict, version: 1.0.0, dependencies: [{name: inner, version: 1.0.0, alias: other}]}
-- charts/strict/values.yaml --
count: 1
-- charts/strict/values.schema.json --
{"required": ["count"], "properties": {"count": {"type": "integer"}}, "description": "` + strings.Repeat("text", 10_000) + `"}
-- charts/strict/templates/deep/below/a.yaml --
{{ $was := .Values.count }}{{ $_ := set .Values "count" 1 }}
apiVersion: v1
kind: {{ .Values.kind | default "ConfigMap" }}
metadata: {name: "{{ .Release.Name }}-{{ $was }}"}
description: |+
  text{{ "\n\n\n" }}
-- charts/strict/charts/inner/Chart.yaml --
{apiVersion: v2, name: inner, version: 1.0.0}
-- charts/strict/charts/inner/values.schema.json --
{"properties": {"mode": {"$ref": "#/definitions/mode"}}, "definitions": {"mode": {"enum": ["fast"]}}}
-- strict/a.yaml --
`
	for i, values := range []string{"", "count: 2", "count: many", "count: null", "other: {mode: fast}", "other: {mode: slow}", "kind: PriorityClass"} {
		text += fmt.Sprintf("@hr strict%d chart: {spec: {chart: ./charts/strict}}, values: {%s}\n", i, values)
	}
	return text
}

type wiring struct {
	shortcuts  []run.Shortcut
	startEarly bool
}

// renderWith gives all that came of the units, and a log of how.
func renderWith(t *testing.T, side *source.Side, w wiring, results *store.Store) (units, log string) {
	t.Helper()
	var logged bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
	processes := runner.New(runner.Options{Concurrency: 2, OnStart: func(command runner.Command) {
		schemas, _ := filepath.Glob(command.Dir + "/*/schema.json")
		logger.Debug("run", "command", command.String(), "emptySchema", len(schemas) > 0)
	}})
	kit := tools.NewKit(tools.Options{Runner: processes, Workspace: tempfs.New(t.TempDir()), Background: &parallel.Background{}, Log: logger, Results: results})
	config := run.Config{Kit: kit, Fetcher: &fetch.Client{Kit: kit}, Index: &discover.Index{}}
	options := render.Options{Options: reconcile.Options{Trace: true}, StartEarly: w.startEarly}
	options.Kubernetes.Version, _ = model.ParseKubeVersion("1.34", "")
	walks, err := render.New(kit, run.New(config, w.shortcuts...), options).Open(t.Context(), side, nil)
	for _, walk := range walks {
		snapshot, renderErr := walk.Render(t.Context(), model.Selection{})
		err = errors.Join(err, renderErr)
		for _, u := range snapshot.Units {
			units += fmt.Sprintln(snapshot.Dir, u.ID, u.Key, walktest.Describe(u))
			for _, object := range u.Written {
				units += fmt.Sprintln("written", object.ID(), object.Origin)
			}
		}
	}
	kit.Background.Close()
	processes.Close()
	if err = errors.Join(err, kit.Workspace.Close()); err != nil {
		t.Fatal(err)
	}
	return units, logged.String()
}

// Each shortcut runs with only those that it needs, and then with all. Its sign in the log shows that it was taken.
func TestEveryShortcutEqualsThePlainRunner(t *testing.T) {
	with := func(shortcuts ...run.Shortcut) wiring { return wiring{shortcuts: shortcuts} }
	cases := map[string]struct {
		wiring
		sign string
	}{
		"OriginsByName":     {with(run.OriginsByName), `traced unit="Kustomization flux-system/plain"`},
		"Once":              {with(run.Once), "this run built an equal key"},
		"Stored":            {with(run.Stored), "the cache has its key"},
		"ValidatedTogether": {with(run.Once, run.ValidatedTogether), `validated unit="HelmRelease default/strict4"`},
		"SchemasApart":      {with(run.SchemasApart), "its schemas were built apart"},
		"SubstitutionAlone": {with(run.Once, run.SubstitutionAlone), "only substitution was left"},
		"EmptySchema":       {with(run.EmptySchema), "emptySchema=true"},
		"Batched":           {with(run.Batched), "--recursive"},
		"all":               {wiring{run.Shortcuts(), true}, "--recursive"},
	}
	if len(cases) != len(run.Shortcuts())+1 {
		t.Error("a shortcut has no case")
	}
	for seed, clusters := range []int{2, 1} {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			side := fleet(seed, clusters)
			want, plainLog := renderWith(t, side, wiring{}, nil)
			if strings.Count(want, " failed: ") != 4*clusters || strings.Count(want, "image:web:2") != clusters {
				t.Fatalf("the fleet does not render as it is meant to:\n%.3000s", want)
			}
			for name, c := range cases {
				if clusters == 1 && name != "all" { // only with one do children start early
					continue
				}
				results := store.Open(t.TempDir())
				got, log := renderWith(t, side, c.wiring, results)
				if name == "Stored" {
					got, log = renderWith(t, side, c.wiring, results)
				}
				if got != want {
					t.Errorf("%s differs from the plain runner:\n%.3000s", name, diff.Diff("plain", []byte(want), name, []byte(got)))
				}
				if strings.Contains(plainLog, c.sign) || !strings.Contains(log, c.sign) {
					t.Errorf("%s was not taken:\n%s", name, log)
				}
			}
		})
	}
}
