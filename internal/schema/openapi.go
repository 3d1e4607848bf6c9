package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

const referencePrefix = "#/$defs/"

// Versions returns the OpenAPI schema of each version that a CRD serves, by "apiVersion/Kind".
func Versions(crd manifest.Object) map[string]manifest.Object {
	schemas := map[string]manifest.Object{}
	for _, version := range crd.Maps("spec", "versions") {
		if schema := version.Map("schema", "openAPIV3Schema"); schema != nil && version["served"] != false {
			schemas[crd.Text("spec", "group")+"/"+version.Text("name")+"/"+crd.Text("spec", "names", "kind")] = schema
		}
	}
	return schemas
}

// ForResource is FromOpenAPI for the whole of a custom resource.
func ForResource(openAPI manifest.Object) manifest.Object {
	schema := manifest.Object(FromOpenAPI(openAPI.With(true, "x-kubernetes-embedded-resource")))
	if required := slices.DeleteFunc(schema.List("required"), func(name any) bool { return name == "status" }); len(required) > 0 {
		schema["required"] = required
	} else {
		delete(schema, "required")
	}
	if schema["properties"] == nil {
		return schema
	}
	return schema.With(map[string]any{"$ref": referencePrefix + "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}, "properties", "metadata")
}

// FromOpenAPI keeps what decides types, field names, required fields and the bounds of values, and refuses unknown fields as the API server does.
func FromOpenAPI(openAPI manifest.Object) map[string]any {
	schema := map[string]any{}
	if name, ok := strings.CutPrefix(openAPI.Text("$ref"), "#/definitions/"); ok {
		return map[string]any{"$ref": referencePrefix + name}
	}
	if openAPI.Bool("x-kubernetes-int-or-string") || openAPI["format"] == "int-or-string" {
		schema = bounds(openAPI)
		schema["type"] = []any{"string", "number"}
		return schema
	}
	maps.Copy(schema, bounds(openAPI))
	if slices.Contains([]string{"object", "array", "string", "boolean", "number", "integer"}, openAPI.Text("type")) {
		schema["type"] = openAPI["type"]
	}
	if len(openAPI.List("enum")) > 0 {
		schema["enum"] = openAPI["enum"]
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if inner := openAPI.Map(key); inner != nil {
			schema[key] = FromOpenAPI(inner)
		}
	}
	properties := map[string]any{}
	for name := range openAPI.Map("properties") {
		properties[name] = FromOpenAPI(openAPI.Map("properties", name))
	}
	if len(properties) > 0 {
		if openAPI.Bool("x-kubernetes-embedded-resource") {
			properties["apiVersion"], properties["kind"], properties["metadata"] = map[string]any{}, map[string]any{}, map[string]any{}
		}
		schema["properties"] = properties
		allowsOthers := openAPI["additionalProperties"] != nil && openAPI["additionalProperties"] != false
		if !openAPI.Bool("x-kubernetes-preserve-unknown-fields") && !allowsOthers {
			schema["additionalProperties"] = false
		}
	}
	var required []any
	for _, name := range openAPI.List("required") {
		field := openAPI.Map("properties", manifest.Scalar(name))
		if field["default"] == nil && !field.Bool("nullable") && !slices.Contains(required, any(manifest.Scalar(name))) {
			required = append(required, manifest.Scalar(name))
		}
	}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}
