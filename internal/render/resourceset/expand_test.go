package resourceset

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func expandTemplate(template, more string) ([]manifest.Object, error) {
	set, err := manifest.DecodeMap([]byte("{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: my-set, namespace: ns}, spec: {" + more + "}}"))
	if err != nil {
		return nil, err
	}
	return Expand(set.With("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: "+template, "spec", "resourcesTemplate"), nil)
}

func TestExpand(t *testing.T) {
	for _, c := range [][3]string{ // the name's template, the rest of the spec, the names or the error
		{"once", "", "[once]"},
		{"n<< add inputs.count 1 >>", "inputs: [{count: 1}, {count: 2}, {count: 1}]", "[n2 n3]"},
		{"<< inputs.text | slugify >>-<< inputs.provider.name >>", "inputs: [{text: Feature/Ünï}]", "[feature-uni-my-set]"},
		{"<< inputs.my_set.a >>", "inputStrategy: {name: Permute}, inputs: [{a: p}, {a: q}]", "[p q]"},
		{"a\n  annotations: {fluxcd.controlplane.io/reconcile: disabled}", "", "[]"},
		{"once", "inputStrategy: {name: Permute}", "[once]"},
		{"a", "inputStrategy: {name: Odd}", "must be Flatten or Permute"},
		{"a\n---\n{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, metadata: {name: k}}\n---\n{apiVersion: v1, kind: A}", "", "[a]"},
		{"a", `inputs: [{a: b}], resources: [{apiVersion: v1, kind: A, metadata: {name: 'c: << inputs.a | quote >>'}}]`, `[c: "b" a]`},
		{"a", `inputs: [{a: "it's"}], resources: [{apiVersion: v1, kind: A, metadata: {name: 'c: << inputs.a >>'}}]`, "invalid YAML"},
		{"<< inputs.absent >>", "inputs: [{a: b}]", `no entry for key "absent"`},
		{`<< env "HOME" >>`, "", `function "env" not defined`},
		{`<< repeat 1000000000 "x" >>`, "", "over a limit"},
		{`<< $s := "x" >><< range until 60 >><< $s = print $s $s >><< end >>`, "", "over a limit"},
		{`<< range until 90000 >><< repeat 90000 "x" >><< end >>`, "", "over a limit"},
	} {
		objects, err := expandTemplate(c[0], c[1])
		var names []string
		for _, object := range objects {
			names = append(names, object.ID().Name)
		}
		if got := fmt.Sprint(names); err == nil && got != c[2] || err != nil && !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s gives %s, %v; want %s", c[0], got, err, c[2])
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("<< inputs.a | toYaml | nindent 4 >>", "inputs: [{a: b}], inputStrategy: {name: Flatten}")
	f.Add("a", "steps: [{resources: [{apiVersion: v1, kind: A, metadata: {name: '<< inputs.id >>'}}]}]")
	f.Fuzz(func(t *testing.T, template, more string) {
		objects, _ := expandTemplate(template, more)
		for _, object := range objects {
			if object.ID().Name == "" || object.Text("metadata", "labels", "resourceset.fluxcd.controlplane.io/name") == "" {
				t.Errorf("got %v", object)
			}
		}
	})
}

func decoded(t *testing.T, text string) manifest.Object {
	t.Helper()
	object, err := manifest.DecodeMap([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestSteps(t *testing.T) {
	for spec, want := range map[string]string{
		"steps: [{name: a}]": "has neither resources nor",
		"steps: [{name: a, resourcesTemplate: x}, {name: a, resourcesTemplate: x}]": `two steps are named "a"`,
		"{steps: [{name: a, resourcesTemplate: x}], resourcesTemplate: x}":          "both steps and resources",
	} {
		if _, err := stepsOf(decoded(t, spec)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v", spec, err)
		}
	}
}

func TestAnEmptyProviderIsSkippedUnlessItIsIncluded(t *testing.T) {
	groups := []inputGroup{{"own", []map[string]any{{}, {}}}, {"empty", nil}}
	for strategy, want := range map[string]int{"name: Permute": 2, "{name: Permute, includeEmptyProviders: true}": 0} {
		if sets, err := combine(groups, decoded(t, strategy)); len(sets) != want || err != nil {
			t.Errorf("%s gives %v, %v", strategy, sets, err)
		}
	}
}

func TestComplete(t *testing.T) {
	secret := decoded(t, "{kind: Secret, type: kubernetes.io/tls, data: {a: Yg==}}")
	complete := func(annotation, seal string) string {
		object := decoded(t, "{apiVersion: v1, kind: Secret, metadata: {name: own, namespace: ns, annotations: {fluxcd.controlplane.io/"+annotation+"}}}")
		completed, err := Complete([]manifest.Object{object}, func(id manifest.ID) (manifest.Object, string) {
			return map[string]manifest.Object{"found": secret}[id.Name], seal
		})
		return fmt.Sprint(completed, err)
	}
	for annotation, want := range map[string]string{
		"copyFrom: ns/found":            "data:map[a:Yg==]",
		"copyFrom: other/found":         "type:kubernetes.io/tls",
		"copyFrom: ns/absent":           "v1 kind:Secret",
		"copyFrom: found":               "must be NAMESPACE/NAME",
		"checksumFrom: Secret/ns/found": "checksum:sha256:",
		"checksumFrom: Pod/ns/found":    "which is not ConfigMap/NAMESPACE/NAME",
	} {
		if got := complete(annotation, ""); !strings.Contains(got, want) {
			t.Errorf("%s gives %s", annotation, got)
		}
	}
	if complete("checksumFrom: Secret/ns/found", "one") == complete("checksumFrom: Secret/ns/found", "two") {
		t.Error("another encrypted value gives the same checksum")
	}
}

func TestWithArtifacts(t *testing.T) {
	artifacts := map[manifest.ID]map[string]any{
		{Namespace: "ns", Name: "a"}: {"env": "dev"}, {Namespace: "ns", Name: "b"}: {"env": "prod"}, {Namespace: "other", Name: "c"}: {"env": "dev"},
	}
	for spec, want := range map[string]string{
		"selectors: [{matchLabels: {env: dev}}]":                 "[a=dev]",
		"selectors: [{namespace: '*', matchLabels: {env: dev}}]": "[a=dev c=dev]",
		"selectors: [{name: b}, {name: b}, {namespace: other}]":  "[b=prod c=dev]",
		"selectors: [{}], filter: {limit: 1}":                    "[a=dev]",
		"selectors: [{name: c}]":                                 "[]",
	} {
		provider, err := WithArtifacts(decoded(t, "{metadata: {namespace: ns}, spec: {defaultValues: {env: none}, "+spec+"}}"), artifacts, "")
		var got []string
		for _, input := range provider.Maps("status", "exportedInputs") {
			got = append(got, input.Text("name")+"="+input.Text("env"))
		}
		if fmt.Sprint(got) != want || err != nil {
			t.Errorf("%s gives %v, %v", spec, got, err)
		}
	}
}
