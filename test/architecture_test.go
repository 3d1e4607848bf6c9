package test

import (
	"go/parser"
	"go/token"
	"os/exec"
	"path"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"
)

// Each package may import only those on later lines.
const layers = `cmd/kubectl-flux_local
internal/cli
internal/report internal/install internal/schema/generate
internal/compare internal/check
internal/diff internal/schema
internal/render
internal/release internal/resourceset internal/fluxv1
internal/kustomization
internal/source/helmrepo internal/source/remotebase
internal/source/git internal/source/oci internal/source/generator
internal/source/fetch
internal/source
internal/tools
internal/cache
pkg/discover pkg/tempfs pkg/runner
internal/manifest`

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	depths := map[string]int{}
	for depth, line := range strings.Split(layers, "\n") {
		for name := range strings.FieldsSeq(line) {
			depths[name] = depth + 1
		}
	}
	module, _ := debug.ReadBuildInfo()
	startsProcess := regexp.MustCompile(`exec\.Command|exec\.Cmd|StartProcess|syscall\.(Fork)?Exec|go-cmd/cmd"`)
	for _, top := range []string{"cmd", "internal", "pkg"} {
		for name, text := range filesIn("../"+top, top+"/") {
			if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
			if err != nil || depths[path.Dir(name)] == 0 {
				t.Fatalf("%s is in no layer: %v", name, err)
			}
			if startsProcess.MatchString(text) && path.Dir(name) != "pkg/runner" {
				t.Errorf("%s starts a process", name)
			}
			for _, spec := range file.Imports {
				imported := strings.Trim(spec.Path.Value, `"`)
				if own, ok := strings.CutPrefix(imported, module.Main.Path+"/"); ok && depths[own] <= depths[path.Dir(name)] {
					t.Errorf("%s imports %s", name, own)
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
