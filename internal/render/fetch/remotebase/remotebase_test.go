package remotebase

import (
	"fmt"
	"io/fs"
	"regexp"
	"testing"
	"unicode/utf8"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/git"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

func TestParseRemoteBase(t *testing.T) {
	for reference, want := range map[string]string{
		"github.com/o/r/a/b?ref=v1":                     "{https://github.com/o/r a/b v1 true} true",
		"https://example.com/g/s/r//a?submodules=false": "{https://example.com/g/s/r a  false} true",
		"git::https://example.com/r.git/a?version=v1":   "{https://example.com/r.git a v1 true} true",
		"git@example.com:o/r":                           "{ssh://git@example.com/o/r .  true} true",
		"https://example.com/o/p/_git/r/a":              "{https://example.com/o/p/_git/r a  true} true",
		"https://example.com/o/r/a.yaml":                "{https://example.com/o/r a.yaml  true} false",
	} {
		if got := fmt.Sprint(source.ParseRemoteBase(reference)); got != want {
			t.Errorf("%s gives %s, want %s", reference, got, want)
		}
	}
}

// No reference leaves its repository, or reaches git as a flag or another transport.
func FuzzRemoteBase(f *testing.F) {
	for _, seed := range []string{"github.com/o/r//../../a?ref=v1", "ext::sh -c id", "-u@h:r", "ssh://-o/r", "file:///r", "https://me:pw@h/_git/"} {
		f.Add(seed)
	}
	allowed := regexp.MustCompile(`(?i)^(https?|ssh)://[^-]`)
	f.Fuzz(func(t *testing.T, reference string) {
		source.CanonicalURL(reference)
		base, _ := source.ParseRemoteBase(reference)
		address := secret.WithoutLogin(base.URL)
		if utf8.ValidString(base.Dir) && !fs.ValidPath(base.Dir) || git.CheckURL(address) == nil && !allowed.MatchString(address) {
			t.Errorf("got %+v", base)
		}
	})
}
