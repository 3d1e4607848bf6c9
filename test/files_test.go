package test

import "cmp"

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
