package test

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// expandShorthands turns each line of these forms into a whole document. FIELDS are the inside of a YAML flow map.
//
//	@ks [NS/]NAME PATH FIELDS       a Kustomization on this repository that prunes
//	@hr [NS/]NAME FIELDS            a HelmRelease, of charts/echo unless the fields name a chart
//	@cm [NS/]NAME FIELDS            a ConfigMap with this data
//	@secret [NS/]NAME FIELDS        a Secret with this stringData
//	@pvc [NS/]NAME FIELDS           a volume claim; the fields are its metadata
//	@deploy [NS/]NAME IMAGE FIELDS  a Deployment
//	@GitRepository [NS/]NAME FIELDS a source of this or any other kind
//	@root DIR                       what bootstrap writes
func expandShorthands(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "@") || strings.HasPrefix(line, "@@") {
			out.WriteString(line)
			continue
		}
		form, rest, _ := strings.Cut(strings.TrimSpace(line[1:]), " ")
		name, rest, _ := strings.Cut(rest, " ")
		if form == "root" {
			out.WriteString(expandShorthands("@GitRepository flux-system url: 'https://git.example.invalid/fleet', ref: {branch: main}\n@ks flux-system " + name))
		} else {
			out.WriteString("---\n" + string(manifest.Encode(shorthand(form, name, rest))))
		}
	}
	return out.String()
}

func flow(fields string) map[string]any {
	parsed, err := manifest.DecodeMap([]byte("{" + fields + "}"))
	if err != nil {
		panic(fmt.Sprintf("shorthand %q: %v", fields, err))
	}
	return parsed
}

func shorthand(form, name, fields string) manifest.Object {
	const self = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}"
	first, others, _ := strings.Cut(fields, " ")
	namespace, base := "default", ""
	switch form {
	case "ks":
		namespace, base = "flux-system", "apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {interval: 1h, prune: true, path: '"+first+"', "+self+"}"
		fields = "spec: {" + others + "}"
	case "hr":
		chart := "chart: {spec: {chart: ./charts/echo, " + self + "}}"
		if strings.Contains(fields, "chartRef") {
			chart = ""
		}
		base, fields = "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {interval: 1h, "+chart+"}", "spec: {"+fields+"}"
	case "cm":
		base, fields = "apiVersion: v1, kind: ConfigMap", "data: {"+fields+"}"
	case "secret":
		base, fields = "apiVersion: v1, kind: Secret", "stringData: {"+fields+"}"
	case "pvc":
		base, fields = "apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}", "metadata: {"+fields+"}"
	case "deploy":
		base = "apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: '" + first + "'}]}}}"
		fields = "spec: {" + others + "}"
	default:
		namespace, base, fields = "flux-system", "apiVersion: source.toolkit.fluxcd.io/v1, kind: "+form+", spec: {interval: 1h}", "spec: {"+fields+"}"
	}
	if before, after, found := strings.Cut(name, "/"); found {
		namespace, name = before, after
	}
	object := manifest.Object(manifest.Merge(flow(base), flow(fields))).With(name, "metadata", "name")
	if namespace == "" {
		return object
	}
	return object.With(namespace, "metadata", "namespace")
}

// echoChart prints what it was given.
func echoChart(dir, version string) map[string]string {
	return map[string]string{
		dir + "/Chart.yaml":  "{apiVersion: v2, name: echo, version: " + cmp.Or(version, "1.0.0") + "}\n",
		dir + "/values.yaml": "{}\n",
		dir + "/templates/echo.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n" +
			"data:\n  version: {{ .Chart.Version | quote }}\n  values: {{ toJson .Values | quote }}\n",
	}
}

// standardFiles are a bootstrapped cluster that applies apps/, and the echo chart.
func standardFiles() map[string]string {
	files := echoChart("charts/echo", "")
	files["clusters/prod/flux-system/gotk-sync.yaml"] = "@root clusters/prod"
	files["clusters/prod/apps.yaml"] = "@ks apps ./apps"
	files["apps/README.md"] = "Apps.\n"
	return files
}
