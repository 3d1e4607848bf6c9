package test

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkShapes diffs one edit in repositories whose cost could grow faster than they do. Compare two values of -apps.
func BenchmarkShapes(b *testing.B) {
	const ownURL = "url: 'https://git.example.invalid/fleet', ref: {branch: main}"
	for name, unit := range map[string]string{
		"sources":   "@GitRepository NAME " + ownURL + "\n@ks NAME ./apps/NAME sourceRef: {name: NAME}",
		"ignores":   "@GitRepository NAME " + ownURL + `, ignore: "/*\n!/apps/NAME"` + "\n@ks NAME ./apps/NAME sourceRef: {name: NAME}",
		"sparse":    "@GitRepository NAME " + ownURL + ", sparseCheckout: [apps/NAME/]\n@ks NAME ./apps/NAME sourceRef: {name: NAME}",
		"generator": "@ks NAME . sourceRef: {kind: ExternalArtifact, name: NAME}",
		"chart":     "@hr NAME",
	} {
		b.Run(name, func(b *testing.B) {
			files := map[string]string{"clusters/prod/apps.yaml": ""}
			var artifacts []string
			for i := range *apps {
				app := fmt.Sprint("app", i)
				files["clusters/prod/"+app+".yaml"] = strings.ReplaceAll(unit, "NAME", app)
				files["apps/"+app+"/settings.yaml"] = "@cm " + app + " state: base"
				artifacts = append(artifacts, fmt.Sprintf("{name: %s, copy: [{from: '@repo/apps/%[1]s/**', to: '@artifact/'}]}", app))
			}
			if name == "generator" {
				files["clusters/prod/apps.yaml"] = "{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: apps, namespace: flux-system}, " +
					"spec: {sources: [{alias: repo, kind: GitRepository, name: flux-system}], artifacts: [" + strings.Join(artifacts, ", ") + "]}}"
			}
			s := newSandbox(b, files)
			edits := 0
			edit := func() string {
				edits++
				marker := fmt.Sprint("edit", edits)
				if name == "chart" {
					s.write(map[string]string{"charts/echo/templates/more.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}-" + marker + "'}}"})
				} else {
					s.write(map[string]string{"apps/app0/settings.yaml": "@cm app0 state: " + marker})
				}
				return marker
			}
			b.Run("cold", func(b *testing.B) { measure(b, s, []string{plugin + " diff --no-cache"}, edit) })
			edit()
			s.must(plugin, "diff")
			b.Run("warm", func(b *testing.B) { measure(b, s, []string{plugin + " diff"}, edit) })
		})
	}
}
