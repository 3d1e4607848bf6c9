package test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// fleet generates a repository from named choices. An edit is a change of some of them.
type fleet struct {
	random  *rand.Rand
	choices map[string]int
	url     string
}

func (f *fleet) pick(name string, options ...string) string {
	if _, made := f.choices[name]; !made {
		f.choices[name] = f.random.IntN(1 << 20)
	}
	return options[f.choices[name]%len(options)]
}

// edit changes the nth choice, so that each gets its turn alone, or else a few at random.
func (f *fleet) edit(n int) (edited []string) {
	names := manifest.SortedKeys(f.choices)
	if shared := lists.Without(names, func(name string) bool { return strings.HasPrefix(name, "app") }); n < len(shared) {
		edited = shared[n : n+1]
	} else {
		for range 1 + f.random.IntN(4) {
			edited = append(edited, names[f.random.IntN(len(names))])
		}
	}
	for _, name := range edited {
		f.choices[name]++
	}
	return edited
}

// files has an empty text for each file that does not exist.
func (f *fleet) files() map[string]string {
	const crd = "---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.x.io}, spec: {group: x.io, names: {kind: W}, versions: [{name: v1}]}}"
	onChildren := `patches: [{target: {kind: Kustomization}, patch: '[{"op": "add", "path": "/spec/postBuild/substitute/TIER", "value": "%s"}]'}]`
	files := map[string]string{
		"clusters/prod/apps.yaml": "@ks settings ./settings\n@ks fleet ./fleet " + fmt.Sprintf(onChildren, f.pick("patch on children", "gold", "silver")),
		"settings/all.yaml": "@cm flux-system/settings DOMAIN: " + f.pick("variable", "a.example", "b.example") +
			"\n@cm shared values.yaml: 'size: " + f.pick("shared values", "1", "2") + "'" +
			"\n@HelmRepository charts url: '" + f.url + "/helm'" +
			"\n@OCIRepository chart url: 'oci" + strings.TrimPrefix(f.url, "https") + "/charts/echo', ref: {tag: " + f.pick("chart tag", "1.0.0", "1.1.0") + "}\n",
		"settings/crd.yaml":       f.pick("capability", "", crd),
		"fleet/README.md":         "The apps.",
		"base/kustomization.yaml": "{resources: [web.yaml], configMapGenerator: [{name: conf, namespace: default, files: [../conf/app.conf]}]}",
		"base/web.yaml":           "@deploy web web:" + f.pick("base", "1", "2") + " template: {metadata: {annotations: {host: '${TIER}.${DOMAIN}'}}}",
		"conf/app.conf":           f.pick("generator file", "level=info", "level=debug"),
		"part/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, patches: [{path: more.yaml, target: {kind: Deployment}}]}",
		"part/more.yaml":          "- {op: add, path: /spec/replicas, value: " + f.pick("component", "2", "3") + "}",
		"charts/echo/templates/more.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}-more'}, " +
			`data: {has: '{{ .Capabilities.APIVersions.Has "x.io/v1/W" }}', text: ` + f.pick("template", "one", "two") + "}}",
	}
	for i, chart := range []string{
		"", // the one in this repository
		"chartRef: {kind: OCIRepository, name: chart, namespace: flux-system}, ",
		"chart: {spec: {chart: echo, version: " + f.pick("chart version", "1.0.0", "1.1.0") + ", sourceRef: {kind: HelmRepository, name: charts}}}, ",
	} {
		maps.Copy(files, f.app(fmt.Sprint("app", i), chart))
	}
	return files
}

func (f *fleet) app(name, chart string) map[string]string {
	pick := func(what string, options ...string) string { return f.pick(name+" "+what, options...) }
	dir := "apps/" + name
	spec := fmt.Sprintf("@ks %s ./%s namePrefix: %s-, prune: %s, postBuild: {substitute: {A: a}, substituteFrom: [{kind: ConfigMap, name: settings}]}%s%s",
		name, dir, name, pick("prune", "true", "false"), pick("components", ", components: [../../part]", ""), pick("images", "", ", images: [{name: web, newName: mirror}]"))
	return map[string]string{
		"fleet/" + name + ".yaml":       pick("exists", spec, spec, spec, spec, ""),
		dir + "/kustomization.yaml":     pick("listing", "", "resources: [web, hr.yaml]"),
		dir + "/web/kustomization.yaml": "resources: [../../../base]",
		dir + "/hr.yaml":                "@hr echo " + chart + "valuesFrom: [{kind: ConfigMap, name: shared}], values: {own: " + pick("values", "one", "'${DOMAIN}'") + "}",
		dir + "/claim.yaml":             pick("claim", "", "@pvc data"),
	}
}

func newFleet(t testing.TB, seed int) (*fleet, *sandbox) {
	s := newSandbox(t, nil)
	o := s.withOrigin()
	for _, version := range []string{"1.0.0", "1.1.0"} {
		o.addChart("echo", version, echoChart("echo", version))
	}
	f := &fleet{random: rand.New(rand.NewPCG(uint64(seed), 0)), choices: map[string]int{}, url: o.URL}
	s.write(f.files())
	s.commit()
	return f, s
}
