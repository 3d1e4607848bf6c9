package kustomization

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestRequiredVariables(t *testing.T) {
	for text, want := range map[string]string{
		"${B} ${A} ${B}": "A B", "$A $${B}": "", "${A:=x} ${B:-x} ${C=x}": "", "${A:=${B}}": "B", "${A^^} ${#B} ${C:1:2} ${D/a/b}": "A B C D", "${": "",
	} {
		if got := strings.Join(RequiredVariables(map[string]any{"k": []any{text}}), " "); got != want {
			t.Errorf("%s needs %q, want %q", text, got, want)
		}
	}
}

// A name that a variable does turn into another must be one that the forecast allows for.
func FuzzMayBecome(f *testing.F) {
	f.Add("app-${A}-db", "web")
	f.Add("${A:5:-9}$$", "")
	f.Fuzz(func(t *testing.T, written, value string) {
		if !utf8.ValidString(written) || strings.ContainsAny(written, "\\\x00") { // no name has these, and envsubst alters them
			return
		}
		RequiredVariables(written)
		final := Expand(written, map[string]string{"A": value})
		if !mayBecome(written, final, false) || !mayBecome(written, "p-"+final+"-s", true) {
			t.Errorf("%q becomes %q", written, final)
		}
	})
}
