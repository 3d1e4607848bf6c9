package test

import (
	"fmt"
	"strings"
	"testing"
)

// manyFields is a schema with that many groups of 20 described fields.
func manyFields(groups int) string {
	var all []string
	for group := range groups {
		var fields []string
		for field := range 20 {
			fields = append(fields, fmt.Sprintf(`"field%d": {"type": "string", "description": "Setting %[1]d of group %d. %s"}`, field, group, strings.Repeat("It has a long text. ", 8)))
		}
		all = append(all, fmt.Sprintf(`"group%d": {"type": "object", "properties": {%s}}`, group, strings.Join(fields, ",\n")))
	}
	return `{"type": "object", "properties": {` + strings.Join(all, ",\n") + `}}`
}

// appChart is as heavy as a general chart for apps: a library of 120 templates, and a large schema.
func appChart() map[string]string {
	files := map[string]string{
		"app/Chart.yaml":            "{apiVersion: v2, name: app, version: 1.0.0}",
		"app/values.schema.json":    manyFields(100),
		"app/charts/lib/Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0, type: library}",
		"app/templates/all.yaml": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: {{ .Release.Name }} }, spec: {selector: {matchLabels: {app: {{ .Release.Name }} } },
  template: {metadata: {labels: {app: {{ .Release.Name }} } }, spec: {containers: [{name: app, image: "app:{{ .Values.tag }}", env: [
{{- range until 120 }}{name: PART{{ . }}, value: "{{ include (print "lib.part" .) $ | sha1sum }}"},{{ end }}]}]} } } }`,
	}
	for i := range 120 {
		body := strings.Repeat(`{{- if .Release.Name }}{{ dict "name" .Release.Name | toYaml }}{{ end }}`+"\n", 5)
		files[fmt.Sprintf("app/charts/lib/templates/_part%d.tpl", i)] = fmt.Sprintf("{{- define \"lib.part%d\" }}\n%s{{- end }}", i, body)
	}
	return files
}

// operatorChart has 4 MB of CRDs, as a monitoring stack does.
func operatorChart() map[string]string {
	files := map[string]string{"operator/Chart.yaml": "{apiVersion: v2, name: operator, version: 1.0.0}"}
	for i := range 10 {
		files[fmt.Sprintf("operator/crds/%d.yaml", i)] = fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: kind%ds.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Kind%[1]d, plural: kind%[1]ds},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: %s}}]}}`, i, manyFields(85))
	}
	return files
}

func BenchmarkHeavyCharts(b *testing.B) {
	release := func(i int, tag string) string {
		return fmt.Sprintf("@hr app%d chartRef: {kind: OCIRepository, name: app, namespace: flux-system}, values: {tag: %s}", i, tag)
	}
	s := newSandbox(b, nil)
	o := s.withOrigin()
	files := map[string]string{"apps/operator.yaml": "@hr operator chartRef: {kind: OCIRepository, name: operator, namespace: flux-system}"}
	for name, chart := range map[string]map[string]string{"app": appChart(), "operator": operatorChart()} {
		o.addChart(name, "1.0.0", chart)
		files["apps/"+name+"-chart.yaml"] = fmt.Sprintf("@OCIRepository %s url: 'oci://%s/charts/%[1]s', ref: {tag: 1.0.0}", name, o.host())
	}
	for i := range 35 {
		files[fmt.Sprintf("apps/app%d.yaml", i)] = release(i, "1.0.0")
	}
	s.write(files)
	s.commit()
	edits := 0
	edit := func() string {
		edits++
		s.write(map[string]string{"apps/app0.yaml": release(0, fmt.Sprint("1.0.", edits))})
		return fmt.Sprint("app:1.0.", edits)
	}
	lines := []string{plugin + " build", plugin + " diff", plugin + " review"}
	b.Run("cold", func(b *testing.B) {
		measure(b, s, lines, func() string {
			s.must("rm", "-rf", s.work+"/cache", s.work+"/home")
			return edit()
		})
	})
	b.Run("warm", func(b *testing.B) {
		s.must(plugin, "review", "--head", "HEAD")
		measure(b, s, lines, edit)
	})
}
