package test

import (
	"go/parser"
	"go/token"
	"os/exec"
	"path"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// sourceFiles has the text of each Go file that is no test, by its path.
func sourceFiles() map[string]string {
	files := map[string]string{}
	for _, top := range []string{"cmd", "internal", "pkg"} {
		for name, text := range filesIn("../"+top, top+"/") {
			if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				files[name] = text
			}
		}
	}
	return files
}

// importsOf names our own packages by their directories.
func importsOf(t *testing.T, text string) []string {
	module, _ := debug.ReadBuildInfo()
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	var imported []string
	for _, spec := range file.Imports {
		imported = append(imported, strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module.Main.Path+"/"))
	}
	return imported
}

// routes has a chain of imports to all that a package reaches through packages of ours.
func routes(graph map[string][]string, from string) map[string]string {
	found := map[string]string{from: from}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		for _, imported := range graph[queue[0]] {
			if found[imported] == "" {
				found[imported] = found[queue[0]] + " -> " + imported
				queue = append(queue, imported)
			}
		}
	}
	return found
}

func TestLayersStayApart(t *testing.T) {
	t.Parallel()
	const (
		top     = `cmd/.*|internal/(cli|engine|report|install|forge)`
		judges  = `internal/judge/.*`
		makers  = `internal/render(/.*)?`
		ground  = `internal/(model|manifest|schema|secret.*|source.*|cache.*|tools|substitute|phrase|paths|lists|parallel)|pkg/.*`
		outside = `os(/.*)?|net|net/http|syscall|io/ioutil|github.com/go-cmd/cmd`
	)
	rules := []struct{ packages, neverReach string }{
		{judges + `|internal/(report|model|secret.*)`, outside + `|context|math/rand.*|` + makers},
		{`internal/render/(reconcile|job|walk|mix|forecast)`, outside + `|internal/tools|internal/render/(run|fetch.*)`},
		{makers, judges + "|" + top},
		{ground, judges + "|" + makers + "|" + top},
	}
	graph := map[string][]string{}
	for name, text := range sourceFiles() {
		graph[path.Dir(name)] = append(graph[path.Dir(name)], importsOf(t, text)...)
	}
	is := func(pattern, name string) bool { return regexp.MustCompile(`^(` + pattern + `)$`).MatchString(name) }
	for _, name := range manifest.SortedKeys(graph) {
		if strings.HasSuffix(name, "test") || name == "internal/schema/generate" {
			continue
		}
		if !is(top+"|"+judges+"|"+makers+"|"+ground, name) {
			t.Errorf("%s is in no layer", name)
		}
		if is(judges+"|internal/render/(reconcile|walk|mix)", name) && slices.Contains(graph[name], "time") {
			t.Errorf("%s can read the clock", name)
		}
		reached := routes(graph, name)
		for _, rule := range rules {
			for other, route := range reached {
				if is(rule.packages, name) && is(rule.neverReach, other) {
					t.Error("not allowed:", route)
				}
			}
		}
	}
}

func TestOnlyTheRunnerStartsAProcess(t *testing.T) {
	t.Parallel()
	startsProcess := regexp.MustCompile(`exec\.Command|exec\.Cmd|StartProcess|syscall\.(Fork)?Exec|go-cmd/cmd"`)
	for name, text := range sourceFiles() {
		if startsProcess.MatchString(text) && path.Dir(name) != "pkg/runner" {
			t.Errorf("%s starts a process", name)
		}
	}
}

// Only build prints objects as they are. Every other printer gets a result that the engine has masked.
func TestPrintersSeeNoSnapshot(t *testing.T) {
	t.Parallel()
	for name, text := range sourceFiles() {
		isPrinter := path.Dir(name) == "internal/report" && path.Base(name) != "objects.go"
		if isPrinter && slices.Contains(importsOf(t, text), "internal/model") {
			t.Errorf("%s can reach snapshots, whose Secrets are not masked", name)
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

// A goroutine starts through a group that its owner waits for. These few run something that cannot be stopped, and are given up after a time.
func TestEveryGoroutineHasAnOwner(t *testing.T) {
	t.Parallel()
	givenUp := map[string]int{
		"internal/cli/root.go":                  1, // the command, after a signal
		"internal/cli/console.go":               1, // a last write to a stderr that nobody reads
		"internal/render/resourceset/engine.go": 1, // a template past its time limit
	}
	statement := regexp.MustCompile(`(?m)^\s*go `)
	for name, text := range sourceFiles() {
		if count := len(statement.FindAllString(text, -1)); count != givenUp[name] {
			t.Errorf("%s has %d go statements", name, count)
		}
	}
}
