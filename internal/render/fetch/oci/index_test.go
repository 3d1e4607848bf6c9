package oci

import "testing"

func TestAnIndexLeadsToItsImage(t *testing.T) {
	for data, want := range map[string]string{
		`{"layers": []}`: "",
		`{"manifests": [{"digest": "sha256:a", "platform": {"os": "linux", "architecture": "arm64"}}, {"digest": "sha256:b"}]}`: "sha256:b",
	} {
		if got := imageInIndex([]byte(data)); string(got) != want {
			t.Errorf("%s gives %q", data, got)
		}
	}
}
