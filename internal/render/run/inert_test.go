package run

import "testing"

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
