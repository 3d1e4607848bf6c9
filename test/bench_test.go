package test

import (
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

var apps = flag.Int("apps", 100, "the size of the benchmark's repository")

func benchApp(i int, value string) string {
	return fmt.Sprintf("@hr app%d chartRef: {kind: OCIRepository, name: web, namespace: flux-system}, values: {podAnnotations: {state: %s, host: '${DOMAIN}'}}", i, value)
}

// newBench has, for each app, a Kustomization with a patch from its parent, a shared component, a variable and a release.
func newBench(b *testing.B) *sandbox {
	s := newSandbox(b, nil)
	o := s.withOrigin()
	s.must("helm", "create", "../web")
	o.addChart("web", "0.1.0", filesIn(s.work+"/web", "web/"))
	const forReleases = `{target: {kind: HelmRelease}, patch: "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: any}, spec: {timeout: 9m}}"}`
	files := map[string]string{
		"clusters/prod/apps.yaml": `@ks apps ./fleet patches: [{target: {kind: Kustomization}, patch: '- {op: add, path: /spec/patches, value: [` + forReleases + `]}'}]`,
		"fleet/shared.yaml":       "@cm flux-system/settings DOMAIN: example.com\n@OCIRepository web url: 'oci://" + o.host() + "/charts/web', ref: {tag: 0.1.0}",
		"part/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, labels: [{pairs: {team: web}}]}",
	}
	for i := range *apps {
		files[fmt.Sprintf("fleet/app%d.yaml", i)] = fmt.Sprintf("@ks app%d ./apps/%[1]d components: [../../part], postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}", i)
		files[fmt.Sprintf("apps/%d/kustomization.yaml", i)], files[fmt.Sprintf("apps/%d/release.yaml", i)] = "resources: [release.yaml]", benchApp(i, "base")
	}
	s.write(files)
	s.commit()
	s.must("git", "clone", "-q", ".", "../base")
	return s
}

// measure reports the median time of each command line. They take turns, so that a machine whose speed
// drifts slows them alike. Every run must print the marker that prepare returns.
func measure(b *testing.B, s *sandbox, lines []string, prepare func() (marker string)) {
	seconds, peak := make([][]float64, len(lines)), int64(0)
	for b.Loop() {
		for i, line := range lines {
			marker, words := prepare(), strings.Fields(line)
			start := time.Now()
			got := s.exec(words[0], words[1:]...)
			seconds[i] = append(seconds[i], time.Since(start).Seconds())
			if got.status != 0 || !strings.Contains(got.stdout, marker) {
				b.Fatalf("%s: no %q, or status %d: %.2000s", line, marker, got.status, got.stderr)
			}
			if words[0] == plugin {
				peak = max(peak, got.peakMiB)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(peak), "peak-MiB")
	for i, line := range lines {
		slices.Sort(seconds[i])
		words := strings.Fields(line)
		if words[0] == plugin {
			words = words[1:]
		}
		b.ReportMetric(seconds[i][len(seconds[i])/2], "s/"+words[0])
	}
}

// previous is the name under which an earlier build of the plugin takes turns with this one, if it is on PATH.
const previous = "flux-local-previous"

func BenchmarkFleet(b *testing.B) {
	s := newBench(b)
	const diff, build = " diff all --path clusters/prod --path-orig ../base/clusters/prod", " build all --path clusters/prod"
	review := strings.Replace(diff, "diff", "review", 1)
	jobs := map[string][]string{
		"diff":   {plugin + diff, previous + diff, "flate" + diff},
		"build":  {plugin + build, previous + build, "flate" + build, "flux-local build all clusters/prod --enable-helm"},
		"review": {plugin + review, previous + review, plugin + diff},
		"test":   {plugin + " test", previous + " test"},
	}
	edits := 0
	for _, job := range manifest.SortedKeys(jobs) {
		lines := slices.DeleteFunc(jobs[job], func(line string) bool {
			_, err := exec.LookPath(strings.Fields(line)[0])
			return err != nil
		})
		edit := func() string {
			if job != "diff" && job != "review" {
				return fmt.Sprint("app", *apps-1)
			}
			edits++
			s.write(map[string]string{"apps/0/release.yaml": benchApp(0, fmt.Sprint("edit", edits))})
			return fmt.Sprint("edit", edits)
		}
		b.Run(job+"/cold", func(b *testing.B) {
			measure(b, s, lines, func() string {
				s.must("rm", "-rf", s.work+"/cache", s.work+"/home")
				return edit()
			})
		})
		b.Run(job+"/warm", func(b *testing.B) {
			for _, line := range lines {
				words := strings.Fields(line)
				s.must(words[0], words[1:]...)
			}
			measure(b, s, lines, edit)
		})
	}
}

// Both sides are in the cache, so the time is that of reading, comparing and printing.
func BenchmarkLargeDiff(b *testing.B) {
	for name, files := range map[string]func(state string) map[string]string{
		"5000 objects": func(state string) map[string]string {
			files := map[string]string{}
			for i := range 5000 {
				files[fmt.Sprintf("apps/%d/all.yaml", i%100)] += fmt.Sprintf("@deploy web%d web:%s%[1]d\n", i, state)
			}
			for i := range 100 {
				files["clusters/prod/apps.yaml"] += fmt.Sprintf("@ks k%d ./apps/%[1]d\n", i)
			}
			return files
		},
		"50000 lines": func(state string) map[string]string {
			var text strings.Builder
			for i := range 50_000 {
				fmt.Fprintf(&text, `line %d %s\n`, i, []string{state, "kept"}[min(1, i%5)])
			}
			return map[string]string{"apps/all.yaml": `@cm large text: "` + text.String() + `"`}
		},
	} {
		b.Run(name, func(b *testing.B) {
			s := newSandbox(b, files("before"))
			s.write(files("after"))
			s.must(plugin, "diff")
			measure(b, s, []string{plugin + " diff"}, func() string { return "after" })
		})
	}
}

func BenchmarkStart(b *testing.B) {
	measure(b, newSandbox(b, nil), []string{plugin + " --help"}, func() string { return "Usage:" })
}

// Compare with the warm test of BenchmarkFleet. An edit to one release needs new verdicts on the whole cluster, but only one build.
func BenchmarkRehearsal(b *testing.B) {
	s := newBench(b)
	rehearse := plugin + " test --rehearse"
	s.must(plugin, "test", "--rehearse")
	b.Run("cached", func(b *testing.B) { measure(b, s, []string{rehearse}, func() string { return "0 errors" }) })
	b.Run("new", func(b *testing.B) {
		measure(b, s, []string{rehearse}, func() string {
			s.write(map[string]string{"apps/0/release.yaml": benchApp(0, fmt.Sprint("edit", time.Now().UnixNano()))})
			return "0 errors"
		})
	})
}

func BenchmarkWhy(b *testing.B) {
	s := newBench(b)
	for name, field := range map[string]string{"field": " spec.template.metadata.annotations.host", "object": ""} {
		line := plugin + " why Deployment/app7-web" + field
		s.must(plugin, strings.Fields(line)[1:]...)
		b.Run(name, func(b *testing.B) { measure(b, s, []string{line}, func() string { return "fleet/shared.yaml" }) })
	}
}
