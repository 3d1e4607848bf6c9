package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xeipuuv/gojsonschema"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// JSONSchema is a schema from a location that the user names.
// Its library knows drafts 4, 6 and 7. Those for later drafts compile their meta-schemas whenever the program starts.
type JSONSchema struct {
	compiled *gojsonschema.Schema
	// names are those of all its fields, at any depth.
	names []string
}

// CompileJSONSchema takes the schema at an address. read gets the files beside it that it refers to, and gives nil for one that is absent.
func CompileJSONSchema(address string, root manifest.Object, read func(address string) (manifest.Object, error)) (*JSONSchema, error) {
	for _, name := range []string{"apiVersion", "kind", "metadata"} { // the API server decides what these hold
		root = root.With(map[string]any{}, "properties", name)
	}
	document, err := bundled(address, root, read)
	if err != nil {
		return nil, err
	}
	compiled, err := gojsonschema.NewSchema(gojsonschema.NewRawLoader(map[string]any(document)))
	if err != nil {
		return nil, err
	}
	var names []string
	document.MapLeaves(func(path []string, leaf any) any {
		if at := len(path) - 2; at > 0 && path[at-1] == "properties" {
			names = append(names, path[at])
		}
		return leaf
	})
	return &JSONSchema{compiled, lists.Set(names)}, nil
}

func (s *JSONSchema) validate(object manifest.Object) []Violation {
	result, _ := s.compiled.Validate(gojsonschema.NewGoLoader(object)) // plain data always loads
	var found, forms []Violation
	for _, failure := range result.Errors() {
		const separator = "\x00"
		at := strings.Split(failure.Context().String(separator), separator)[1:]
		switch value := object.At(at...); failure.Type() {
		case "number_one_of":
			forms = append(forms, badForm(at, value, "must have exactly one of "+allowedForms))
		case "number_any_of":
			forms = append(forms, badForm(at, value, "must have at least one of "+allowedForms))
		case "number_all_of", "condition_then", "condition_else": // they only sum up others
		default:
			if violation, counts := s.word(failure, at, value); counts {
				found = append(found, violation)
			}
		}
	}
	// What the nearest alternative lacks, the object need not have.
	return append(forms, slices.DeleteFunc(found, func(violation Violation) bool {
		return slices.ContainsFunc(forms, func(form Violation) bool {
			return len(form.Field) <= len(violation.Field) && slices.Equal(form.Field, violation.Field[:len(form.Field)])
		})
	})...)
}

// word is false for what the API server would not hold against an object.
func (s *JSONSchema) word(failure gojsonschema.ResultError, at []string, value any) (Violation, bool) {
	detail := func(name string) string { return fmt.Sprint(failure.Details()[name]) }
	property := append(slices.Clip(at), detail("property"))
	switch failure.Type() {
	case "required":
		return missing(property), !slices.Equal(property, []string{"status"})
	case "additional_property_not_allowed":
		return unknown(property, lists.Without(s.names, func(name string) bool { return name == detail("property") })), true
	case "invalid_type":
		if value == nil {
			return null(at), true
		}
		return wrongType(at, value, strings.Split(strings.Trim(detail("expected"), "[]"), ",")...), true
	case "enum", "const":
		return notAllowed(at, strings.Split(strings.ReplaceAll(detail("allowed"), `"`, ""), ", ")), value != nil
	case "format":
		format := detail("format")
		return invalid(at, "must be a valid "+format), isCheckedFormat(format) && !strfmt.Default.Validates(format, manifest.Scalar(value))
	case "number_not", "false":
		return badForm(at, value, forbidden), true
	}
	wording, isBound := map[string]string{
		"pattern": "match %s", "multiple_of": "be a multiple of %s",
		"number_gte": "be at least %s", "number_gt": "be above %s", "number_lte": "be at most %s", "number_lt": "be below %s",
		"string_gte": "have at least %s characters", "string_lte": "have at most %s characters",
		"array_min_items": "have at least %s items", "array_max_items": "have at most %s items",
		"array_min_properties": "have at least %s fields", "array_max_properties": "have at most %s fields",
	}[failure.Type()]
	for _, name := range []string{"pattern", "multiple", "min", "max"} {
		if isBound && failure.Details()[name] != nil {
			return invalid(at, "must "+fmt.Sprintf(wording, detail(name))), true
		}
	}
	return badForm(at, value, "breaks its schema ("+strings.ReplaceAll(failure.Type(), "_", " ")+")"), true
}
