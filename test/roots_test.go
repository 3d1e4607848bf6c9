package test

import (
	"fmt"
	"strings"
	"testing"
)

// largeCRD is large enough for its schema to be built apart, and has what a YAML parser or a substitution could change.
func largeCRD() string {
	return `---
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
# a remark at the margin
        description: ` + strings.Repeat("text", 30_000) + `
        properties:
          on: {default: 010, enum: [y, "1.10", 1.10, null], description: "${ZONE:=none} and $${kept}"}

    served: true
`
}

// pairWith gives two objects with one spec.
func pairWith(spec string) string {
	const object = "---\n{apiVersion: x.io/v1, kind: W, metadata: {name: %s}, spec: %s}\n"
	return fmt.Sprintf(object, "first", spec) + fmt.Sprintf(object, "second", spec)
}

func TestRootsBuiltInPartsEqualWholeBuilds(t *testing.T) {
	t.Parallel()
	const ofRoot = `flux-system/flux-system" why="`
	const apart, substituted = ofRoot + "its schemas were built apart", ofRoot + "only substitution was left"
	const variables = "postBuild: {substitute: {ZONE: west, NAME: one}}"
	patch := func(kind, text string) string {
		return "patches: [{target: {kind: " + kind + "}, patch: '" + text + "'}]"
	}
	for name, test := range map[string]struct {
		// root is in its spec, and shared in the kustomization file that the clusters share.
		root, shared, more string
		// taken are the shortcuts, in the order of the constants above.
		taken  [2]bool
		status int
	}{
		"plain":                      {taken: [2]bool{true, false}},
		"variables":                  {root: variables, shared: "labels: [{pairs: {zone: '${ZONE}'}, includeSelectors: false}]", taken: [2]bool{true, true}},
		"a few variables":            {root: variables, more: "@secret login password: '${ZONE}', count: '1'", taken: [2]bool{true, true}},
		"an idle patch":              {root: variables + ", " + patch("HelmRelease", "- {op: remove, path: /spec}"), taken: [2]bool{true, true}},
		"a broken idle patch":        {root: variables + ", " + patch("HelmRelease", "[{"), status: 2, taken: [2]bool{true, false}},
		"a patch that applies":       {root: variables + ", " + patch("Config.*", "- {op: add, path: /data/b, value: c}"), taken: [2]bool{true, false}},
		"substitution turned off":    {root: variables, shared: "commonAnnotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}", taken: [2]bool{false, true}},
		"a patch in the schema":      {shared: patch("CustomResourceDefinition", "- {op: add, path: /spec/versions/0/schema/openAPIV3Schema/type, value: object}")},
		"the file is generated from": {shared: "secretGenerator: [{name: copy, files: [crds.yaml]}]"},
		"a move out of the versions": {shared: patch("CustomResourceDefinition", "- {op: move, from: /spec/versions/0/served, path: /spec/other}")},
		"a large number":             {root: variables, more: "---\n{apiVersion: x.io/v1, kind: W, metadata: {name: w}, size: 9007199254740993}", taken: [2]bool{true, true}},
		"fields that objects share": {root: variables, taken: [2]bool{true, true}, more: pairWith(
			`{count: "${COUNT:=1}", gone: "${UNSET}", kept: 1, list: ["${ZONE}"], deep: {"${NAME}": a}, text: "${ZONE}\n\tté\n"}`)},
		"one of three that opts out": {root: variables, taken: [2]bool{true, true}, more: "---\n{apiVersion: x.io/v1, kind: W, spec: {a: '${ZONE}'}, " +
			"metadata: {name: off0, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}}\n" + pairWith(`{a: "${ZONE}"}`)},
		"a value that breaks its line": {
			root: `postBuild: {substitute: {A: "1\r  a: 2", B: "3"}}`, more: pairWith(`{a: "${B}", b: "${A}"}`), taken: [2]bool{true, true},
		},
		"a value that runs on": {
			root: `postBuild: {substitute: {OPEN: '"a', CLOSE: 'b"'}}`, more: pairWith(`{a: "${OPEN}", b: between, c: "${CLOSE}"}`), taken: [2]bool{true, true},
		},
		"transformers are recorded": {shared: "buildMetadata: [transformerAnnotations]", taken: [2]bool{true, false}},
		"a bad name": {
			root: "postBuild: {substitute: {bad-name: x}}", shared: "commonAnnotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}", status: 2,
		},
		"names collide": {root: variables, more: "@cm one a: b\n@cm ${NAME} a: c", status: 2, taken: [2]bool{true, false}},
		"a reference is renamed": {
			shared: "configurations: [names.yaml], configMapGenerator: [{name: settings, namespace: flux-system, literals: [A=b]}]",
			more:   "@ks reader ./apps postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := map[string]string{
				"clusters/prod/flux-system/gotk-sync.yaml": "", "clusters/prod/apps.yaml": "",
				"shared/kustomization.yaml": "{resources: [crds.yaml, more.yaml], " + test.shared + "}",
				"shared/crds.yaml":          largeCRD() + "@cm beside a: b",
				"shared/more.yaml":          "@cm zone name: '${ZONE}'\n@ks apps ./apps\n" + test.more,
				"shared/names.yaml":         "nameReference: [{kind: ConfigMap, fieldSpecs: [{kind: Kustomization, path: spec/postBuild/substituteFrom/name}]}]",
			}
			for _, dir := range []string{"clusters/a", "clusters/b", "clusters/c"} {
				files[dir+"/kustomization.yaml"] = "resources: [../../shared, flux-system/gotk-sync.yaml]"
				files[dir+"/flux-system/gotk-sync.yaml"] = "@GitRepository flux-system url: 'https://git.example.invalid/fleet'\n@ks flux-system " + dir + " " + test.root
			}
			s := newSandbox(t, files)
			build := []string{"build", "ks", "--no-skip-crds", "--no-skip-secrets", "-j", "1"}
			got := s.exec(plugin, append(build, "--log-level", "debug")...)
			whole := s.exec(plugin, append(build, "--full")...)
			if got.stdout != whole.stdout || got.status != test.status || whole.status != test.status {
				t.Errorf("got %.3000v\nbut whole builds give %.3000v", got, whole)
			}
			for line := range strings.Lines(whole.stderr) {
				wantText(t, got.stderr, line)
			}
			if taken := [2]bool{strings.Contains(got.stderr, apart), strings.Contains(got.stderr, substituted)}; taken != test.taken {
				t.Errorf("the shortcuts taken are %v:\n%s", taken, got.stderr)
			}
		})
	}
}
