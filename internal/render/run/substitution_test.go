package run

import (
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func TestMayCollide(t *testing.T) {
	objects := func(paths string) (all []manifest.Object) {
		for path := range strings.FieldsSeq(paths) {
			namespace, name, _ := strings.Cut(path, "/")
			all = append(all, manifest.Object{"kind": "A", "metadata": map[string]any{"namespace": namespace, "name": name}})
		}
		return all
	}
	for _, test := range []struct {
		before, after string
		want          bool
	}{
		{"x/a y/a x/${B}", "x/a y/a x/b", false},
		{"x/a x/${A}", "x/a x/a", true},
		{"x/a /${A}", "x/a /a", true},
		{"x/a ${X}/a", "x/a x/a", true},
		{"x/$${A} x/${A}", "x/${A} x/a", true},
	} {
		if mayCollide(objects(test.before), objects(test.after)) != test.want {
			t.Errorf("%s to %s: want %v", test.before, test.after, test.want)
		}
	}
}
