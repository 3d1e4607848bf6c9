package model

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
)

// A name that a variable does turn into another must be one that the forecast allows for.
func FuzzMayBecome(f *testing.F) {
	f.Add("app-${A}-db", "web")
	f.Add("${A:5:-9}$$", "")
	f.Fuzz(func(t *testing.T, written, value string) {
		if !utf8.ValidString(written) || strings.ContainsAny(written, "\\\x00") { // no name has these, and envsubst alters them
			return
		}
		substitute.Required(written)
		final := substitute.Expand(written, map[string]string{"A": value})
		if !mayBecome(written, final, false) || !mayBecome(written, "p-"+final+"-s", true) {
			t.Errorf("%q becomes %q", written, final)
		}
	})
}
