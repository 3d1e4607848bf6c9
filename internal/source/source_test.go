package source

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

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
		{why: "sparse goes by prefix", more: []string{"b-old/x.yaml", ""}, spec: manifest.SourceSpec{SparseCheckout: []string{"b"}}, want: "b-old/x.yaml b/x.yaml"},
		{why: "a bucket has no defaults", kind: "Bucket", want: ".gitignore .sops.yaml a/logo.png a/x.yaml b/x.yaml"},
	} {
		artifact, err := treeOf(slices.Concat(files, c.more)...).Artifact(cmp.Or(c.kind, manifest.GitRepository), c.spec, nil)
		if err != nil || strings.Join(artifact.Names(), " ") != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.why, artifact.Names(), err, c.want)
		}
	}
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

// A view answers each question as the tree that it stands for would.
func TestAViewEqualsItsFlatTree(t *testing.T) {
	tree := treeOf("a/x.yaml", "", "a/b/y.yaml", "", "a/b/logo.png", "", "c/x.yaml", "", "top.yaml", "")
	tree.AddDir("empty")
	tree.AddSymlink("a/link")
	for _, spec := range []manifest.SourceSpec{{}, {Ignore: "/*\n!/a/b/y.yaml"}, {Ignore: "b/"}, {Ignore: "x.yaml", SparseCheckout: []string{"a/b"}}} {
		view, err := tree.Artifact(manifest.GitRepository, spec, nil)
		if err != nil {
			t.Fatal(err)
		}
		view.view.questions.Store(math.MaxInt64)
		for _, name := range slices.Concat(tree.Names(), tree.Dirs(), []string{"a/link", "c/absent"}) {
			describe := func(t *Tree) string {
				entries, _ := t.ReadDir(name)
				return fmt.Sprint(t.Has(name), t.IsDir(name), t.WhyLeftOut(name), entries, t.Symlinks(name))
			}
			if got, want := describe(view), describe(view.flat()); got != want {
				t.Errorf("%+v, %s: got %s, want %s", spec, name, got, want)
			}
		}
	}
}
