//go:build conformance

package test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// shop describes a repository. Each field is a choice that can decide whether an object is deleted.
type shop struct {
	// The Kustomization of the app, and how it stands to the others.
	name, dir, dependsOn, source string
	prunes, forces, isGone       bool
	// leftover is a directory that keeps only a README.
	leftover string

	// The variable in the name of the claim, as the files and as its supplier call it, and where that supplier is.
	variableUsed, variableSet, zone, variablesIn string
	// claimIn is the directory of that claim, or "".
	claimIn     string
	isProtected bool
	// text is in a plain ConfigMap, and frozen in an immutable one.
	text, frozen string
	hasExtra     bool

	// The release, whose chart has a claim behind one value.
	hasRelease             bool
	releaseName            string
	chartFrom              string
	chartVersion           int
	keyRead, keySet, value string
	valuesIn               string
	chartText              string
	isKept                 bool
	// switchUsed and switchSet name a variable that gives the value, if value refers to it.
	switchUsed, switchSet string
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawShop(random *rand.Rand) shop {
	return shop{
		name: "app", dir: "app", dependsOn: oneOf(random, "", "", "config", "flux-system"), source: oneOf(random, "flux-system", "flux-system", "second"),
		prunes: oneOf(random, true, true, true, false), forces: oneOf(random, false, true),
		variableUsed: "ZONE", variableSet: "ZONE", zone: "eu", variablesIn: oneOf(random, "inline", "root", "config", "config", "chart"),
		claimIn: "app", isProtected: oneOf(random, false, false, false, true), text: "one", frozen: "one", hasExtra: oneOf(random, false, true),
		hasRelease: oneOf(random, true, true, true, false), releaseName: "db", chartFrom: oneOf(random, "Revision", "ChartVersion", "repository"),
		chartVersion: 1, keyRead: "persist", keySet: "persist", value: oneOf(random, "true", "true", "variable"),
		valuesIn: oneOf(random, "inline", "app", "config"), chartText: "one", isKept: oneOf(random, false, false, false, true),
		switchUsed: "KEEP", switchSet: "KEEP",
	}
}

// edit is one thing that a change does.
type edit struct {
	name  string
	apply func(*shop)
}

func other(value, first, second string) string {
	if value == first {
		return second
	}
	return first
}

func edits() []edit {
	return []edit{
		{"edit-data", func(s *shop) { s.text += "!" }},
		{"edit-immutable", func(s *shop) { s.frozen += "!" }},
		{"toggle-extra", func(s *shop) { s.hasExtra = !s.hasExtra }},
		{"rename-variable", func(s *shop) { s.variableUsed, s.variableSet = "REGION", "REGION" }},
		{"change-variable", func(s *shop) { s.zone = "us" }},
		{"move-variables", func(s *shop) { s.variablesIn = other(s.variablesIn, "config", "inline") }},
		{"move-variables-to-root", func(s *shop) { s.variablesIn = other(s.variablesIn, "root", "inline") }},
		{"rename-switch", func(s *shop) { s.switchUsed, s.switchSet = "STORE", "STORE" }},
		{"remove-claim", func(s *shop) { s.claimIn = "" }},
		{"toggle-protection", func(s *shop) { s.isProtected = !s.isProtected }},
		{"toggle-prune", func(s *shop) { s.prunes = !s.prunes }},
		{"toggle-force", func(s *shop) { s.forces = !s.forces }},
		{"toggle-dependency", func(s *shop) { s.dependsOn = other(s.dependsOn, "", "config") }},
		{"switch-source", func(s *shop) { s.source = other(s.source, "flux-system", "second") }},
		{"move-directory", func(s *shop) { s.dir = "moved" }},
		{"move-directory-but-readme", func(s *shop) { s.dir, s.leftover = "moved", "app" }},
		{"move-claim", func(s *shop) { s.claimIn = "config" }},
		{"rename-kustomization", func(s *shop) { s.name = "shop" }},
		{"remove-kustomization", func(s *shop) { s.isGone = true }},
		{"toggle-release", func(s *shop) { s.hasRelease = !s.hasRelease }},
		{"rename-release", func(s *shop) { s.releaseName = "store" }},
		{"switch-value-off", func(s *shop) { s.value = "false" }},
		{"rename-value", func(s *shop) { s.keyRead, s.keySet, s.chartVersion = "persistence", "persistence", 2 }},
		{"rename-value-unbumped", func(s *shop) { s.keyRead, s.keySet = "persistence", "persistence" }},
		{"rename-value-in-chart", func(s *shop) { s.keyRead = "persistence" }},
		{"edit-chart", func(s *shop) { s.chartText += "!" }},
		{"bump-chart", func(s *shop) { s.chartVersion++ }},
		{"toggle-keep", func(s *shop) { s.isKept = !s.isKept }},
		{"move-values", func(s *shop) { s.valuesIn = other(s.valuesIn, "config", "inline") }},
		{"move-values-to-app", func(s *shop) { s.valuesIn = other(s.valuesIn, "app", "inline") }},
	}
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// block writes a flow map as charts do.
func block(flow string) string {
	object, err := manifest.DecodeMap([]byte(flow))
	if err != nil {
		panic(err)
	}
	return string(manifest.Encode(object))
}

// chart is the files of the release's chart. One in a repository gets a version of its own for each content.
func (s shop) chart() (version string, files map[string]string) {
	version = fmt.Sprintf("%d.0.0", s.chartVersion)
	if s.chartFrom == "repository" {
		version = fmt.Sprintf("%d.%d.%d", s.chartVersion, len(s.keyRead)*10+len(s.chartText), len(when(s.isKept, "x")))
	}
	claim := "{apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}},\n" +
		" metadata: {name: data" + when(s.isKept, ", annotations: {helm.sh/resource-policy: keep}") + "}}"
	return version, map[string]string{
		"Chart.yaml":           "{apiVersion: v2, name: db, version: " + version + "}",
		"templates/claim.yaml": "{{- if .Values." + s.keyRead + " }}\n" + block(claim) + "{{- end }}\n",
		"templates/text.yaml":  block("{apiVersion: v1, kind: ConfigMap, metadata: {name: of-chart}, data: {text: '" + s.chartText + "'}}"),
	}
}

// files is the repository, with every object in one namespace.
func (s shop) files(namespace, url string) map[string]string {
	files := map[string]string{}
	add := func(name, line string) { files[name] += strings.ReplaceAll(line, "NS", namespace) + "\n" }
	from := func(source string) string {
		return "sourceRef: {kind: GitRepository, name: " + source + ", namespace: NS}"
	}
	const noWait = "install: {disableWait: true}, upgrade: {disableWait: true}, uninstall: {disableWait: true}"
	for _, name := range []string{"flux-system", "second"} {
		add("clusters/prod/sync.yaml", "@GitRepository NS/"+name+" url: '"+url+"/git/NS', ref: {branch: main}")
	}
	add("clusters/prod/sync.yaml", "@ks NS/flux-system ./clusters/prod "+from("flux-system"))
	add("clusters/prod/config.yaml", "@ks NS/config ./config "+from("flux-system"))
	add("config/plain.yaml", "@cm NS/config text: one")

	variables := fmt.Sprintf("%s: %s, %s: 'true'", s.variableSet, s.zone, s.switchSet)
	postBuild := "substituteFrom: [{kind: ConfigMap, name: vars}]"
	switch s.variablesIn {
	case "inline":
		postBuild = "substitute: {" + variables + "}"
	case "root":
		add("clusters/prod/vars.yaml", "@cm NS/vars "+variables)
	case "config":
		add("config/vars.yaml", "@cm NS/vars "+variables)
	case "chart":
		add("charts/vars/Chart.yaml", "{apiVersion: v2, name: vars, version: 1.0.0}")
		add("charts/vars/templates/vars.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: vars}\ndata: {{ toJson .Values }}")
		add("config/vars.yaml", "@hr NS/vars "+noWait+", values: {"+variables+"}, chart: {spec: {chart: ./charts/vars, "+from("flux-system")+"}}")
	}
	if !s.isGone {
		add("clusters/prod/app.yaml", fmt.Sprintf("@ks NS/%s ./%s prune: %t, force: %t, postBuild: {%s}, %s%s",
			s.name, s.dir, s.prunes, s.forces, postBuild, from(s.source), when(s.dependsOn != "", ", dependsOn: [{name: "+s.dependsOn+"}]")))
	}
	if s.leftover != "" {
		add(s.leftover+"/README.md", "Notes.")
	}
	add(s.dir+"/text.yaml", "@cm NS/text text: '"+s.text+"'")
	add(s.dir+"/frozen.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen, namespace: NS}, immutable: true, data: {text: '"+s.frozen+"'}}")
	if s.hasExtra {
		add(s.dir+"/extra.yaml", "@cm NS/extra text: one")
	}
	protection := when(s.isProtected, " annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}")
	switch s.claimIn {
	case "app":
		add(s.dir+"/claim.yaml", "@pvc NS/orders-${"+s.variableUsed+":=local}"+protection)
	case "config":
		add("config/claim.yaml", "@pvc NS/orders-"+s.zone+protection)
	}
	if !s.hasRelease {
		return files
	}

	version, chart := s.chart()
	chartSpec := "chart: ./charts/db, reconcileStrategy: " + s.chartFrom + ", " + from(s.source)
	if s.chartFrom == "repository" {
		add("config/charts.yaml", "@HelmRepository NS/charts url: '"+url+"/helm'")
		chartSpec = "chart: db, version: " + version + ", sourceRef: {kind: HelmRepository, name: charts, namespace: NS}"
	} else {
		for name, text := range chart {
			add("charts/db/"+name, text)
		}
	}
	value := s.value
	if value == "variable" {
		value = when(s.valuesIn == "config", "true") + when(s.valuesIn != "config", "${"+s.switchUsed+":=false}")
	}
	values := "valuesFrom: [{kind: ConfigMap, name: values}]"
	switch s.valuesIn {
	case "inline":
		values = fmt.Sprintf("values: {%s: %s}", s.keySet, when(value[0] == '$', "'")+value+when(value[0] == '$', "'"))
	case "app":
		add(s.dir+"/values.yaml", fmt.Sprintf("@cm NS/values values.yaml: '%s: %s'", s.keySet, value))
	case "config":
		add("config/values.yaml", fmt.Sprintf("@cm NS/values values.yaml: '%s: %s'", s.keySet, value))
	}
	add(s.dir+"/release.yaml", fmt.Sprintf("@hr NS/db releaseName: %s, %s, %s, chart: {spec: {%s}}", s.releaseName, noWait, values, chartSpec))
	return files
}
