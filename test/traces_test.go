package test

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckedUnitsAreBuiltOnceAndThenSubstituted(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for i := range 20 {
		files["clusters/prod/apps.yaml"] += fmt.Sprintf("@ks k%d ./apps/%[1]d postBuild: {substitute: {COUNT: '%[1]d', BAD: 'a: b'}}\n", i)
		files[fmt.Sprintf("apps/%d/all.yaml", i)] = fmt.Sprintf("@deploy web%d web:1 replicas: '${COUNT}'\n@cm plain%[1]d a: b", i)
	}
	files["apps/7/all.yaml"] = "@deploy web7 web:1 replicas: '${BAD}'"
	s := newSandbox(t, files)
	got := s.exec(plugin, "test", "--log-level", "debug")
	if count := strings.Count(got.stderr, "only substitution was left"); count != 19 {
		t.Errorf("%d units were only substituted", count)
	}
	wantText(t, got.stdout, "FAIL Kustomization flux-system/k7 ")
	// What the test left in the cache serves a build too.
	for _, command := range []string{"test", "build"} {
		quick, full := s.exec(plugin, command), s.exec(plugin, command, "--full")
		if quick.stdout != full.stdout || quick.stderr != full.stderr {
			t.Errorf("%s gives\n%+v\nbut with --full\n%+v", command, quick, full)
		}
	}
}

// Each case has a fault in second.yaml alone, and a first.yaml that could be taken for its origin.
func TestOriginsByNameEqualThoseOfKustomize(t *testing.T) {
	t.Parallel()
	const faulty = "@deploy web web:1 replica: 2"
	rename := func(from, to string) string {
		return "{target: {name: " + from + "}, patch: '- {op: replace, path: /metadata/name, value: " + to + "}'}"
	}
	for name, test := range map[string]struct {
		spec, settings, first, second string
		asksKustomize                 bool
	}{
		"other kinds": {first: "@cm web a: b", second: faulty, settings: "namePrefix: my-"},
		"other names": {first: "@deploy web-two web:1", second: faulty},
		"a variable":  {first: "@deploy webs web:1", second: "@deploy ${NAME} web:1 replica: 2", spec: `postBuild: {substitute: {NAME: '"web"'}}`},
		"the user's build metadata": {
			first: "@deploy other/web web:1", second: faulty, asksKustomize: true,
			settings: "buildMetadata: [managedByLabel, originAnnotations]",
		},
		"other namespaces":     {first: "@deploy other/web web:1", second: faulty, asksKustomize: true},
		"a misleading prefix":  {first: "@deploy long web:1", second: faulty, settings: "namePrefix: long-", asksKustomize: true},
		"a prefix in the spec": {first: "@deploy long web:1", second: faulty, spec: "namePrefix: long-", asksKustomize: true},
		"a name changes hands": {
			first: "@deploy taken web:1", second: faulty, settings: "patches: [" + rename("taken", "free") + ", " + rename("web", "taken") + "]", asksKustomize: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, map[string]string{
				"clusters/prod/apps.yaml": "@ks apps ./apps " + test.spec,
				"apps/kustomization.yaml": "{resources: [first.yaml, second.yaml], " + test.settings + "}",
				"apps/first.yaml":         test.first,
				"apps/second.yaml":        test.second,
			})
			got := s.exec(plugin, "test", "--log-level", "debug")
			if full := s.exec(plugin, "test", "--full"); got.stdout != full.stdout {
				t.Errorf("%s\nbut --full gives\n%s", got.stdout, full.stdout)
			}
			wantText(t, got.stdout, "apps/second.yaml:")
			if asked := strings.Contains(got.stderr, "kustomize has to name"); asked != test.asksKustomize {
				t.Errorf("kustomize was asked: %v", asked)
			}
		})
	}
}
