package diff

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func TestACRDsChangeInWords(t *testing.T) {
	crd := func(version, spec string) manifest.Object {
		object, _ := manifest.DecodeMap([]byte("spec: {versions: [{name: " + version + ", schema: {openAPIV3Schema: {properties: {spec: {" + spec + "}}}}}]}"))
		return object.With("x.io", "spec", "group").With("W", "spec", "names", "kind")
	}
	old := crd("v1", "properties: {a: {}, b: {items: {properties: {c: {}}}}}")
	for want, now := range map[string]manifest.Object{
		"no longer serves v1, now serves v2":               crd("v2", ""),
		"loses spec.b.c, requires spec.a, gains spec.b.d":  crd("v1", "required: [a], properties: {a: {}, b: {items: {properties: {d: {}}}}}"),
		"changed only in its descriptions or its metadata": crd("v1", "properties: {a: {description: a}, b: {items: {properties: {c: {}}}}}"),
		"changed in its settings or its validation":        crd("v1", "properties: {a: {minimum: 1}, b: {items: {properties: {c: {}}}}}"),
	} {
		if got := crdChange(old, now); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
