package test

import (
	"cmp"
	"go/parser"
	"go/token"
	"os/exec"
	"path"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"
)

// Each package may import only those on later lines. "check/*" stands for the analyzers.
const (
	above = `cmd/kubectl-flux_local
internal/cli
internal/engine internal/report internal/install internal/schema/generate`
	judges = `internal/check/all internal/gate internal/listing
internal/check/* internal/review
internal/check internal/diff internal/reach internal/provenance internal/why
internal/lifecycle
internal/pairing
internal/redact internal/textdiff internal/update internal/inventory`
	makers = `internal/modeltest internal/rehearsal
internal/walk
internal/release internal/resourceset internal/fluxv1
internal/kustomization
internal/forge internal/source/bucket internal/source/helmrepo internal/source/schemastore internal/source/remotebase
internal/source/git internal/source/oci internal/source/generator
internal/source/fetch
internal/source
internal/rehearsal/apiserver
internal/tools
pkg/tempfs pkg/runner`
	ground = `internal/model internal/schema
internal/cache internal/substitute pkg/discover
internal/manifest`
)

type layer struct {
	group string
	depth int
}

func layers() map[string]layer {
	found := map[string]layer{"internal/check/checktest": {above, 1}}
	for _, group := range []string{above, judges, makers, ground} {
		for line := range strings.Lines(group) {
			depth := len(found)
			for name := range strings.FieldsSeq(line) {
				found[name] = layer{group, depth}
			}
		}
	}
	return found
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	known := layers()
	layerOf := func(dir string) layer { return cmp.Or(known[dir], known[path.Dir(dir)+"/*"]) }
	module, _ := debug.ReadBuildInfo()
	startsProcess := regexp.MustCompile(`exec\.Command|exec\.Cmd|StartProcess|syscall\.(Fork)?Exec|go-cmd/cmd"`)
	touchesWorld := regexp.MustCompile(`^(os|net|net/http|syscall|context|time|math/rand.*|os/.*)$`)
	for _, top := range []string{"cmd", "internal", "pkg"} {
		for name, text := range filesIn("../"+top, top+"/") {
			if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				continue
			}
			own := layerOf(path.Dir(name))
			file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
			if err != nil || own.depth == 0 {
				t.Fatalf("%s is in no layer: %v", name, err)
			}
			if startsProcess.MatchString(text) && path.Dir(name) != "pkg/runner" {
				t.Errorf("%s starts a process", name)
			}
			pure := own.group == judges || path.Dir(name) == "internal/report" || path.Dir(name) == "internal/model"
			for _, spec := range file.Imports {
				imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module.Main.Path+"/")
				if ours && layerOf(imported).depth <= own.depth {
					t.Errorf("%s imports %s, which is not below it", name, imported)
				}
				// Only build prints objects as they are. Every other printer gets a result that the engine has masked.
				if path.Dir(name) == "internal/report" && imported == "internal/model" && path.Base(name) != "objects.go" {
					t.Errorf("%s can reach snapshots, whose Secrets are not masked", name)
				}
				if pure && (touchesWorld.MatchString(imported) || layerOf(imported).group == makers) {
					t.Errorf("%s must be pure, but imports %s", name, imported)
				}
			}
		}
	}
}

func TestNoRenderingEngineIsLinked(t *testing.T) {
	t.Parallel()
	linked, err := exec.Command("go", "list", "-deps", "../cmd/"+plugin).Output()
	if engine := regexp.MustCompile(`sigs.k8s.io/kustomize/api.*|helm.sh/.*/engine`).Find(linked); err != nil || engine != nil {
		t.Errorf("%s, %v", engine, err)
	}
}
