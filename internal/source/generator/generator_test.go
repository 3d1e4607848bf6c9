package generator

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

func treeOf(pairs ...string) *source.Tree {
	files := map[string]*source.File{}
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = source.NewFile([]byte(pair[1]))
	}
	return source.NewTree(files)
}

func TestGenerate(t *testing.T) {
	open := func(string) (*source.Tree, error) {
		return treeOf("d/a.yaml", "{m: {a: 1}}", "d/s/b.md", "", "v.yaml", "{m: {b: 2}}"), nil
	}
	for want, steps := range map[string][]Copy{
		"d/a.yaml d/s/b.md":    {{From: "@r/d/", To: "@artifact/"}},
		"t/a.yaml t/s/b.md":    {{From: "@r/d/**", To: "@artifact/t/"}},
		"a.yaml":               {{From: "@r/d/**", To: "@artifact/", Exclude: []string{"*.md"}}},
		"new.yaml":             {{From: "@r/v.yaml", To: "@artifact/new.yaml"}},
		"matches nothing":      {{From: "@r/*.json", To: "@artifact/"}},
		"inside @artifact/":    {{From: "@r/v.yaml", To: "@artifact/../x"}},
		"m:\n  a: 1\n  b: 2\n": {{From: "@r/d/a.yaml", To: "@artifact/m"}, {From: "@r/v.yaml", To: "@artifact/m", Strategy: "Merge"}},
	} {
		artifact, err := Generate(steps, open)
		if err != nil {
			if !strings.HasSuffix(err.Error(), want) {
				t.Errorf("%v: %v", steps, err)
			}
		} else if merged, _ := artifact.ReadFile("m"); cmp.Or(string(merged), strings.Join(artifact.Names(), " ")) != want {
			t.Errorf("%v gives %v %s, want %s", steps, artifact.Names(), merged, want)
		}
	}
}

func FuzzGenerate(f *testing.F) {
	f.Add("@r/{app}", "@r/{app}/**", "@artifact/x/", "*.md")
	f.Fuzz(func(t *testing.T, pattern, from, to, exclude string) {
		open := func(string) (*source.Tree, error) { return treeOf("d/a.yaml", "", "d/s/b.md", ""), nil }
		spec, _ := manifest.Spec[Spec](manifest.Object{"spec": map[string]any{"pathPattern": pattern, "artifacts": []any{
			map[string]any{"name": "a", "copy": []Copy{{From: from, To: to, Exclude: []string{exclude}}}},
		}}})
		steps, _, _ := spec.Steps("a", open)
		if artifact, err := Generate(steps, open); err == nil {
			if slices.ContainsFunc(artifact.Names(), func(name string) bool { return utf8.ValidString(name) && !fs.ValidPath(name) }) {
				t.Errorf("a file lies outside the artifact: %q", artifact.Names())
			}
		}
	})
}
