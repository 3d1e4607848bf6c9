package source

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func treeOf(pairs ...string) *Tree {
	files := map[string]*File{}
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = NewFile([]byte(pair[1]))
	}
	return NewTree(files)
}

func TestTreeIsAFileSystem(t *testing.T) {
	tree := treeOf("a/b/c.yaml", "c", "a/d", "", "e", "e")
	// ReadFile shares its bytes, which the tester would change.
	if err := fstest.TestFS(struct{ fs.ReadDirFS }{tree}, "a/b/c.yaml", "a/d", "e"); err != nil {
		t.Error(err)
	}
	if _, err := tree.Stat("a/b/c.yml"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "did you mean c.yaml?") {
		t.Errorf("got %v", err)
	}
}

func TestArtifactRules(t *testing.T) {
	files := []string{"a/x.yaml", "", "a/logo.png", "", "b/x.yaml", "", ".sops.yaml", "", ".gitignore", ""}
	for _, c := range []struct {
		why, kind string
		spec      manifest.SourceSpec
		more      []string
		want      string
	}{
		{why: "the defaults", want: "a/x.yaml b/x.yaml"},
		{why: "any pattern ends the defaults", spec: manifest.SourceSpec{Ignore: "/b"}, want: ".sops.yaml a/logo.png a/x.yaml"},
		{why: "a file comes back from an excluded directory", spec: manifest.SourceSpec{Ignore: "/*\n!/a/x.yaml"}, want: "a/x.yaml"},
		{why: "a file's rules hold in its directory", more: []string{"a/.sourceignore", "*"}, want: ".sops.yaml b/x.yaml"},
		{why: "the spec has the last word", more: []string{".sourceignore", "*"}, spec: manifest.SourceSpec{Ignore: "!x.yaml"}, want: "a/x.yaml b/x.yaml"},
		{why: "sparse", spec: manifest.SourceSpec{SparseCheckout: []string{"./b"}}, want: "b/x.yaml"},
		{why: "a bucket has no defaults", kind: "Bucket", want: ".gitignore .sops.yaml a/logo.png a/x.yaml b/x.yaml"},
	} {
		artifact, err := treeOf(slices.Concat(files, c.more)...).Artifact(cmp.Or(c.kind, manifest.GitRepository), c.spec, nil)
		if err != nil || strings.Join(artifact.Names(), " ") != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.why, artifact.Names(), err, c.want)
		}
	}
}

func TestGenerate(t *testing.T) {
	open := func(string) (*Tree, error) {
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
		open := func(string) (*Tree, error) { return treeOf("d/a.yaml", "", "d/s/b.md", ""), nil }
		spec, _ := manifest.Spec[GeneratorSpec](manifest.Object{"spec": map[string]any{"pathPattern": pattern, "artifacts": []any{
			map[string]any{"name": "a", "copy": []Copy{{From: from, To: to, Exclude: []string{exclude}}}},
		}}})
		steps, _, _ := spec.Steps("a", open)
		if artifact, err := Generate(steps, open); err == nil {
			wantConfined(t, artifact)
		}
	})
}

func wantConfined(t *testing.T, tree *Tree) {
	t.Helper()
	for _, name := range tree.Names() {
		if !fs.ValidPath(name) || name == "." {
			t.Errorf("the tree has the file %q", name)
		}
	}
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	_, _ = zipped.Write(data)
	_ = zipped.Close()
	return out.Bytes()
}

func tarOf(headers ...tar.Header) []byte {
	var out bytes.Buffer
	entries := tar.NewWriter(&out)
	for _, header := range headers {
		_ = entries.WriteHeader(&header)
	}
	_ = entries.Close()
	return out.Bytes()
}

func TestUnpack(t *testing.T) {
	whole := gzipped(tarOf(tar.Header{Name: "./a/f"}, tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: "/etc"}, tar.Header{Name: "h", Typeflag: tar.TypeLink, Linkname: "/etc/passwd"}))
	if tree, err := Unpack(whole); err != nil || fmt.Sprint(tree.Names()) != "[a/f]" {
		t.Errorf("got %v, %v", tree, err)
	}
	for want, archive := range map[string][]byte{
		`"../f" lies outside`:   gzipped(tarOf(tar.Header{Name: "../f"})),
		`"/etc/f" lies outside`: gzipped(tarOf(tar.Header{Name: "/etc/f"})),
		"over a limit":          gzipped(tarOf(tar.Header{Name: "f", Size: MaxArchiveSize + 1})),
		"corrupt archive":       whole[:len(whole)-2],
		"not a gzip archive":    []byte("<html>"),
	} {
		if _, err := Unpack(archive); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(tarOf(tar.Header{Name: "a/../b"}, tar.Header{Name: "b/", Typeflag: tar.TypeDir}, tar.Header{Name: "b/c"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if tree, err := Unpack(gzipped(data)); err == nil {
			wantConfined(t, tree)
		}
	})
}

func TestCanonicalURL(t *testing.T) {
	for _, address := range []string{"https://Example.com/o/r.git", "https://me:pw@example.com:443/o/r/", "ssh://git@example.com:22/o/r", "git@example.com:o/r.git"} {
		if got := CanonicalURL(address); got != "example.com/o/r" {
			t.Errorf("%s gives %s", address, got)
		}
	}
	if got := CanonicalURL("/srv/a:b") + CanonicalURL("file:///srv/r"); got != "" {
		t.Errorf("local paths give %s", got)
	}
}

func TestParseRemoteBase(t *testing.T) {
	for reference, want := range map[string]string{
		"github.com/o/r/a/b?ref=v1":                     "{https://github.com/o/r a/b v1 true} true",
		"https://example.com/g/s/r//a?submodules=false": "{https://example.com/g/s/r a  false} true",
		"git::https://example.com/r.git/a?version=v1":   "{https://example.com/r.git a v1 true} true",
		"git@example.com:o/r":                           "{ssh://git@example.com/o/r .  true} true",
		"https://example.com/o/p/_git/r/a":              "{https://example.com/o/p/_git/r a  true} true",
		"https://example.com/o/r/a.yaml":                "{https://example.com/o/r a.yaml  true} false",
	} {
		if got := fmt.Sprint(parseRemoteBase(reference)); got != want {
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
		CanonicalURL(reference)
		base, _ := parseRemoteBase(reference)
		remote := remoteGit{url: manifest.WithoutLogin(base.url)}
		if utf8.ValidString(base.dir) && !fs.ValidPath(base.dir) || remote.checkURL() == nil && !allowed.MatchString(remote.url) {
			t.Errorf("got %+v", base)
		}
	})
}

func TestHighest(t *testing.T) {
	versions := []string{"v1.10.0", "1.9.0", "2.0.0-rc.1", "3.0", "latest"}
	for wanted, want := range map[string]string{"*": "v1.10.0", "1": "v1.10.0", "1.9": "1.9.0", ">=1.0.0-0": "2.0.0-rc.1", "3": "", "no range": ""} {
		if at, err := highest(versions, wanted); (err != nil) != (want == "") || err == nil && versions[at] != want {
			t.Errorf("%s gives %s, %v; want %q", wanted, versions[at], err, want)
		}
	}
}

// Replies from servers and from Git are refused or understood, and never half of each.
func FuzzReplies(f *testing.F) {
	f.Add([]byte("apiVersion: v1\nentries:\n  a: [{version: 1.10, urls: [a.tgz]}, null, 7]\n"))
	f.Add([]byte(`{"layers": [{"mediaType": "x"}]}`))
	f.Add([]byte("abc blob 2\nhi\nabd missing\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if index, err := parseIndex(data); (index == nil) == (err == nil) {
			t.Errorf("index %v, %v", index, err)
		}
		if layer, err := chooseLayer(data, "x"); err == nil && layer.MediaType != "x" {
			t.Errorf("layer %v", layer)
		}
		blobs := map[string][]byte{}
		if rest, err := takeBlob(data, blobs); err == nil && (len(blobs) != 1 || len(rest) >= len(data)) {
			t.Errorf("blobs %q, rest %q", blobs, rest)
		}
	})
}
