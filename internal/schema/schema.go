// Package schema validates objects offline: against the schemas of Kubernetes, Flux
// and the Gateway API, which are embedded, and against the CRDs that a repository installs.
package schema

//go:generate go run ./generate

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// The schemas, by the name of a Kubernetes definition or by "apiVersion/Kind". NOTICE gives their sources.
//
//go:embed schemas.json.gz
var embedded []byte

// Violation is one way in which an object breaks its schema. It never quotes a value.
type Violation struct {
	Field   []string
	Problem string
	Fix     string
	Missing bool // a required field is absent
	// Invalid is true if the API server answers "invalid". A wrong type or an unknown field fails before that.
	Invalid bool
}

// Catalog loads the embedded schemas on first use, and compiles each schema once. The zero value is ready.
type Catalog struct {
	load     sync.Once
	embedded manifest.Object
	compiled cache.Memo[cache.Key, *jsonschema.Schema]
}

func (c *Catalog) definitions() manifest.Object {
	c.load.Do(func() {
		unzipped, err := gzip.NewReader(bytes.NewReader(embedded))
		if err == nil {
			var data []byte
			data, err = io.ReadAll(unzipped)
			err = errors.Join(err, manifest.FromJSON(data, &c.embedded))
		}
		if err != nil {
			panic(fmt.Sprintf("the embedded schemas are corrupt: %v", err))
		}
	})
	return c.embedded
}

// Prepare compiles the embedded schemas of some kinds, given as "apiVersion/Kind", before they are needed.
func (c *Catalog) Prepare(kinds []string) {
	for _, name := range kinds {
		c.compile(c.definitions().Map(name))
	}
}

// Validator returns a function that validates objects for a cluster with these
// CRDs. They win over the fetched schemas, which go by "apiVersion/Kind", and those over the embedded ones.
// known is false for a kind with no schema.
func (c *Catalog) Validator(crds []manifest.Object, fetched map[string]manifest.Object) func(manifest.Object) (violations []Violation, known bool) {
	installed := map[string]manifest.Object{}
	maps.Copy(installed, fetched)
	for _, crd := range slices.Backward(crds) {
		maps.Copy(installed, Versions(crd))
	}
	schemas := map[string]*jsonschema.Schema{}
	return func(object manifest.Object) ([]Violation, bool) {
		name := object.APIVersion() + "/" + object.Kind()
		schema, seen := schemas[name]
		if !seen {
			document := c.definitions().Map(name)
			if installed[name] != nil {
				document = ForResource(installed[name])
			}
			schema = c.compile(document)
			schemas[name] = schema
		}
		if schema == nil {
			return nil, false
		}
		// The API server drops a null as if it were absent, and a status is never applied.
		failed, _ := errors.AsType[*jsonschema.ValidationError](schema.Validate(withoutNulls(map[string]any(object.With(nil, "status")))))
		violations := describe(failed, schema)
		slices.SortStableFunc(violations, func(a, b Violation) int { return slices.Compare(a.Field, b.Field) })
		return violations, true
	}
}

// compile returns nil for no schema, or for one that is not valid.
func (c *Catalog) compile(document manifest.Object) *jsonschema.Schema {
	if document == nil {
		return nil
	}
	schema, _ := c.compiled.Do(cache.KeyOf("schema", document), func() (*jsonschema.Schema, error) {
		needed := map[string]any{}
		c.addDefinitions(document, needed)
		compiler := jsonschema.NewCompiler()
		addFormats(compiler)
		compiler.UseLoader(jsonschema.SchemeURLLoader{})
		const name = "mem:schema"
		if err := compiler.AddResource(name, map[string]any(document.With(needed, "$defs"))); err != nil {
			return nil, err
		}
		return compiler.Compile(name)
	})
	return schema
}

func (c *Catalog) addDefinitions(schema any, needed map[string]any) {
	manifest.EachString(schema, func(text string) {
		if name, ok := strings.CutPrefix(text, referencePrefix); ok && needed[name] == nil && c.definitions()[name] != nil {
			needed[name] = c.definitions()[name]
			c.addDefinitions(needed[name], needed)
		}
	})
}

func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(value))
		for key, field := range value {
			if field != nil {
				kept[key] = withoutNulls(field)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = withoutNulls(item)
		}
		return kept
	}
	return value
}

func describe(failed *jsonschema.ValidationError, root *jsonschema.Schema) []Violation {
	if failed == nil {
		return nil
	}
	var violations []Violation
	at := slices.Clip(failed.InstanceLocation)
	if bound := brokenBound(failed.ErrorKind); bound != "" {
		violations = append(violations, Violation{Field: at, Problem: "must " + bound, Fix: "correct the value", Invalid: true})
	}
	switch fault := failed.ErrorKind.(type) {
	case *kind.Type:
		fix := "make it " + strings.Join(fault.Want, " or ")
		if slices.Contains(fault.Want, "string") && (fault.Got == "number" || fault.Got == "boolean") {
			fix = "quote it; a substituted variable loses its quotes unless its value has its own"
		}
		if fault.Got != "null" { // an item of a list, which the server reads as empty
			violations = append(violations, Violation{Field: at, Problem: "has the type " + fault.Got + ", not " + strings.Join(fault.Want, " or "), Fix: fix})
		}
	case *kind.Enum:
		violations = append(violations, Violation{Field: at, Problem: "has a value that is not allowed", Fix: fmt.Sprintf("use one of %v", fault.Want), Invalid: true})
	case *kind.Required:
		for _, name := range fault.Missing {
			violations = append(violations, Violation{Field: append(at, name), Problem: "is required", Fix: "add it", Missing: true, Invalid: true})
		}
	case *kind.AdditionalProperties:
		for _, name := range fault.Properties {
			fix := "remove it, or check its indentation"
			if nearest := manifest.Nearest(name, fieldsAt(root, at)); nearest != "" {
				fix = "rename it to " + nearest
			}
			violations = append(violations, Violation{Field: append(at, name), Problem: "is not a known field", Fix: fix})
		}
	}
	for _, cause := range failed.Causes {
		violations = append(violations, describe(cause, root)...)
	}
	return violations
}

// fieldsAt lists the fields that the schema allows at a path.
func fieldsAt(schema *jsonschema.Schema, path []string) []string {
	for schema != nil && schema.Ref != nil {
		schema = schema.Ref
	}
	switch {
	case schema == nil:
		return nil
	case len(path) == 0:
		return manifest.SortedKeys(schema.Properties)
	case schema.Items2020 != nil:
		return fieldsAt(schema.Items2020, path[1:])
	case schema.Properties[path[0]] != nil:
		return fieldsAt(schema.Properties[path[0]], path[1:])
	}
	values, _ := schema.AdditionalProperties.(*jsonschema.Schema)
	return fieldsAt(values, path[1:])
}
