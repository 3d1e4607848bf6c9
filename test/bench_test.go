package test

import (
	"flag"
	"fmt"
	"os/exec"
	"strings"
	"testing"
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

// measure times whole runs, each of which must print the marker that prepare returns.
func measure(b *testing.B, s *sandbox, line string, prepare func(round int) (marker string)) {
	round, peak, words := 0, int64(0), strings.Fields(line)
	for b.Loop() {
		b.StopTimer()
		round++
		marker := prepare(round)
		b.StartTimer()
		got := s.exec(words[0], words[1:]...)
		if peak = max(peak, got.peakMiB); got.status != 0 || !strings.Contains(got.stdout, marker) {
			b.Fatalf("%s: no %q, or status %d: %.2000s", line, marker, got.status, got.stderr)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(round), "s/run")
	b.ReportMetric(float64(peak), "peak-MiB")
}

func BenchmarkFleet(b *testing.B) {
	s := newBench(b)
	const diff, build = " diff all --path clusters/prod --path-orig ../base/clusters/prod", " build all --path clusters/prod"
	lines := [][2]string{{"diff", plugin + diff}, {"build", plugin + build}, {"test", plugin + " test"}}
	for _, peer := range [][2]string{{"diff", "flate" + diff}, {"build", "flate" + build}, {"build", "flux-local build all clusters/prod --enable-helm"}} {
		if _, err := exec.LookPath(strings.Fields(peer[1])[0]); err == nil {
			lines = append(lines, peer)
		}
	}
	edits := 0
	for _, cache := range []string{"cold", "warm"} {
		for _, line := range lines {
			words := strings.Fields(line[1])
			b.Run(line[0]+"/"+cache+"/"+words[0], func(b *testing.B) {
				measure(b, s, line[1], func(round int) string {
					if cache == "cold" {
						s.must("rm", "-rf", s.work+"/cache", s.work+"/home")
					} else if round == 1 {
						s.must(words[0], words[1:]...)
					}
					if line[0] != "diff" {
						return fmt.Sprint("app", *apps-1)
					}
					edits++
					s.write(map[string]string{"apps/0/release.yaml": benchApp(0, fmt.Sprint("edit", edits))})
					return fmt.Sprint("edit", edits)
				})
			})
		}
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
			measure(b, s, plugin+" diff", func(int) string { return "after" })
		})
	}
}

func BenchmarkStart(b *testing.B) {
	measure(b, newSandbox(b, nil), plugin+" --help", func(int) string { return "Usage:" })
}
