package cli

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	textdiff "github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/all"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/listing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

var update = flag.Bool("update", false, "rewrite the golden file")

// A line may be added to the golden file. One that is changed or removed breaks somebody's script.
func TestPublicInterface(t *testing.T) {
	const golden = "testdata/interface.txt"
	lines := flagsOf((&app{options: &options{}, console: &console{}}).rootCommand("flux-local"))
	for _, key := range configKeys() {
		lines = append(lines, "config "+key)
	}
	for _, name := range all.Names() {
		lines = append(lines, "check "+name)
	}
	lines = slices.Concat(lines, jsonFields("json diff ", reflect.TypeFor[diff.Result]()), jsonFields("json test ", reflect.TypeFor[check.Result]()), exportedNames(t))
	isOwn := func(line string) bool {
		return !strings.HasPrefix(line, "json review .diff") && !strings.HasPrefix(line, "json review .test")
	}
	for _, line := range slices.Concat(jsonFields("json review ", reflect.TypeFor[review.Result]()),
		jsonFields("json review .gates", reflect.TypeFor[gate.Policy]()), jsonFields("json review .verdict", reflect.TypeFor[gate.Verdict]())) {
		if isOwn(line) {
			lines = append(lines, line)
		}
	}
	for kind, list := range map[string]func([]*model.Snapshot, model.Selection) listing.Table{
		"ks": listing.Kustomizations, "hr": listing.Releases, "sources": listing.Sources, "clusters": listing.Clusters,
	} {
		for _, column := range list(nil, model.Selection{}).Columns {
			lines = append(lines, "json get "+kind+" []."+column)
		}
	}
	slices.Sort(lines)
	got := []byte(strings.Join(lines, "\n") + "\n")
	if *update {
		_ = os.WriteFile(golden, got, 0o644)
	}
	if want, _ := os.ReadFile(golden); !bytes.Equal(got, want) {
		t.Errorf("the public interface changed; -update accepts an addition:\n%s", textdiff.Diff(golden, want, "now", got))
	}
}

func flagsOf(command *cobra.Command) []string {
	lines := []string{"command " + command.CommandPath()}
	command.LocalFlags().VisitAll(func(f *pflag.Flag) {
		line := fmt.Sprintf("command %s --%s -%s %s=%s", command.CommandPath(), f.Name, f.Shorthand, f.Value.Type(), f.DefValue)
		if choices, ok := f.Value.(*choice); ok {
			line += fmt.Sprint(" ", choices.allowed, manifest.SortedKeys(choices.aliases))
		}
		lines = append(lines, strings.Replace(line, " - ", " ", 1))
	})
	for _, inner := range command.Commands() {
		lines = append(lines, flagsOf(inner)...)
	}
	return lines
}

func jsonFields(at string, of reflect.Type) (lines []string) {
	switch of.Kind() {
	case reflect.Slice:
		return jsonFields(at+"[]", of.Elem())
	case reflect.Pointer:
		return jsonFields(at, of.Elem())
	case reflect.Struct:
		for field := range of.Fields() {
			if tag := field.Tag.Get("json"); field.IsExported() && tag != "-" {
				lines = append(lines, jsonFields(at+"."+cmp.Or(tag, field.Name), field.Type)...)
			}
		}
		return lines
	}
	return []string{at + " " + of.Kind().String()}
}

func exportedNames(t *testing.T) (lines []string) {
	names, _ := filepath.Glob("../../pkg/*/*.go")
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.FileExports(file)
		add := func(parts ...any) { lines = append(lines, "go "+file.Name.Name+"."+fmt.Sprint(parts...)) }
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Recv == nil {
					add(node.Name, " ", types.ExprString(node.Type))
				} else if receiver := types.ExprString(node.Recv.List[0].Type); ast.IsExported(strings.TrimPrefix(receiver, "*")) {
					add("(", receiver, ").", node.Name, " ", types.ExprString(node.Type))
				}
				return false
			case *ast.TypeSpec:
				add(node.Name, " ", types.ExprString(node.Type))
			case *ast.ValueSpec:
				add(node.Names[0])
			}
			return true
		})
	}
	return lines
}
