package manifest

import "testing"

func TestWholeImageReferences(t *testing.T) {
	for reference, want := range map[string]ImageRef{
		"nginx":                         {"docker.io/library/nginx", "latest", ""},
		"index.docker.io/nginx:1":       {"docker.io/library/nginx", "1", ""},
		"grafana/grafana@sha256:a":      {"docker.io/grafana/grafana", "", "sha256:a"},
		"localhost:5000/a/b:1@sha256:a": {"localhost:5000/a/b", "1", "sha256:a"},
	} {
		if got := ParseImage(reference).Whole(); got != want {
			t.Errorf("%s: got %v", reference, got)
		}
	}
}
