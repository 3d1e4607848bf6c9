package test

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// withManyReleases has a chart that renders the objects in its values. Some of its releases depend on what others render.
func withManyReleases() map[string]string {
	const pods = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {a: %[1]s}}, ` +
		`template: {metadata: {labels: {a: %[1]s, v: '1.0'}}, spec: {containers: [{name: c, image: '%[1]s:1.0', envFrom: [{configMapRef: {name: conf}}]}]}}}}`
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: stores.example.com}, spec: {group: example.com, scope: Namespaced, ` +
		`names: {kind: Store, plural: stores}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, ` +
		`properties: {spec: {type: object, properties: {image: {type: string, pattern: '0$'}}}}}}}]}}`
	files := map[string]string{
		"charts/raw/Chart.yaml":         "{apiVersion: v2, name: raw, version: 1.0.0}",
		"charts/raw/templates/all.yaml": "{{- range .Values.objects }}\n---\n{{ toYaml . }}\n{{- end }}",
		"apps/conf.yaml":                "@cm conf state: before",
		"apps/plain.yaml":               "@deploy plain plain:1.0",
		"apps/store.yaml":               "{apiVersion: example.com/v1, kind: Store, metadata: {name: s, namespace: default}, spec: {image: 'store:1.0'}}",
	}
	objects := map[string]string{
		"web": fmt.Sprintf(pods, "web"), "twin": fmt.Sprintf(pods, "twin"), "other": fmt.Sprintf(pods, "twin"), "crds": crd,
		"front":    "{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {selector: {a: web, v: '1.0'}, ports: [{port: 80}]}}",
		"policies": "{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: rules}, spec: {rules: []}}",
	}
	for i := range 12 {
		objects[fmt.Sprint("filler", i)] = fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: filler%d}}", i)
	}
	for name, object := range objects {
		files["apps/"+name+".yaml"] = fmt.Sprintf("@hr %s chart: {spec: {chart: ./charts/raw}}, values: {objects: [%s]}", name, object)
	}
	return files
}

func TestAContainedReviewEqualsAFullOne(t *testing.T) {
	t.Parallel()
	files := withManyReleases()
	s := newSandbox(t, files)
	for _, c := range []struct {
		file, from, to, want string
		isContained          bool
	}{
		{"web", "web:1.0", "web:1.1", "policies were not evaluated", true},
		{"plain", "plain:1.0", "plain:2.0", "major-step", true},
		{"web", "1.0'", "1.1'", "Service default/front", false},
		{"store", "store:1.0", "store:1.1", `"check": "schema"`, false},
		{"twin", "twin:1.0", "twin:1.1", "duplicate-object", false},
		{"conf", "before", "after", "stale-config", false},
	} {
		edited, name := maps.Clone(files), "apps/"+c.file+".yaml"
		edited[name] = strings.ReplaceAll(files[name], c.from, c.to)
		s.write(edited)
		var got, full manifest.Object
		printed := s.exec(plugin, "review", "-o", "json").stdout
		_ = manifest.FromJSON([]byte(printed), &got)
		_ = manifest.FromJSON([]byte(s.exec(plugin, "review", "-o", "json", "--full").stdout), &full)
		wantText(t, printed, c.want)
		for _, field := range [][]string{{"verdict"}, {"class"}, {"diff"}, {"effects"}, {"causes"}, {"test", "findings"}, {"test", "policies"}} {
			if !reflect.DeepEqual(got.Get(field...), full.Get(field...)) {
				t.Errorf("%+v: %v is %v, but with --full %v", c, field, got.Get(field...), full.Get(field...))
			}
		}
		if leavesOut := len(got.List("test", "units")) < len(full.List("test", "units")); leavesOut != c.isContained {
			t.Errorf("%+v: leaves units out: %t", c, leavesOut)
		}
	}
}
