package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// validation walks an object beside a schema that FromOpenAPI has reduced. A JSON Schema
// library would take as long to start as the rest of the program, and longer to compile these schemas.
type validation struct {
	catalog *Catalog
	at      []string
	found   []Violation
}

func (v *validation) report(violation Violation, below ...string) {
	violation.Field = slices.Concat(v.at, below)
	v.found = append(v.found, violation)
}

func (v *validation) value(schema manifest.Object, value any) {
	if value == nil { // the API server drops such a field, and reads such an item as empty
		return
	}
	for schema["$ref"] != nil {
		schema = v.catalog.definition(strings.TrimPrefix(schema.Text("$ref"), referencePrefix))
	}
	if !v.hasType(schema, value) || !v.isAllowed(schema.List("enum"), value) {
		return
	}
	for _, bound := range v.catalog.brokenBounds(schema, value) {
		v.report(Violation{Problem: "must " + bound, Fix: "correct the value", Invalid: true})
	}
	switch value := value.(type) {
	case map[string]any:
		v.fields(schema, value)
	case []any:
		for i, item := range value {
			v.inside(strconv.Itoa(i), schema.Map("items"), item)
		}
	}
}

func (v *validation) inside(step string, schema manifest.Object, value any) {
	if schema != nil {
		v.at = append(v.at, step)
		v.value(schema, value)
		v.at = v.at[:len(v.at)-1]
	}
}

func (v *validation) fields(schema manifest.Object, fields map[string]any) {
	for _, name := range schema.Texts("required") {
		if fields[name] == nil {
			v.report(Violation{Problem: "is required", Fix: "add it", Missing: true, Invalid: true}, name)
		}
	}
	known := schema.Map("properties")
	for name, field := range fields {
		switch {
		case field == nil:
		case known[name] != nil:
			v.inside(name, known.Map(name), field)
		case schema["additionalProperties"] == false:
			fix := "remove it, or check its indentation"
			if nearest := manifest.Nearest(name, manifest.SortedKeys(known)); nearest != "" {
				fix = "rename it to " + nearest
			}
			v.report(Violation{Problem: "is not a known field", Fix: fix}, name)
		default:
			v.inside(name, schema.Map("additionalProperties"), field)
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

func (v *validation) hasType(schema manifest.Object, value any) bool {
	got := typeOf(value)
	if schema["type"] == nil || schema.Text("type") == got {
		return true
	}
	wanted := slices.Sorted(slices.Values(schema.Texts("type")))
	if one := schema.Text("type"); one != "" {
		wanted = []string{one}
	}
	number, isNumber := numberOf(value)
	isInteger := isNumber && number.IsInt() && slices.Contains(wanted, "integer")
	if isInteger || slices.Contains(wanted, got) {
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
