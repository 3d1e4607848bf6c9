package generator

import (
	"cmp"
	"fmt"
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
		packed, _ := treeOf("in/c.yaml", "", "in/logo.png", "").Pack(func(string) bool { return true })
		linked := treeOf("a", "")
		linked.AddSymlink("link")
		withLink, _ := linked.Pack(func(string) bool { return true })
		return treeOf("d/a.yaml", "{m: {a: 1}}", "d/s/b.md", "", "v.yaml", "{m: {b: 2}}", "p/x/A.TGZ", string(packed), "link.tgz", string(withLink)), nil
	}
	for want, steps := range map[string][]Copy{
		"d/a.yaml d/s/b.md":                   {{From: "@r/d/", To: "@artifact/"}},
		"t/a.yaml t/s/b.md":                   {{From: "@r/d/**", To: "@artifact/t/"}},
		"a.yaml":                              {{From: "@r/d/**", To: "@artifact/", Exclude: []string{"*.md"}}},
		"new.yaml":                            {{From: "@r/v.yaml", To: "@artifact/new.yaml"}},
		"d/s/b.md":                            {{From: "@r/d/*/b.md", To: "@artifact/", Exclude: []string{"s"}}},
		"u/a.yaml":                            {{From: "@r/d/**", To: "@artifact/u", Exclude: []string{"s"}}},
		"e/in/c.yaml":                         {{From: "@r/p/**", To: "@artifact/e", Strategy: "Extract"}},
		"source-watcher refuses":              {{From: "@r/link.tgz", To: "@artifact/", Strategy: "Extract"}},
		".tar.gz file":                        {{From: "@r/d", To: "@artifact/", Strategy: "Extract"}},
		"v.yaml":                              {{From: "@r/v.yaml", To: "@artifact/"}, {From: "@r/v.yaml", To: "@artifact/.sops.yaml"}, {From: "@r/link.tgz", To: "@artifact/a.tar.gz"}},
		"pattern matches nothing":             {{From: "@r/./d/*", To: "@artifact/"}},
		"syntax error in pattern":             {{From: "@r/d", To: "@artifact/", Exclude: []string{"["}}},
		"d is already a file of the artifact": {{From: "@r/v.yaml", To: "@artifact/d"}, {From: "@r/d", To: "@artifact/"}},
		"matches nothing":                     {{From: "@r/*.json", To: "@artifact/"}},
		"inside @artifact/":                   {{From: "@r/v.yaml", To: "@artifact/../x"}},
		"m:\n  a: 1\n  b: 2\n":                {{From: "@r/d/a.yaml", To: "@artifact/m"}, {From: "@r/v.yaml", To: "@artifact/m", Strategy: "Merge"}},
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
		tree, _ := open("r")
		planned, _ := spec.Plan(tree)
		if artifact, err := Generate(planned["a"].Steps, open); err == nil {
			if slices.ContainsFunc(artifact.Names(), func(name string) bool { return utf8.ValidString(name) && !fs.ValidPath(name) }) {
				t.Errorf("a file lies outside the artifact: %q", artifact.Names())
			}
		}
	})
}

func TestPlan(t *testing.T) {
	for text, want := range map[string]string{
		"pathPattern: '@r/apps/{app}_{tier}', artifacts: [{name: '{app}', copy: [{from: '@r/{app}'}]}]": "web:{[{@r/Web  [] }] map[app:web app.kubernetes.io/managed-by:source-watcher tier:gold]}",
		"pathPattern: '@r/both/{app}', artifacts: [{name: '{app}'}]":                                    "both give an artifact named web",
		"pathPattern: '@r/odd/{app}', artifacts: [{name: '{app}'}]":                                     "not valid as a label",
		"pathPattern: '@r/apps/{app}', artifacts: [{name: a, copy: [{from: '@r/{env}'}]}]":              "uses {env}, which the pathPattern does not capture",
		"pathPattern: '@r/apps/{app}', artifacts: [{name: Web}]":                                        `name "Web" is not valid`,
		"pathPattern: '@r/{a}/{a}'":                                     "captured twice",
		"pathPattern: '@r/{my-app}'":                                    "not a valid name",
		"pathPattern: '@r/{app'":                                        "do not pair",
		"artifacts: [{name: a, copy: [{from: '@r/{x,y}'}]}]":            "@r/{x,y}",
		"artifacts: [{name: a}, {name: a}]":                             "two artifacts are named a",
		"sources: [{alias: r}, {alias: r}]":                             "two sources have the alias r",
		"sources: [{alias: r}], artifacts: [{name: a, revision: '@s'}]": "no source has that alias",
	} {
		object, _ := manifest.DecodeMap([]byte("spec: {" + text + "}"))
		spec, _ := manifest.Spec[Spec](object)
		planned, err := spec.Plan(treeOf("apps/Web_gold/a", "", "both/Web/a", "", "both/web/a", "", "odd/a b/a", ""))
		if got := fmt.Sprint(planned, err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestOnlyAMatchedFileIsMerged(t *testing.T) {
	open := func(string) (*source.Tree, error) {
		return treeOf("low/d/v.yaml", "a: 1\n---\nb: 1", "high/d/v.yaml", "c: 2"), nil
	}
	for step, want := range map[*Copy]string{
		{From: "@r/high/d/v.yaml", To: "@artifact/d/"}:                    "a: 1\nb: 1\nc: 2",
		{From: "@r/high/d", To: "@artifact/"}:                             "c: 2",
		{From: "@r/high/d/*", To: "@artifact/", Exclude: []string{"v.*"}}: "all that the pattern matches is excluded",
	} {
		step.Strategy = "Merge"
		artifact, err := Generate([]Copy{{From: "@r/low/d", To: "@artifact/"}, *step}, open)
		got := fmt.Sprint(err)
		if err == nil {
			data, _ := artifact.ReadFile("d/v.yaml")
			got = strings.TrimSpace(string(data))
		}
		if got != want && !strings.HasSuffix(got, ": "+want) {
			t.Errorf("%s gives %q", step.From, got)
		}
	}
}
