package manifest

import (
	"fmt"
	"testing"
)

func TestWithLeavesTheOriginalAlone(t *testing.T) {
	original, _ := DecodeMap([]byte("{metadata: {name: a, labels: {k: v}}}"))
	changed := original.With("b", "metadata", "name").WithoutMetadata("labels", "k").With(true, "spec", "on")
	if got := asJSON([]any{original, changed}); got != `[{"metadata":{"labels":{"k":"v"},"name":"a"}},{"metadata":{"name":"b"},"spec":{"on":true}}]` {
		t.Error(got)
	}
}

func TestSelectors(t *testing.T) {
	labels := map[string]any{"tier": "web", "a.io/env": ""}
	for text, want := range map[string]bool{
		"": true, "tier": true, "!tier": false, "tier=web": true, "tier == db": false, "tier!=web": false, "other!=web": true,
		"tier in (db, web),a.io/env=": true, "tier notin (web)": false, "other notin (web)": true, "other in (web)": false, "tier,other": false,
	} {
		if selector, err := ParseSelector(text); err != nil || selector.Matches(labels) != want {
			t.Errorf("%q: want %t, %v", text, want, err)
		}
	}
	for _, text := range []string{"a=b=c", "a in b", "a,", ",", "a b"} {
		if _, err := ParseSelector(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func FuzzSelector(f *testing.F) {
	f.Add("a in (b, c),!d,e!=f")
	f.Fuzz(func(t *testing.T, text string) {
		selector, err := ParseSelector(text)
		if err == nil && len(selector) > 0 {
			if narrower, err := ParseSelector(text + ",k,!k"); err != nil || narrower.Matches(nil) {
				t.Errorf("%q cannot be narrowed: %v", text, err)
			}
		}
	})
}

func TestImages(t *testing.T) {
	object, _ := DecodeMap([]byte(`{apiVersion: x.io/v1, kind: X, spec: {imageName: "h:5000/db@sha256:1", selector: {image: label},
  server: {image: {registry: h, repository: r, tag: 2}}, pod: {containers: [{name: app, image: "web:1"}, {image: "{{ x }}"}]}}}`))
	if got := fmt.Sprint(object.Images()); got != "[{h:5000/db@sha256:1 spec.imageName} {web:1 spec.pod.containers[app].image} {h/r:2 spec.server.image}]" {
		t.Error(got)
	}
	if repository, version := SplitImage("h:5000/db:1@sha256:2"); repository != "h:5000/db" || version != "1@sha256:2" {
		t.Error(repository, version)
	}
}
