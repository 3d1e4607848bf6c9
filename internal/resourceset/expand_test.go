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
