package schema

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file turns the schema of a CRD into the forms that the server's code takes.

// customSchema is that of one version of a CRD.
type customSchema struct {
	structure *structural.Structural
	openAPI   *spec.Schema
}

// customSchemaOf is nil if the CRD has no usable schema for the object's version.
func (c *Catalog) customSchemaOf(crd, object manifest.Object) *customSchema {
	if crd == nil {
		return nil
	}
	written := Versions(crd)[object.APIVersion()+"/"+object.Kind()]
	if written == nil {
		return nil
	}
	compiled, _ := c.compiled.Do(reflect.ValueOf(written).UnsafePointer(), func() (*customSchema, error) { return compile(written) })
	return compiled
}

func compile(written manifest.Object) (*customSchema, error) {
	written = WithoutDescriptions(written.With(nil, "properties", "status"))
	var versioned apiextensionsv1.JSONSchemaProps
	var internal apiextensions.JSONSchemaProps
	text, _ := json.Marshal(written) // it is plain data
	if err := json.Unmarshal(text, &versioned); err != nil {
		return nil, err
	}
	versioned.Required = slices.DeleteFunc(versioned.Required, func(name string) bool { return name == "status" })
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&versioned, &internal, nil); err != nil {
		return nil, err
	}
	structure, err := structural.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	return &customSchema{structure, rewritten(structure.ToKubeOpenAPI(), asTheServerReadsIt)}, nil
}

// WithoutDescriptions leaves out most of the size of a schema.
func WithoutDescriptions(schema manifest.Object) map[string]any {
	lean := make(map[string]any, len(schema))
	for keyword, value := range schema {
		switch inner := schema.Map(keyword); {
		case keyword == "description":
		case keyword == "properties" && inner != nil:
			properties := make(map[string]any, len(inner))
			for name := range inner {
				properties[name] = WithoutDescriptions(inner.Map(name))
			}
			lean[keyword] = properties
		case (keyword == "items" || keyword == "additionalProperties") && inner != nil:
			lean[keyword] = WithoutDescriptions(inner)
		default:
			lean[keyword] = value
		}
	}
	return lean
}

// asTheServerReadsIt does what the server's validation package does, which cannot be imported without CEL.
// Only the newest servers hold a number to its format.
func asTheServerReadsIt(schema *spec.Schema) {
	if isEither, _ := schema.Extensions.GetBool("x-kubernetes-int-or-string"); isEither {
		schema.Type = spec.StringOrArray{"integer", "string"}
	}
	mayBeText := len(schema.Type) == 0 || schema.Type.Contains("string")
	if !mayBeText || !isCheckedFormat(schema.Format) {
		schema.Format = ""
	}
}

// isCheckedFormat leaves out the formats of names, which only the newest servers know.
func isCheckedFormat(format string) bool {
	return strfmt.Default.ContainsName(format) && !strings.HasPrefix(format, "k8s")
}

// rewritten returns a copy of a schema, with a change made to it and to every schema in it.
func rewritten(schema *spec.Schema, change func(*spec.Schema)) *spec.Schema {
	if schema == nil {
		return nil
	}
	copied := *schema
	change(&copied)
	copied.Not = rewritten(copied.Not, change)
	if items := copied.Items; items != nil {
		copied.Items = &spec.SchemaOrArray{Schema: rewritten(items.Schema, change)}
	}
	if others := copied.AdditionalProperties; others != nil {
		copied.AdditionalProperties = &spec.SchemaOrBool{Allows: others.Allows, Schema: rewritten(others.Schema, change)}
	}
	copied.Properties = maps.Clone(copied.Properties)
	for name, property := range copied.Properties {
		copied.Properties[name] = *rewritten(&property, change)
	}
	for _, list := range []*[]spec.Schema{&copied.AllOf, &copied.AnyOf, &copied.OneOf} {
		*list = slices.Clone(*list)
		for i := range *list {
			(*list)[i] = *rewritten(&(*list)[i], change)
		}
	}
	return &copied
}
