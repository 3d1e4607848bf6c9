// Package modeltest gives tests short forms of manifests, and snapshots that are made in memory, with no process.
package modeltest

import (
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Expand turns each line of these forms into a whole document. FIELDS are the inside of a YAML flow map.
//
//	@ks [NS/]NAME PATH FIELDS       a Kustomization on this repository that prunes
//	@hr [NS/]NAME FIELDS            a HelmRelease, of charts/echo unless the fields name a chart
//	@cm [NS/]NAME FIELDS            a ConfigMap with this data
//	@secret [NS/]NAME FIELDS        a Secret with this stringData
//	@pvc [NS/]NAME FIELDS           a volume claim; the fields are its metadata
//	@deploy [NS/]NAME IMAGE FIELDS  a Deployment
//	@GitRepository [NS/]NAME FIELDS a source of this or any other kind
//	@root DIR                       what bootstrap writes
func Expand(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "@") || strings.HasPrefix(line, "@@") {
			out.WriteString(line)
			continue
		}
		form, rest, _ := strings.Cut(strings.TrimSpace(line[1:]), " ")
		name, rest, _ := strings.Cut(rest, " ")
		if form == "root" {
			out.WriteString(Expand("@GitRepository flux-system url: 'https://git.example.invalid/fleet', ref: {branch: main}\n@ks flux-system " + name))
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
	namespace := "default"
	base := ""
	switch form {
	case "ks":
		namespace = "flux-system"
		base = "apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {interval: 1h, prune: true, path: '" + first + "', " + self + "}"
		fields = "spec: {" + others + "}"
	case "hr":
		chart := "chart: {spec: {chart: ./charts/echo, " + self + "}}"
		if strings.Contains(fields, "chartRef") {
			chart = ""
		}
		base = "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {interval: 1h, " + chart + "}"
		fields = "spec: {" + fields + "}"
	case "cm":
		base = "apiVersion: v1, kind: ConfigMap"
		fields = "data: {" + fields + "}"
	case "secret":
		base = "apiVersion: v1, kind: Secret"
		fields = "stringData: {" + fields + "}"
	case "pvc":
		base = "apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}"
		fields = "metadata: {" + fields + "}"
	case "deploy":
		base = "apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: '" + first + "'}]}}}"
		fields = "spec: {" + others + "}"
	default:
		namespace = "flux-system"
		base = "apiVersion: source.toolkit.fluxcd.io/v1, kind: " + form + ", spec: {interval: 1h}"
		fields = "spec: {" + fields + "}"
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
