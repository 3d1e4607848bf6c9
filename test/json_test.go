package test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xeipuuv/gojsonschema"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// withEveryKindOfNews has an edit with a loss, a restart, a new version, an error and a warning.
func withEveryKindOfNews(t *testing.T) *sandbox {
	const web = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: default}, spec: {selector: {matchLabels: {a: b}}, " +
		"template: {metadata: {labels: {a: b}}, spec: {containers: [{name: web, image: 'web:1.0.0'}]}}}}"
	s := newSandbox(t, map[string]string{"apps/all.yaml": "@pvc data\n@hr echo values: {state: before}", "apps/web.yaml": web})
	s.write(map[string]string{
		"apps/all.yaml": "@hr echo values: {state: after}, dependsOn: [{name: absent}]\n@ks lost path: ./nowhere",
		"apps/web.yaml": strings.Replace(web, "1.0.0", "2.0.0", 1),
	})
	return s
}

func breaches(t *testing.T, schema string, document []byte) []gojsonschema.ResultError {
	t.Helper()
	file, _ := filepath.Abs("../schemas/" + schema + ".schema.json")
	result, err := gojsonschema.Validate(gojsonschema.NewReferenceLoader("file://"+file), gojsonschema.NewBytesLoader(document))
	if err != nil {
		t.Fatalf("%s: %v", schema, err)
	}
	return result.Errors()
}

func TestResultsFollowThePublishedSchemas(t *testing.T) {
	t.Parallel()
	for _, s := range []*sandbox{withEveryKindOfNews(t), newSandbox(t, map[string]string{"apps/all.yaml": "@hr echo values: {state: same}"})} {
		for _, line := range []string{"review -o json", "review -o compact", "diff -o json", "test -o json", "why HelmRelease/echo spec.values.state -o json"} {
			args := strings.Fields(line)
			if found := breaches(t, args[0], []byte(s.exec(plugin, args...).stdout)); len(found) > 0 {
				t.Errorf("%s: %v", line, found)
			}
		}
	}
	for text, isValid := range map[string]bool{
		"{fail-on: [delete], strict: true, kube-version: 1.33, var: {A: b}, ignore-field: [spec.replicas], timeout: 2m}": true,
		"{fail-onn: [delete]}": false, "{strict: [yes]}": false,
	} {
		document, _ := yaml.YAMLToJSON([]byte(text))
		if found := breaches(t, "config", document); len(found) == 0 != isValid {
			t.Errorf("%s: %v", text, found)
		}
	}
}

// A fork's job writes the result that another job posts, so any text in it may be markup, and any part may be missing.
func TestAStoredResultStaysText(t *testing.T) {
	t.Parallel()
	s := withEveryKindOfNews(t)
	var stored manifest.Object
	if err := json.Unmarshal([]byte(s.exec(plugin, "review", "-o", "json").stdout), &stored); err != nil {
		t.Fatal(err)
	}
	for _, key := range keysIn(map[string]any(stored)) {
		for _, edit := range []func(any) any{asMarkup, func(any) any { return nil }} {
			data, _ := json.Marshal(withKey(map[string]any(stored), key, edit))
			_ = writeFile(s.work+"/result.json", string(data))
			got := s.exec(plugin, "review", "--merge", s.work+"/result.json", "-o", "markdown", "--report", "outputs="+s.work+"/outputs")
			var rendered strings.Builder
			_ = goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(got.stdout), &rendered)
			page := regexp.MustCompile(`(?s)<code[ >].*?</code>`).ReplaceAllString(rendered.String(), "")
			if strings.Contains(got.stderr, "goroutine") || regexp.MustCompile(`<img|href="//x|<h1|@someone`).MatchString(page) || strings.Contains(s.read("outputs"), "someone") {
				t.Errorf("with %s changed: %s\n%s%s", key, got.stderr, page, s.read("outputs"))
			}
		}
	}
}

func asMarkup(value any) any {
	switch value := value.(type) {
	case string:
		return value + "`` <img src=x> [a](//x) @someone\n````````\n</details>\n\n# title"
	case []any:
		list := []any{}
		for _, item := range value {
			list = append(list, asMarkup(item))
		}
		return list
	}
	return value
}

func keysIn(value any) []string {
	var keys []string
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			keys = append(append(keys, key), keysIn(item)...)
		}
	case []any:
		for _, item := range value {
			keys = append(keys, keysIn(item)...)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// withKey edits the value of each key of that name.
func withKey(value any, name string, edit func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, item := range value {
			if fields[key] = withKey(item, name, edit); key == name {
				fields[key] = edit(item)
			}
		}
		return fields
	case []any:
		list := []any{}
		for _, item := range value {
			list = append(list, withKey(item, name, edit))
		}
		return list
	}
	return value
}
