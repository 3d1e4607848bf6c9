package why

import (
	"slices"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// marked finds the scalar "it" in a file.
func marked(t *testing.T, file, text string) candidate {
	t.Helper()
	candidates := scalarsIn([]byte(text))
	at := slices.IndexFunc(candidates, func(s scalar) bool { return s.Text == "it" })
	if at < 0 {
		t.Fatalf("no mark in %s", text)
	}
	return candidate{scalar: candidates[at], file: file, role: inputRole(candidates[at])}
}

func TestInputRole(t *testing.T) {
	for text, want := range map[string]string{
		"spec: {values: {image: {tag: it}}}":                        "value image.tag",
		"spec: {postBuild: {substitute: {ZONE: it}}}":               "variable ZONE",
		"spec: {inputs: [{team: it}]}":                              "input 0.team",
		"spec: {postRenderers: [{kustomize: {images: [{a: it}]}}]}": "post-renderer",
		"spec: {replicas: it}":                                      "",
	} {
		if got := marked(t, "a.yaml", text).role.String(); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestSelects(t *testing.T) {
	for _, test := range []struct {
		file, text string
		want       bool
	}{
		{"a.yaml", "metadata: {name: it}", true},
		{"a.yaml", "metadata: {labels: {name: it}}", false},
		{"kustomization.yaml", "resources: [it]", true},
		{"a.yaml", "resources: [it]", false},
		{"kustomization.yaml", "images: [{name: it}]", true},
		{"kustomization.yaml", "images: [{newTag: it}]", false},
		{"a.yaml", "spec: {sourceRef: {name: it}}", true},
		{"a.yaml", "spec: {values: {sourceRef: {name: it}}}", false},
	} {
		if marked(t, test.file, test.text).selects() != test.want {
			t.Errorf("%s in %s: want %v", test.text, test.file, test.want)
		}
	}
}

func TestAWriterHidesSecrets(t *testing.T) {
	for _, test := range []struct {
		text   string
		masked bool
		want   string
	}{
		{"{kind: ConfigMap, data: {a: it}}", false, "it"},
		{"{kind: ConfigMap, data: {a: it}}", true, secret.Hidden},
		{"{kind: Secret, stringData: {a: it}}", false, secret.Hidden},
		{"secretGenerator: [{literals: [it]}]", false, secret.Hidden},
	} {
		if got := marked(t, "a.yaml", test.text).writer(false, test.masked).Value; got != test.want {
			t.Errorf("%s: got %q", test.text, got)
		}
	}
}
