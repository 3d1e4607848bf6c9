package test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
)

func TestAnEditRendersOneOfManyReleases(t *testing.T) {
	t.Parallel()
	const count = 100
	release := func(i int, value string) string {
		return fmt.Sprintf("@hr app%d chart: {spec: {chart: charts/asks}}, values: {a: %s}\n", i, value)
	}
	files := map[string]string{
		"charts/asks/Chart.yaml": "{apiVersion: v2, name: asks, version: 1.0.0}",
		"charts/asks/templates/a.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}},` +
			` data: {a: "{{ .Values.a }}-{{ .Capabilities.APIVersions.Has "example.com/v1/Gauge" }}"}}`,
		"charts/meter/Chart.yaml": "{apiVersion: v2, name: meter, version: 1.0.0}",
		"charts/meter/crds/a.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gauges.example.com}," +
			" spec: {group: example.com, names: {kind: Gauge}, versions: [{name: v1}]}}",
		"apps/meter.yaml": "@hr meter chart: {spec: {chart: charts/meter}}",
	}
	for i := range count {
		files[fmt.Sprintf("apps/%d.yaml", i)] = release(i, "old")
	}
	s := newSandbox(t, files)
	rendered := func(args ...string) (names []string, stdout string) {
		got := s.exec(plugin, append(args, "--log-level", "debug")...)
		for _, match := range regexp.MustCompile(`template .* -- (\S+) ./chart`).FindAllStringSubmatch(got.stderr, -1) {
			names = append(names, match[1])
		}
		return names, got.stdout
	}
	// Each waits for the CRD, so none is rendered twice.
	if names, _ := rendered("build"); len(names) != count+1 {
		t.Errorf("a build of %d releases ran helm %d times", count+1, len(names))
	}
	for _, command := range []string{"diff", "review"} {
		s.write(map[string]string{"apps/7.yaml": release(7, command)})
		names, stdout := rendered(command, "--fail-on", "delete")
		if wantText(t, stdout, command+"-true"); !slices.Equal(slices.Compact(names), []string{"app7"}) {
			t.Errorf("%s rendered %v", command, names)
		}
	}
}
