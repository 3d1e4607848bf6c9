package schema

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	openapi "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file words the errors of the server's code anew, since they quote values, which may come from Secrets.

// fieldAt splits a path such as spec.ports[0].name. A key may have dots, so the object says where each ends.
func fieldAt(object manifest.Object, path string) []string {
	var steps []string
	for path = strings.TrimPrefix(path, "."); path != ""; path = strings.TrimPrefix(path, ".") {
		step := path
		if bracketed, isBracketed := strings.CutPrefix(path, "["); isBracketed {
			step, path, _ = strings.Cut(bracketed, "]")
		} else {
			fields, _ := object.At(steps...).(map[string]any)
			step = longestKeyAtStart(fields, step)
			path = path[len(step):]
		}
		steps = append(steps, step)
	}
	return steps
}

// longestKeyAtStart is the whole path if no key fits.
func longestKeyAtStart(fields map[string]any, path string) string {
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if _, isKey := fields[path[:end]]; isKey {
			return path[:end]
		}
	}
	return path
}

// schemaAt is empty for a field that has none.
func (s *customSchema) schemaAt(field []string) *spec.Schema {
	at := s.openAPI
	for _, step := range field {
		property, isNamed := at.Properties[step]
		switch {
		case isNamed:
		case at.AdditionalProperties != nil && at.AdditionalProperties.Schema != nil:
			property = *at.AdditionalProperties.Schema
		case at.Items != nil && at.Items.Schema != nil:
			property = *at.Items.Schema
		}
		at = &property
	}
	return at
}

// wordValueError is false for an error that only sums up others, or that is the CRD's own fault.
func (s *customSchema) wordValueError(object manifest.Object, err error) (Violation, bool) {
	failure, isAboutValue := errors.AsType[*openapi.Validation](err)
	if !isAboutValue {
		return Violation{}, false
	}
	at := fieldAt(object, failure.Name)
	schema := s.schemaAt(at)
	value := object.At(at...)
	switch failure.Code() {
	case openapi.RequiredFailCode:
		return missing(at), true
	case openapi.EnumFailCode:
		return notAllowed(at, scalars(failure.Values)), true
	case openapi.InvalidTypeCode:
		if _, isText := value.(string); isText && schema.Format != "" && (len(schema.Type) == 0 || schema.Type.Contains("string")) {
			return invalid(at, "must be a valid "+schema.Format), true
		}
		return wrongType(at, value, schema.Type...), true
	case openapi.UnallowedPropertyCode:
		return invalid(at, "must have no other fields"), true
	case openapi.PatternFailCode:
		if _, err := regexp.Compile(schema.Pattern); err != nil {
			return Violation{}, false
		}
	}
	return invalid(at, "must "+boundOf(failure.Code(), schema)), true
}

func boundOf(code int32, schema *spec.Schema) string {
	count := func(bound *int64, noun string) string { return phrase.Count(int(*bound), noun) }
	number := func(bound *float64) string { return strconv.FormatFloat(*bound, 'f', -1, 64) }
	switch {
	case code == openapi.PatternFailCode && schema.Pattern != "":
		return "match " + schema.Pattern
	case code == openapi.TooLongFailCode && schema.MaxLength != nil:
		return "have at most " + count(schema.MaxLength, "character")
	case code == openapi.TooShortFailCode && schema.MinLength != nil:
		return "have at least " + count(schema.MinLength, "character")
	case code == openapi.MaxItemsFailCode && schema.MaxItems != nil:
		return "have at most " + count(schema.MaxItems, "item")
	case code == openapi.MinItemsFailCode && schema.MinItems != nil:
		return "have at least " + count(schema.MinItems, "item")
	case code == openapi.TooManyPropertiesCode && schema.MaxProperties != nil:
		return "have at most " + count(schema.MaxProperties, "field")
	case code == openapi.TooFewPropertiesCode && schema.MinProperties != nil:
		return "have at least " + count(schema.MinProperties, "field")
	case code == openapi.MaxFailCode && schema.Maximum != nil && schema.ExclusiveMaximum:
		return "be below " + number(schema.Maximum)
	case code == openapi.MaxFailCode && schema.Maximum != nil:
		return "be at most " + number(schema.Maximum)
	case code == openapi.MinFailCode && schema.Minimum != nil && schema.ExclusiveMinimum:
		return "be above " + number(schema.Minimum)
	case code == openapi.MinFailCode && schema.Minimum != nil:
		return "be at least " + number(schema.Minimum)
	case code == openapi.MultipleOfFailCode && schema.MultipleOf != nil:
		return "be a multiple of " + number(schema.MultipleOf)
	}
	return "keep to the bounds that its CRD sets under allOf"
}

// wordFormError is false for any error but those of oneOf, anyOf and not. They have only a text, which starts with their path.
func (s *customSchema) wordFormError(object manifest.Object, err error) (Violation, bool) {
	quoted, quoteErr := strconv.QuotedPrefix(err.Error())
	if quoteErr != nil {
		return Violation{}, false
	}
	path, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
	at := fieldAt(object, path)
	schema := s.schemaAt(at)
	switch text := err.Error()[len(quoted):]; {
	case strings.Contains(text, "(oneOf)"):
		return badForm(at, object.At(at...), "must have exactly one of "+formsOf(schema.OneOf)), true
	case strings.Contains(text, "(anyOf)"):
		return badForm(at, object.At(at...), "must have at least one of "+formsOf(schema.AnyOf)), true
	case strings.Contains(text, "(not)"):
		return badForm(at, object.At(at...), forbidden), true
	}
	return Violation{}, false
}

const (
	allowedForms = "the forms that its schema allows"
	forbidden    = "has a form or a value that its schema forbids"
)

// formsOf names the alternatives by the fields that they require, if that tells them apart.
func formsOf(alternatives []spec.Schema) string {
	var names []string
	for _, alternative := range alternatives {
		names = append(names, strings.Join(alternative.Required, " with "))
	}
	if len(names) == 0 || slices.Contains(names, "") || len(lists.Set(names)) < len(names) {
		return allowedForms
	}
	return phrase.FirstNames(names, 6)
}

// wordFieldError words an error in a keyed list, a set, or the metadata of an object within the object.
func (s *customSchema) wordFieldError(object manifest.Object, err *field.Error) Violation {
	at := fieldAt(object, err.Field)
	switch err.Type {
	case field.ErrorTypeRequired:
		return missing(at)
	case field.ErrorTypeDuplicate:
		problem := "repeats an earlier item"
		if keys, _ := s.schemaAt(at[:len(at)-1]).Extensions["x-kubernetes-list-map-keys"].([]string); keys != nil {
			problem = fmt.Sprintf("has the same %s as an earlier item", strings.Join(keys, " and "))
		}
		return Violation{Field: at, Problem: problem, Fix: "remove one of the two", Cause: Malformed, restsOn: err.BadValue}
	}
	violation := invalid(at, "is not valid")
	violation.restsOn = err.BadValue
	return violation
}
