package kustomize

import (
	"reflect"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func decoded(t *testing.T, text string) []manifest.Object {
	t.Helper()
	objects, err := manifest.Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func TestExcerpts(t *testing.T) {
	for name, test := range map[string]struct{ built, excerpts, substituted, whole string }{
		"the first object always goes": {
			"{kind: A, spec: {a: 1}}\n---\n{kind: B}", "{kind: A}", "{kind: A}", "{kind: A, spec: {a: 1}}\n---\n{kind: B}",
		},
		"a shared field goes once": {
			"{kind: A, spec: {a: {b: '${X}', c: 1}}}\n---\n{kind: B, spec: {a: {b: '${X}'}}}",
			"{kind: A, spec: {a: {b: '${X}'}}}", "{kind: A, spec: {a: {b: null}}}",
			"{kind: A, spec: {a: {b: null, c: 1}}}\n---\n{kind: B, spec: {a: {b: null}}}",
		},
		"the same value at another place goes again": {
			"{kind: A, spec: {a: '${X}'}}\n---\n{kind: B, spec: {a: '${X}', b: '${X}'}}",
			"{kind: A, spec: {a: '${X}'}}\n---\n{kind: B, spec: {b: '${X}'}}", "{kind: A, spec: {a: 1}}\n---\n{kind: B, spec: {b: 2}}",
			"{kind: A, spec: {a: 1}}\n---\n{kind: B, spec: {a: 1, b: 2}}",
		},
		"a map with a variable in a key goes whole": {
			"{kind: A, spec: {'${X}': 1, b: 2}}", "{kind: A, spec: {'${X}': 1, b: 2}}", "{kind: A, spec: {b: 1}}", "{kind: A, spec: {b: 1}}",
		},
		"what may become an alias is not shared": {
			"{kind: A, spec: {a: '${ALIAS}'}}\n---\n{kind: B, spec: {a: '${ALIAS}'}}", "{kind: A, spec: {a: '${ALIAS}'}}\n---\n{kind: B, spec: {a: '${ALIAS}'}}",
			"{kind: A, spec: {a: 1}}\n---\n{kind: B, spec: {a: 2}}", "{kind: A, spec: {a: 1}}\n---\n{kind: B, spec: {a: 2}}",
		},
		"a field was swallowed": {
			"{kind: A, spec: {a: '${X}', b: '${Y}'}}", "{kind: A, spec: {a: '${X}', b: '${Y}'}}", "{kind: A, spec: {a: 'x b: y'}}", "",
		},
		"a value ran across the spec": {
			"{kind: A, owner: '${X}', spec: {a: 1}, zone: '${Y}'}", "{kind: A, owner: '${X}', zone: '${Y}'}", "{kind: A, owner: 'x zone: y'}", "",
		},
		"an object was lost": {"{kind: A}", "{kind: A}", "", ""},
	} {
		built := decoded(t, test.built)
		e := excerptsOf(built, map[string]string{"ALIAS": "*a"})
		if !reflect.DeepEqual(e.objects, decoded(t, test.excerpts)) {
			t.Errorf("%s: the excerpts are %v", name, e.objects)
		}
		if whole, ok := e.putBack(decoded(t, test.substituted)); ok != (test.whole != "") || !reflect.DeepEqual(whole, decoded(t, test.whole)) {
			t.Errorf("%s: putting them back gives %v, %v", name, whole, ok)
		}
		if !reflect.DeepEqual(built, decoded(t, test.built)) {
			t.Errorf("%s: the first build's output became %v", name, built)
		}
	}
}

func TestInertText(t *testing.T) {
	for text, want := range map[string]bool{
		"plain": true, "$HOME": true, "two\n\tlinés\n": true, " indented": true,
		"${A}": false, "$$": false, "<<": false, " a\nb": false, "\ta": false, "a\r\n": false, "a\u0085": false,
	} {
		if isInert(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
