package provenance

import (
	"fmt"
	"slices"
	"testing"
)

func TestEditsBetween(t *testing.T) {
	for _, test := range []struct{ before, after, want string }{
		{"a: 1\nb: 2\n", "a: 1\r\nb: 3\r\n", "[f:2]"},
		{"a: 1\nb: 2\n", "# remark\na: 1\nb: 2 # too\n", "[]"},
		{"a: |\n  #!/bin/sh\n", "a: |\n  #!/bin/bash\n", "[f:2]"},
		{"a: 1\n---\nb: 2\nc: 3\n", "a: 1\n", "[f:3-4 (removed)]"},
		{"a: 1\nb: 2\n", "b: 2\n", "[f:1 (removed)]"},
		{"", "a: 1\n---\nb: 2", "[f:1 f:3]"},
		{"{{ a }}: [", "{{ b }}: [", "[f:1]"},
	} {
		edits := slices.DeleteFunc(editsBetween("f", []byte(test.before), []byte(test.after)), func(e edit) bool { return e.cosmetic })
		if got := fmt.Sprint(distinct(edits)); got != test.want {
			t.Errorf("%q to %q gives %s, want %s", test.before, test.after, got, test.want)
		}
	}
}

func TestExplains(t *testing.T) {
	for _, test := range []struct {
		line  string
		field Field
		want  bool
	}{
		{"  tag: '1.28.0' # new", Field{"spec.image", "web:1.27.0", "web:1.28.0"}, true},
		{"  OTHER: prod", Field{"data.a", "prod-n2", "prod-n3"}, false},
		{"spec: {replicas: 3}", Field{"spec.replicas", "2", "3"}, true},
		{"  retries: 3", Field{"spec.replicas", "2", "3"}, false},
	} {
		if got := (edit{added: []setting{settingOf(test.line)}}).explains(test.field); got != test.want {
			t.Errorf("%q and %v give %t", test.line, test.field, got)
		}
	}
}
