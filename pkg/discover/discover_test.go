package discover_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"

// source takes names and contents in turn.
func source(pairs ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return files
}

func withKustomization(text string) fstest.MapFS {
	const builtin = "{apiVersion: builtin, metadata: {name: p}, "
	return source("app/kustomization.yaml", text, "app/f", configMap, "app/unused.yaml", configMap,
		"base/kustomization.yml", "resources: [cm.yaml]", "base/cm.yaml", configMap,
		"app/patcher.yaml", builtin+"kind: PatchTransformer, path: f}", "app/maker.yaml", builtin+"kind: SecretGenerator, envs: [f]}",
		"loop/Kustomization", "resources: [../app]")
}

func TestInputsFollowEveryField(t *testing.T) {
	const base, whole = "base/cm.yaml base/kustomization.yml", "app/f app/maker.yaml app/patcher.yaml app/unused.yaml base/cm.yaml base/kustomization.yml loop/Kustomization"
	for text, want := range map[string]string{
		"resources: [f]":                               "app/f",
		"RESOURCES: [./f]":                             "app/f",
		"resources: [../base]":                         base,
		"bases: [../base]":                             base,
		"components: [../base]":                        base,
		"resources: [../base/cm.yaml]":                 "base/cm.yaml",
		"resources: [../loop]":                         "loop/Kustomization",
		"crds: [f]":                                    "app/f",
		"configurations: [f]":                          "app/f",
		"openapi: {path: f}":                           "app/f",
		"patches: [{path: f}]":                         "app/f",
		"patchesJson6902: [{path: f}]":                 "app/f",
		"patchesStrategicMerge: [f]":                   "app/f",
		"replacements: [{path: f}]":                    "app/f",
		"configMapGenerator: [{files: [k=f]}]":         "app/f",
		"secretGenerator: [{envs: [f]}]":               "app/f",
		"secretGenerator: [{env: f}]":                  "app/f",
		"transformers: [patcher.yaml]":                 "app/f app/patcher.yaml",
		"validators: [patcher.yaml]":                   "app/f app/patcher.yaml",
		"generators: [maker.yaml]":                     "app/f app/maker.yaml",
		"x: &x [f]\nresources: *x":                     whole,
		"aFieldOfTomorrow: f":                          whole,
		"resources: [https://example.com/a]":           "",
		"patchesStrategicMerge: ['" + configMap + "']": "",
	} {
		inputs, err := new(discover.Index).Inputs(withKustomization(text), discover.Build{Dir: "app"})
		got := strings.Join(slices.DeleteFunc(inputs.Files, func(name string) bool { return name == "app/kustomization.yaml" }), " ")
		if err != nil || got != want {
			t.Errorf("%s reads %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestInputsNameTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"\nresources: [gone.yaml]":    "app/kustomization.yaml:2: app/gone.yaml: file does not exist",
		"resources: [../../etc]":      "app/kustomization.yaml:1: ../../etc is outside the source",
		"crds: [/etc/passwd]":         "/etc/passwd is outside the source",
		"resources: [..]":             ". has no kustomization.yaml",
		"patches: [{path: ../base}]":  "base is a directory",
		"helmCharts: [{name: a}]":     "use a HelmRelease",
		"resources: {a: b}":           "app/kustomization.yaml: not a valid kustomization file",
		"resources: [\n":              "app/kustomization.yaml:1: invalid YAML",
		"transformers: [unused.yaml]": "is a kustomize plugin",
	} {
		if _, err := new(discover.Index).Inputs(withKustomization(text), discover.Build{Dir: "app"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestScanTakesWhatFluxTakes(t *testing.T) {
	files := source("a.yaml", configMap, ".hidden/b.yml", configMap, "c.json", configMap, "d.YAML", configMap,
		"sub/kustomization.yaml", "resources: []", "sub/unlisted.yaml", configMap)
	inputs, err := new(discover.Index).Inputs(files, discover.Build{Dir: ".", Components: []string{"absent"}, IgnoreMissingComponents: true})
	if got := fmt.Sprint(inputs.Scanned, inputs.Files, err); got != "[.hidden/b.yml a.yaml sub] [.hidden/b.yml a.yaml sub/kustomization.yaml] <nil>" {
		t.Error(got)
	}
}

func TestRoots(t *testing.T) {
	applying := func(path string) string {
		return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: k}, spec: {path: '" + path + "'}}"
	}
	for _, c := range []struct {
		why, under, want string
		files            fstest.MapFS
	}{
		{"bootstrap, even before it has run", ".", "a b/c", source("a/flux-system/gotk-sync.yaml", "", "b/c/flux-system/gotk-sync.yaml", "")},
		{"only below the path", "b", "b/c", source("a/flux-system/gotk-sync.yaml", "", "b/c/flux-system/gotk-sync.yaml", "")},
		{"an instance", ".", "k8s", source("k8s/a.yaml", configMap, "i.yaml", "{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, spec: {sync: {path: ./k8s}}}")},
		{"an instance in values", ".", "k8s", source("k8s/a.yaml", configMap, "values.yaml", "instance: {sync: {path: k8s, url: u}}")},
		{"the outermost under clusters", ".", "clusters/eu/prod", source("clusters/eu/prod/k.yaml", applying("x"), "clusters/eu/prod/more/k.yaml", applying("y"))},
		{"a base is no cluster", ".", "clusters/prod", source("clusters/base/kustomization.yaml", "", "clusters/prod/kustomization.yaml", "resources: [../base]")},
		{"one that applies itself", ".", "flux", source("flux/k.yaml", applying("./flux"), "apps/k.yaml", applying("./other"))},
		{"no path nominates nothing", "flux", "flux", source("flux/inner/k.yaml", applying(""))},
	} {
		roots, err := new(discover.Index).Roots(c.files, c.under)
		var dirs []string
		for _, root := range roots {
			dirs = append(dirs, root.Dir)
		}
		if got := strings.Join(dirs, " "); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.why, got, err, c.want)
		}
	}
}

// Whatever the files say, a build reads only files of its source.
func FuzzInputs(f *testing.F) {
	f.Add("resources: [f, ../base]\npatches: [{path: f}]", configMap)
	f.Add("transformers: [f]", "{apiVersion: builtin, kind: ReplacementTransformer, replacements: [{path: ../x}]}")
	f.Add("configMapGenerator: [{name: a, envs: [f], files: [a=f]}]\nreplacements: [{path: f}]", "- targets: [{fieldPaths: ['a.[b]']}]")
	f.Fuzz(func(t *testing.T, kustomization, other string) {
		files := withKustomization(kustomization)
		files["app/f"].Data = []byte(other)
		var index discover.Index
		inputs, _ := index.Inputs(files, discover.Build{Dir: "app", Patches: []discover.Patch{{Text: other}}})
		if roots, err := index.Roots(files, "."); err != nil || len(roots) == 0 || slices.ContainsFunc(inputs.Files, func(name string) bool { return files[name] == nil }) {
			t.Errorf("files %v, roots %v, %v", inputs.Files, roots, err)
		}
	})
}

func ExampleIndex() {
	repository := fstest.MapFS{
		"clusters/prod/kustomization.yaml": {Data: []byte("resources: [../../base/cm.yaml]")},
		"base/cm.yaml":                     {Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")},
		"base/unused.yaml":                 {},
	}
	var index discover.Index
	roots, _ := index.Roots(repository, ".")
	inputs, err := index.Inputs(repository, discover.Build{Dir: roots[0].Dir})
	fmt.Println(roots[0].Dir, inputs.Files, err)
	// Output: clusters/prod [base/cm.yaml clusters/prod/kustomization.yaml] <nil>
}
