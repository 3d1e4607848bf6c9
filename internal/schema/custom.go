package schema

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file takes a custom resource through the steps of the API server: pruning, defaults and validation.
// CEL rules are left to a rehearsal, since their library would double the time that the program takes to start.

func (s *customSchema) validate(written manifest.Object) []Violation {
	object, _ := asDecoded(map[string]any(written)).(map[string]any)
	var found []Violation
	for _, path := range pruning.PruneWithOptions(object, s.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		field := fieldAt(written, path)
		if parent, _ := written.At(field...).(map[string]any); len(field) == 0 || strings.HasSuffix(path, ".") && slices.Contains(manifest.SortedKeys(parent), "") {
			field = append(field, "") // a path does not show an empty key
		}
		if known := s.closedFieldsAt(field[:len(field)-1]); known != nil {
			found = append(found, unknown(field, known))
		}
	}
	nulls := fillIn(object, s.structure, nil)
	found = append(found, s.checkValues(object)...)
	for _, field := range nulls {
		if !slices.ContainsFunc(found, func(other Violation) bool { return slices.Equal(other.Field, field) }) {
			found = append(found, null(field))
		}
	}
	for _, err := range slices.Concat(listtype.ValidateListSetsAndMaps(nil, s.structure, object), objectmeta.Validate(nil, object, s.structure, false)) {
		found = append(found, s.wordFieldError(object, err))
	}
	return found
}

// asDecoded copies a value, with numbers of the types that the server decodes them to.
func asDecoded(value any) any {
	switch value := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(value))
		for name, field := range value {
			copied[name] = asDecoded(field)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = asDecoded(item)
		}
		return copied
	case json.Number:
		if integer, err := value.Int64(); err == nil {
			return integer
		}
		number, _ := value.Float64() // one that is too large is infinite
		return number
	}
	return value
}

// closedFieldsAt lists the fields of an object in which a server-side apply refuses any other, or is nil.
// It takes any below a place that keeps unknown fields, and in an object that names none.
func (s *customSchema) closedFieldsAt(field []string) []string {
	at := s.structure
	for _, step := range field {
		if at == nil || at.XPreserveUnknownFields {
			return nil
		}
		at = below(at, step)
	}
	if at == nil || len(at.Properties) == 0 {
		return nil
	}
	return manifest.SortedKeys(at.Properties)
}

// below is the schema of a field or an item, or nil.
func below(schema *structural.Structural, step string) *structural.Structural {
	if property, isNamed := schema.Properties[step]; isNamed {
		return &property
	}
	if schema.AdditionalProperties != nil {
		return schema.AdditionalProperties.Structural
	}
	return schema.Items
}

// fillIn adds defaults, also in place of nulls. It removes the other nulls that the schema does not allow, and lists them.
func fillIn(value any, schema *structural.Structural, at []string) (nulls [][]string) {
	if schema == nil {
		return nil
	}
	switch value := value.(type) {
	case map[string]any:
		for name, property := range schema.Properties {
			if _, isSet := value[name]; !isSet && property.Default.Object != nil {
				value[name] = runtime.DeepCopyJSONValue(property.Default.Object)
			}
		}
		for name := range value {
			own := below(schema, name)
			isMetadata := name == "metadata" && (at == nil || schema.XEmbeddedResource)
			if own == nil || isMetadata {
				continue
			}
			if value[name] = orDefault(value[name], own); value[name] != nil || own.Nullable {
				nulls = append(nulls, fillIn(value[name], own, append(at, name))...)
				continue
			}
			delete(value, name)
			if own.Type != "" || own.XIntOrString {
				nulls = append(nulls, append(slices.Clone(at), name))
			}
		}
	case []any:
		for i := range value {
			value[i] = orDefault(value[i], schema.Items)
			nulls = append(nulls, fillIn(value[i], schema.Items, append(at, strconv.Itoa(i)))...)
		}
	}
	return nulls
}

func orDefault(value any, schema *structural.Structural) any {
	if value != nil || schema == nil || schema.Nullable {
		return value
	}
	return runtime.DeepCopyJSONValue(schema.Default.Object)
}

// checkValues runs the server's validator. Where no alternative fits, that also lists what the nearest one lacks,
// which the object need not have. So the errors of single values come from a second run, without alternatives.
func (s *customSchema) checkValues(object manifest.Object) []Violation {
	errorsUnder := func(schema *spec.Schema) []error {
		return validate.NewSchemaValidator(schema, nil, "", strfmt.Default).Validate(map[string]any(object)).Errors
	}
	all := errorsUnder(s.openAPI)
	if len(all) == 0 {
		return nil
	}
	var found []Violation
	for _, err := range errorsUnder(rewritten(s.openAPI, func(schema *spec.Schema) { schema.AnyOf, schema.OneOf, schema.Not = nil, nil, nil })) {
		if violation, isWorded := s.wordValueError(object, err); isWorded {
			found = append(found, violation)
		}
	}
	for _, err := range all {
		violation, isWorded := s.wordFormError(object, err)
		hasWrongType := func(other Violation) bool {
			return other.Cause == Malformed && slices.Equal(other.Field, violation.Field)
		}
		if isWorded && !slices.ContainsFunc(found, hasWrongType) {
			found = append(found, violation)
		}
	}
	return found
}
