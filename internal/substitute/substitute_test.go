package substitute

import (
	"strings"
	"testing"
)

func TestRequiredVariables(t *testing.T) {
	for text, want := range map[string]string{
		"${B} ${A} ${B}": "A B", "$A $${B}": "", "${A:=x} ${B:-x} ${C=x}": "", "${A:=${B}}": "B", "${A^^} ${#B} ${C:1:2} ${D/a/b}": "A B C D", "${": "",
	} {
		if got := strings.Join(Required(map[string]any{"k": []any{text}}), " "); got != want {
			t.Errorf("%s needs %q, want %q", text, got, want)
		}
	}
}
