package diff

import "testing"

func TestStep(t *testing.T) {
	for _, c := range [][3]string{
		{"1.2.3", "v1.3.0@sha256:ab", ""},
		{"v1.2.3+a", "2.0.0+b", MajorStep},
		{"4.0.1.929", "5.0.0.10", MajorStep},
		{"4.0.9.2332", "4.0.9.1567", Downgrade},
		{"2.0.0", "2.0.0-rc.1", Downgrade},
		{"2.0.0-rc.5", "2.0.0-alpha.1", Downgrade},
		{"2.0.0-rc9", "2.0.0-rc10", ""},
		{"2.0.0-rc.1", "2.0.0-alpine", ""},
		{"16.4", "16", ""},
		{"16.4", "15", Downgrade},
		{"latest", "1.0", ""},
		{"9ab12cd", "1ef34ab", ""},
		{"20250101", "20240101", ""},
	} {
		if got := (VersionChange{From: c[0], To: c[1]}).Step(); got != c[2] {
			t.Errorf("%s -> %s is %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
