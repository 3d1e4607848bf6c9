package kustomization

import (
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Substituted reports whether Flux substitutes variables in this object.
func Substituted(object manifest.Object) bool {
	const key = manifest.KustomizeGroup + "/substitute"
	return object.Text("metadata", "labels", key) != "disabled" && object.Text("metadata", "annotations", key) != "disabled"
}

// RequiredVariables lists, in order, the variables that value uses with no default.
// A variable inside another's default counts, as it does in Flux's strict mode.
func RequiredVariables(value any) []string {
	var names []string
	var visit func(parse.Node)
	visit = func(node parse.Node) {
		switch node := node.(type) {
		case *parse.ListNode:
			for _, inner := range node.Nodes {
				visit(inner)
			}
		case *parse.FuncNode:
			if !slices.Contains([]string{"=", ":=", "-", ":-", "+", ":+", "?", ":?"}, node.Name) {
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

// RequiredVariables lists the variables that the build may use with no default.
func (s *Survey) RequiredVariables() []string {
	overlay := []any{s.Overlay.TargetNamespace, s.Overlay.NamePrefix, s.Overlay.NameSuffix}
	for _, image := range s.Overlay.Images {
		overlay = append(overlay, image.NewName, image.NewTag, image.Digest)
	}
	for _, document := range s.Documents {
		if fields, _ := document.Content.(map[string]any); Substituted(fields) {
			overlay = append(overlay, document.Content)
		}
	}
	return slices.DeleteFunc(RequiredVariables(overlay), func(name string) bool { return !IsVariableName(name) })
}

// IsVariableName reports whether Flux accepts this name.
func IsVariableName(name string) bool {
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
