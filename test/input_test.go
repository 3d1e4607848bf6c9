package test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func inUTF16(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = binary.LittleEndian.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	clean := map[string]string{
		"clusters/prod/apps.yaml": modeltest.Expand("@ks apps ./apps"),
		"apps/hr.yaml":            modeltest.Expand("@hr echo values: {text: été}"),
		"apps/kustomization.yaml": "---\nresources:\n- hr.yaml\n",
	}
	asObject := func(text string) manifest.Object { object, _ := manifest.DecodeMap([]byte(text)); return object }
	asJSON := func(value any) string { data, _ := json.MarshalIndent(value, "", "\t"); return string(data) }
	s := newSandbox(t, clean)
	for form, save := range map[string]func(string) string{
		"a byte-order mark": func(text string) string { return "\ufeff" + text },
		"CRLF":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16":            inUTF16,
		"no final newline":  strings.TrimSpace,
		"empty documents":   func(text string) string { return "# first\n" + text + "---\n# only this\n---\n" },
		"end markers":       func(text string) string { return text + "...\n" },
		"JSON":              func(text string) string { return asJSON(asObject(text)) },
		"anchors": func(text string) string {
			return strings.Replace(text, "  interval: 1h\n", "  <<: &shared {interval: 1h}\n", 1)
		},
		"a List": func(text string) string {
			if asObject(text).Kind() == "" {
				return text
			}
			return asJSON(map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{asObject(text)}})
		},
	} {
		for name, text := range clean {
			_ = writeFile(filepath.Join(s.repo, name), save(text))
		}
		if got := s.exec(plugin, "diff", "--exit-code"); got.status != 0 || got.stdout != "" {
			t.Errorf("%s: %+v", form, got)
		}
	}
	s.write(clean)
	s.must("git", "mv", "clusters/prod/apps.yaml", "clusters/prod/apps.yml")
	s.must("git", "mv", "apps/kustomization.yaml", "apps/kustomization.yml")
	s.must(plugin, "diff", "--exit-code")
	s.write(map[string]string{"apps/hr.yaml": "# \xe9t\xe9\n" + clean["apps/hr.yaml"]})
	s.fails("diff", "apps/hr.yaml", "save the file as UTF-8")
}

func TestLimitsRefuseInLittleMemory(t *testing.T) {
	t.Parallel()
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	bomb := head + "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	chain := map[string]string{"apps/a.yaml": "@ks k0 ./chain/0"}
	for i := range 40 {
		chain[fmt.Sprintf("chain/%d/next.yaml", i)] = fmt.Sprintf("@ks k%d ./chain/%[1]d", i+1)
	}
	for says, files := range map[string]map[string]string{
		"apps/a.yaml: over a limit: larger than 32 MiB":    {"apps/a.yaml": head + strings.Repeat("#", 33<<20)},
		"apps/a.yaml: over a limit: more than 1500000":     {"apps/a.yaml": head + "a: [" + strings.Repeat("1,", 2_000_000) + "]"},
		"apps/a.yaml: over a limit: document contains":     {"apps/a.yaml": bomb},
		"apps/a.yaml: over a limit: aliases add more":      {"apps/a.yaml": head + "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 900) + "]"},
		"apps/a.yaml: over a limit: nested more than 200":  {"apps/a.yaml": head + "a: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000)},
		"over a limit: units are nested more than 32 deep": chain,
	} {
		s := newSandbox(t, nil)
		s.write(files)
		if got := s.fails("build ks", says); got.peakMiB > 1000 {
			t.Errorf("%s: %d MiB", says, got.peakMiB)
		}
	}
}
