package test

import (
	"strings"
	"testing"
)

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
		"other kinds":          {first: "@cm web a: b", second: faulty, settings: "namePrefix: my-"},
		"other names":          {first: "@deploy web-two web:1", second: faulty},
		"a variable":           {first: "@deploy webs web:1", second: "@deploy ${NAME} web:1 replica: 2", spec: `postBuild: {substitute: {NAME: '"web"'}}`},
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
