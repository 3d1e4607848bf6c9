// Package substitute knows the variables of Flux's post-build substitution.
package substitute

import (
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// AppliesTo reports whether Flux substitutes variables in this object.
func AppliesTo(object manifest.Object) bool {
	const key = manifest.KustomizeGroup + "/substitute"
	return object.Text("metadata", "labels", key) != "disabled" && object.Text("metadata", "annotations", key) != "disabled"
}

// Required lists, in order, the variables that value uses with no default.
// A variable inside another's default counts, as it does in Flux's strict mode.
func Required(value any) []string {
	return variables(value, func(operator string) bool {
		return !slices.Contains([]string{"=", ":=", "-", ":-", "+", ":+", "?", ":?"}, operator)
	})
}

// Used lists, in order, the variables that value uses.
func Used(value any) []string { return variables(value, func(string) bool { return true }) }

func variables(value any, counts func(operator string) bool) []string {
	var names []string
	var visit func(parse.Node)
	visit = func(node parse.Node) {
		switch node := node.(type) {
		case *parse.ListNode:
			for _, inner := range node.Nodes {
				visit(inner)
			}
		case *parse.FuncNode:
			if counts(node.Name) {
				names = append(names, node.Param)
			}
			for _, inner := range node.Args {
				visit(inner)
			}
		}
	}
	manifest.EachString(value, func(text string) {
		if !strings.Contains(text, "${") {
			return
		}
		if tree, err := parse.Parse(text); err == nil { // the build reports what does not parse
			visit(tree.Root)
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// IsName reports whether Flux accepts this name.
func IsName(name string) bool {
	const letters = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}

// Expand substitutes variables in one string. What does not parse stays as it is.
func Expand(text string, variables map[string]string) (expanded string) {
	if len(variables) == 0 || !strings.Contains(text, "$") {
		return text
	}
	defer func() {
		if recover() != nil { // envsubst slices by offsets that a manifest gives
			expanded = text
		}
	}()
	expanded, err := envsubst.Eval(text, func(name string) (string, bool) { return variables[name], true })
	if err != nil {
		return text
	}
	return expanded
}
