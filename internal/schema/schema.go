// Package schema says what the API server has against an object, without a server.
//
// A custom resource goes through the server's own validation code, with a CRD of the cluster or one that is embedded.
// A kind of Kubernetes is held against its embedded definition, and against rules for the commonest mistakes.
package schema

//go:generate go run ./generate

import (
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Catalog reads and compiles each schema on first use. The zero value is ready, and it is safe for concurrent use.
type Catalog struct {
	definitions cache.Memo[string, *Definition]
	shipped     cache.Memo[manifest.ID, manifest.Object]
	// compiled goes by the address of a schema, which never changes.
	compiled cache.Memo[any, *customSchema]
}

// Sources are the schemas of an object's kind that are not embedded. Either may be nil.
type Sources struct {
	// CRD is the cluster's, and comes first.
	CRD     manifest.Object
	Fetched *JSONSchema
}

// Validate lists the violations in the order of their fields. known is false for a kind that has no schema.
func (c *Catalog) Validate(object manifest.Object, sources Sources) (violations []Violation, known bool) {
	object = maps.Clone(object)
	delete(object, "status") // it is never applied
	v := &validation{catalog: c}
	custom := c.customSchemaOf(sources.CRD, object)
	if custom == nil && sources.Fetched == nil {
		if definition := c.definitionOf(object); definition != nil {
			v.builtIn(definition, object)
			return v.sorted(), true
		}
		custom = c.customSchemaOf(c.ShippedCRD(object.ID()), object)
	}
	switch {
	case custom != nil:
		v.found = custom.validate(object)
	case sources.Fetched != nil:
		v.found = sources.Fetched.validate(object)
	default:
		return nil, false
	}
	v.customMetadata(object)
	return v.sorted(), true
}

func (v *validation) sorted() []Violation {
	slices.SortFunc(v.found, compareViolations)
	return slices.CompactFunc(v.found, func(a, b Violation) bool { return compareViolations(a, b) == 0 })
}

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
