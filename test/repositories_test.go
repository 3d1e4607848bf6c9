package test

import (
	"net/http"
	"strings"
	"testing"
)

func TestChartRepositoriesAreReadAsFluxReadsThem(t *testing.T) {
	t.Parallel()
	const fromIndex = "chart: {spec: {chart: echo, version: '*', sourceRef: {kind: HelmRepository, name: index}}}"
	const fromRegistry = "chart: {spec: {chart: echo, version: '*', sourceRef: {kind: HelmRepository, name: registry}}}"
	index := func(entries string) func(*origin) {
		return func(o *origin) {
			o.change(func() {
				o.pages["/helm/index.yaml"] = []byte("{apiVersion: v1, entries: {echo: [" + entries + "]}}")
				o.pages["/helm/download"] = o.pages["/helm/echo-1.0.0.tgz"]
			})
		}
	}
	legacy := func(o *origin) {
		o.push("charts/echo", "2.0.0", "application/tar+gzip", archiveOf(echoChart("echo", "2.0.0")))
	}
	for name, test := range map[string]struct {
		release string
		prepare func(*origin)
		// want is on stdout, and fault on stderr.
		want, fault string
	}{
		"a stale digest": {release: fromIndex, prepare: index("{name: echo, version: 1.0.0, urls: [download], digest: abcd}"), want: "version: 1.0.0"},
		"invalid entries": {
			release: fromIndex, want: "version: 1.0.0",
			prepare: index("{version: 3.0.0, urls: [x]}, {name: echo, version: 2.0.0, type: odd, urls: [x]}, {name: echo, version: 1.0.0, urls: [download]}"),
		},
		"an oci:// URL": {release: fromIndex, prepare: index("{name: echo, version: 1.0.0, urls: ['oci://registry.invalid/echo']}"), fault: "Flux cannot pull"},
		"gzip as the encoding": {release: fromIndex, want: "version: 1.0.0", prepare: func(o *origin) {
			index("{name: echo, version: 1.0.0, urls: [download]}")(o)
			o.change(func() {
				o.intercept = func(w http.ResponseWriter, r *http.Request) bool {
					if r.URL.Path == "/helm/download" {
						w.Header().Set("Content-Encoding", "gzip")
					}
					return false
				}
			})
		}},
		"a leading zero":                            {release: fromIndex, want: "version: 2025.03.01", prepare: func(o *origin) { o.addChart("echo", "2025.03.01", echoChart("echo", "2025.03.01")) }},
		"a tag with a v":                            {release: fromRegistry, want: "version: 1.0.0", prepare: func(o *origin) { o.addChart("echo", "v2.0.0", echoChart("echo", "v2.0.0")) }},
		"Helm's legacy layer":                       {release: fromRegistry, prepare: legacy, want: "version: 2.0.0"},
		"the legacy layer, selected as the new one": {release: "chartRef: {kind: OCIRepository, name: layer, namespace: flux-system}", prepare: legacy, fault: "has no layer of type"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, nil)
			o := s.withOrigin()
			o.addChart("echo", "1.0.0", echoChart("echo", "1.0.0"))
			test.prepare(o)
			s.write(map[string]string{"apps/all.yaml": strings.ReplaceAll(`@HelmRepository index url: 'https://HOST/helm'
@HelmRepository registry url: 'oci://HOST/charts', type: oci
@OCIRepository layer url: 'oci://HOST/charts/echo', ref: {tag: 2.0.0}, layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip}
@hr web `+test.release, "HOST", o.host())})
			got := s.exec(plugin, "build", "hr")
			if (got.status == 0) != (test.fault == "") {
				t.Errorf("%+v", got)
			}
			wantText(t, got.stdout, test.want)
			wantText(t, got.stderr, test.fault)
		})
	}
}
