package test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

// withManyLayers has a release of the chart ask, and enough Kustomizations that it pays to leave them. One installs a CRD from a chart.
func withManyLayers(template string) map[string]string {
	files := map[string]string{
		"charts/ask/Chart.yaml":       "{apiVersion: v2, name: ask, version: 1.0.0}",
		"charts/ask/templates/a.yaml": template,
		"charts/ask/templates/b.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: always}, data: {note: '{{ .Values.note }}'}}",
		"charts/crds/Chart.yaml":      "{apiVersion: v2, name: crds, version: 1.0.0}",
		"charts/crds/crds/a.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.x.io}, " +
			"spec: {group: x.io, scope: Namespaced, names: {kind: W, plural: ws}, versions: [{name: v1, served: true, storage: true}]}}",
	}
	for i := range 12 {
		files["clusters/prod/layers.yaml"] += fmt.Sprintf("@ks layer%d ./layers/%[1]d\n", i)
		files[fmt.Sprintf("layers/%d/all.yaml", i)] = fmt.Sprintf("@hr r%d chartRef: {kind: OCIRepository, name: echo, namespace: flux-system}", i)
	}
	files["layers/0/all.yaml"] = "@hr crds chartRef: {kind: OCIRepository, name: crds, namespace: flux-system}"
	return files
}

func TestChartsAreSearchedOnlyIfAnAnswerMatters(t *testing.T) {
	t.Parallel()
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}"
	const has, hasKind = `(.Capabilities.APIVersions.Has "x.io/v1")`, `(.Capabilities.APIVersions.Has (printf "x.io/v1/%s" .Values.kind))`
	when := func(condition string) string { return "{{ if " + condition + " }}" + claim + "{{ end }}" }
	for name, c := range map[string]struct {
		template, before, after string
		searches, deletes       bool
	}{
		"switched off":          {when("and " + has + " .Values.use"), "note: a", "note: b", false, false},
		"never reached":         {when("and .Values.use " + hasKind), "note: a", "note: b", false, false},
		"asked in vain":         {when("or " + hasKind + " .Values.use"), "kind: W, use: true, note: a", "kind: W, use: true, note: b", false, false},
		"on in the baseline":    {when("and " + has + " .Values.use"), "use: true", "use: false", true, true},
		"a kind from values":    {when(hasKind), "kind: W", "kind: Other", true, true},
		"only if it is missing": {when("and (not " + has + ") (not .Values.use)"), "use: false", "use: true", true, false},
		"behind another":        {when(`and (not (.Capabilities.APIVersions.Has "y.io/v1")) ` + has + " .Values.use"), "use: true", "use: false", true, true},
		"it fails without":      {"{{ if not " + has + ` }}{{ fail "no CRD" }}{{ end }}` + when(".Values.use"), "use: true", "use: false", true, true},
		"asked by the values":   {"{{ tpl .Values.text . }}", "text: '" + when(has) + "'", "text: ''", true, true},
		"asked in a string":     {"{{ tpl `" + when("and .Values.use "+has) + "` . }}", "use: true", "use: false", true, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			release := func(values string) string {
				return "@hr ask chartRef: {kind: OCIRepository, name: ask, namespace: flux-system}, values: {" + values + "}"
			}
			s := servingCharts(t, withManyLayers(c.template), map[string]string{"apps/ask.yaml": release(c.before)})
			s.write(map[string]string{"apps/ask.yaml": release(c.after)})
			got := wantFullDiff(t, s)
			if searches := strings.Contains(got.stderr, "/charts/crds"); searches != c.searches {
				t.Errorf("searches: %t", searches)
			}
			if deletes := strings.Contains(got.stdout, "PersistentVolumeClaim default/data"); deletes != c.deletes {
				t.Errorf("deletes: %t in\n%s", deletes, got.stdout)
			}
		})
	}
}

// Both sides keep the claim whatever the cluster serves. With one input old and one new, it stays only without the API.
func TestAMixCanCallForTheSearch(t *testing.T) {
	t.Parallel()
	const template = `{{ if or (eq .Values.a .Values.b) (not (.Capabilities.APIVersions.Has "x.io/v1")) }}` +
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}{{ end }}"
	both := func(value string) map[string]string {
		return map[string]string{
			"apps/values.yaml": "@cm values values.yaml: 'a: " + value + "'",
			"apps/ask.yaml":    "@hr ask chartRef: {kind: OCIRepository, name: ask, namespace: flux-system}, valuesFrom: [{kind: ConfigMap, name: values}], values: {b: " + value + "}",
		}
	}
	s := servingCharts(t, withManyLayers(template), both("old"))
	s.write(both("new"))
	wantText(t, wantFullDiff(t, s).stdout, "at risk", "PersistentVolumeClaim default/data")
}

func TestAQuestionMadeOfASecretStaysOutOfTheLog(t *testing.T) {
	t.Parallel()
	const template = `{{ $kind := replace "o" "0" .Values.kind }}{{ $_ := .Capabilities.APIVersions.Has (printf "x.io/v1/%s" $kind) }}`
	release := func(note string) string {
		return "@hr ask chartRef: {kind: OCIRepository, name: ask, namespace: flux-system}, valuesFrom: [{kind: Secret, name: values}], values: {note: " + note + "}"
	}
	s := servingCharts(t, withManyLayers(template), map[string]string{
		"apps/values.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: values, namespace: default}, stringData: {values.yaml: 'kind: swordfish'}}",
		"apps/ask.yaml":    release("old"),
	})
	s.write(map[string]string{"apps/ask.yaml": release("new")})
	got := wantFullDiff(t, s)
	wantText(t, got.stdout, "note: new")
	if strings.Contains(got.stderr, "sw0rdfish") {
		t.Errorf("the log has the Secret:\n%s", got.stderr)
	}
}

// servingCharts commits the files, except that those below charts/ go to a registry.
func servingCharts(t *testing.T, files, more map[string]string) *sandbox {
	s := newSandbox(t, nil)
	o := s.withOrigin()
	charts := map[string]map[string]string{"echo": {"echo/Chart.yaml": "{apiVersion: v2, name: echo, version: 1.0.0}"}, "ask": {}, "crds": {}}
	for name, text := range files {
		if inChart, isChart := strings.CutPrefix(name, "charts/"); isChart {
			charts[strings.Split(inChart, "/")[0]][inChart] = text
			delete(files, name)
		}
	}
	for name, chart := range charts {
		o.addChart(name, "1.0.0", chart)
		files["clusters/prod/charts.yaml"] += fmt.Sprintf("@OCIRepository %s url: 'oci://%s/charts/%[1]s', ref: {tag: 1.0.0}\n", name, o.host())
	}
	maps.Copy(files, more)
	s.write(files)
	s.commit()
	return s
}

func wantFullDiff(t *testing.T, s *sandbox) outcome {
	t.Helper()
	got, full := s.exec(plugin, "diff", "--log-level", "debug"), s.exec(plugin, "diff", "--full")
	if got.stdout != full.stdout || got.status != full.status || got.stdout == "" {
		t.Errorf("got %+v, but with --full %+v", got, full)
	}
	return got
}

func TestAnUpgradeIsRenderedOnlyIfTheChartAsks(t *testing.T) {
	t.Parallel()
	const action = `{{ ternary "install" "upgrade" .Release.IsInstall }}`
	for name, c := range map[string]struct {
		data, defaults, want string
		rendersUpgrade       bool
	}{
		"a branch that is off":   {"{{ if .Values.unset }}" + action + "{{ end }}none", "# IsInstall", "none", false},
		"a branch that is on":    {"{{ if .Values.note }}" + action + "{{ end }}", "", "upgrade", true},
		"in the defaults":        {"{{ tpl .Values.text . }}", "text: '" + action + "'", "upgrade", true},
		"in a later document":    {"{{ tpl (.Values.text | default `upgrade`) . }}", "a: b\n---\ntext: '" + action + "'", "upgrade", true},
		"in the whole release":   {`{{ get .Release (print "Is" "Upgrade") }}`, "# IsInstall", "true", true},
		"in the release by name": {`{{ get (index . "Release") (print "Is" "Upgrade") }}`, "# IsInstall", "true", true},
		"by name":                {`{{ index .Release "IsUpgrade" }}`, "", "true", true},
		"in a string":            {"{{ `{{ .Release.IsInstall }}` }}", "", "{{ .Release.IsInstall }}", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, map[string]string{
				"charts/echo/values.yaml":      c.defaults + "\n",
				"charts/echo/templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: '{{ .Values.note }} " + c.data + "'}}",
				"apps/web.yaml":                "@hr web values: {note: old}",
			})
			s.write(map[string]string{"apps/web.yaml": "@hr web values: {note: new}"})
			got := s.exec(plugin, "diff", "--log-level", "debug")
			wantText(t, got.stdout, "new "+c.want)
			if strings.Contains(got.stderr, "--is-upgrade") != c.rendersUpgrade {
				t.Errorf("want an upgrade: %t, in\n%s", c.rendersUpgrade, got.stderr)
			}
			wantText(t, s.exec(plugin, "diff", "--full", "--log-level", "debug").stderr, "--is-upgrade")
		})
	}
}

// Helm skips a hidden template only in a directory. tar on macOS leaves such files in an archive.
func TestAHiddenTemplateInAPackagedChartCounts(t *testing.T) {
	t.Parallel()
	s := servingCharts(t, map[string]string{
		"charts/ask/Chart.yaml":         "{apiVersion: v2, name: ask, version: 1.0.0}",
		"charts/ask/templates/._a.yaml": "\x00\x05\x16\x07",
	}, map[string]string{"apps/ask.yaml": "@hr ask chartRef: {kind: OCIRepository, name: ask, namespace: flux-system}"})
	got := s.exec(plugin, "build")
	wantText(t, got.stderr, "templates/._a.yaml")
	if got.status == 0 {
		t.Errorf("got %+v", got)
	}
}
