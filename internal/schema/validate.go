package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// validation walks an object beside a schema that FromOpenAPI has reduced. A JSON Schema
// library would take as long to start as the rest of the program, and longer to compile these schemas.
type validation struct {
	at    []string
	found []Violation
}

func (v *validation) report(violation Violation, below ...string) {
	violation.Field = slices.Concat(v.at, below)
	v.found = append(v.found, violation)
}

func (v *validation) value(n *node, value any) {
	if value == nil { // the API server drops such a field, and reads such an item as empty
		return
	}
	if !v.hasType(n.types, value) || !v.isAllowed(n.allowed, value) {
		return
	}
	if n.hasBounds {
		for _, bound := range n.catalog.brokenBounds(n.schema, value) {
			v.report(Violation{Problem: "must " + bound, Fix: "correct the value", Invalid: true})
		}
	}
	switch value := value.(type) {
	case map[string]any:
		v.fields(n, value)
	case []any:
		for i, item := range value {
			v.inside(strconv.Itoa(i), n.at(step{keyword: "items"}), item)
		}
	}
}

func (v *validation) inside(name string, n *node, value any) {
	if n != nil {
		v.at = append(v.at, name)
		v.value(n, value)
		v.at = v.at[:len(v.at)-1]
	}
}

func (v *validation) fields(n *node, fields map[string]any) {
	for _, name := range n.required {
		if fields[name] == nil {
			v.report(Violation{Problem: "is required", Fix: "add it", Missing: true, Invalid: true}, name)
		}
	}
	for name, field := range fields {
		switch named := n.at(step{field: name}); {
		case field == nil:
		case named != nil:
			v.inside(name, named, field)
		case n.isClosed:
			fix := "remove it, or check its indentation"
			if nearest := phrase.Nearest(name, manifest.SortedKeys(n.schema.Map("properties"))); nearest != "" {
				fix = "rename it to " + nearest
			}
			v.report(Violation{Problem: "is not a known field", Fix: fix}, name)
		default:
			v.inside(name, n.at(step{keyword: "additionalProperties"}), field)
		}
	}
}

func typeOf(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	}
	return "number"
}

func (v *validation) hasType(wanted []string, value any) bool {
	got := typeOf(value)
	if len(wanted) == 0 || slices.Contains(wanted, got) {
		return true
	}
	number, isNumber := numberOf(value)
	if isNumber && number.IsInt() && slices.Contains(wanted, "integer") {
		return true
	}
	either := strings.Join(wanted, " or ")
	fix := "make it " + either
	if isScalar := got == "number" || got == "boolean"; isScalar && slices.Contains(wanted, "string") {
		fix = "quote it; a substituted variable loses its quotes unless its value has its own"
	}
	v.report(Violation{Problem: "has the type " + got + ", not " + either, Fix: fix})
	return false
}

func (v *validation) isAllowed(allowed []any, value any) bool {
	if len(allowed) == 0 || slices.ContainsFunc(allowed, func(one any) bool { return reflect.DeepEqual(one, value) }) {
		return true
	}
	v.report(Violation{Problem: "has a value that is not allowed", Fix: fmt.Sprintf("use one of %v", allowed), Invalid: true})
	return false
}
