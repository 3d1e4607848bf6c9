package test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

// rootKind is how a story's repository reaches its clusters.
type rootKind struct {
	name string
	// isOCI makes the root's source an OCIRepository, of which dir is the content.
	isOCI bool
	dir   string
}

var (
	gitRoot    = rootKind{name: "git"}
	ociRoot    = rootKind{name: "oci", isOCI: true}
	pushedRoot = rootKind{name: "pushed", isOCI: true, dir: "pushed-dir"}
)

// TestStoriesWithOtherRoots runs stories that do not depend on the kind of the root's source.
func TestStoriesWithOtherRoots(t *testing.T) {
	t.Parallel()
	const anywhere = "causes charts deletions layers noise releases review secrets surprises upgrades variables"
	// These spell out a path, or a Kustomization of the GitRepository, which always holds the whole repository.
	const atTheTop = "artifact diff-basics kustomization-fields refusals resource-set-data resource-sets typed-facts unknown verdict"
	for root, stories := range map[rootKind]string{ociRoot: anywhere + " " + atTheTop, pushedRoot: anywhere} {
		t.Run(root.name, func(t *testing.T) {
			t.Parallel()
			params := storyParams(root)
			for name := range strings.FieldsSeq(stories) {
				params.Files = append(params.Files, "stories/"+name+".txtar")
			}
			testscript.Run(t, params)
		})
	}
}

func rootOf(ts *testscript.TestScript) rootKind {
	root, _ := ts.Value("root").(rootKind)
	return root
}

// expand also points each short form of a Kustomization at the root's source. A chart stays in Git, since it cannot lie in an OCIRepository's directory.
func (r rootKind) expand(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		expanded := modeltest.Expand(line)
		if r.isOCI && expanded != line {
			expanded = r.withOCI(expanded)
		}
		out.WriteString(expanded)
	}
	return out.String()
}

func (r rootKind) withOCI(text string) string {
	objects, _ := manifest.Decode([]byte(text))
	var out strings.Builder
	for _, object := range objects {
		from, _ := object.SourceRef()
		isOnRoot := from.Kind == manifest.GitRepository && from.Name == manifest.FluxSystem
		switch {
		case object.Kind() == manifest.Kustomization && isOnRoot:
			object = object.With(manifest.OCIRepository, "spec", "sourceRef", "kind")
		case object.Kind() == manifest.HelmRelease && isOnRoot && r.dir != "":
			object = object.With("./"+path.Join(r.dir, object.Text("spec", "chart", "spec", "chart")), "spec", "chart", "spec", "chart")
		case object.Kind() == manifest.GitRepository && object.ID().Name == manifest.FluxSystem:
			out.WriteString(modeltest.Expand("@OCIRepository flux-system url: 'oci://registry.example.invalid/fleet', ref: {tag: latest}"))
		}
		out.WriteString("---\n" + string(manifest.Encode(object)))
	}
	return out.String()
}

// initRepository gives it a remote if nothing else says that the charts' GitRepository is this one.
func (r rootKind) initRepository(ts *testscript.TestScript) {
	top := "."
	if r.dir != "" {
		top = ".."
	}
	ts.Check(ts.Exec("git", "init", "-q", "-b", "main", top))
	if r.isOCI {
		ts.Check(ts.Exec("git", "remote", "add", "origin", "https://git.example.invalid/fleet"))
	}
}

// shortenPaths lets a story match the paths that the plugin prints, which start at the top of the repository.
func (r rootKind) shortenPaths(ts *testscript.TestScript) {
	if r.dir == "" {
		return
	}
	stdout, stderr := ts.ReadFile("stdout"), ts.ReadFile("stderr")
	fmt.Fprint(ts.Stdout(), strings.ReplaceAll(stdout, r.dir+"/", ""))
	fmt.Fprint(ts.Stderr(), strings.ReplaceAll(stderr, r.dir+"/", ""))
}
