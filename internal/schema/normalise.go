package schema

import (
	"encoding/base64"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file follows the normalize package of fluxcd/pkg/ssa, by which kustomize-controller passes objects through Go's types.

// IsNormalised reports whether kustomize-controller drops an object's unknown fields before it applies it.
// It leaves roles alone, and has no types for the APIs that extend a server.
func (c *Catalog) IsNormalised(object manifest.Object) bool {
	id := object.ID()
	isRole := id.Group == "rbac.authorization.k8s.io" && (id.Kind == "Role" || id.Kind == "ClusterRole")
	extendsServer := id.Group == manifest.CRDGroup || id.Group == "apiregistration.k8s.io"
	return !isRole && !extendsServer && c.definitionOf(object) != nil
}

// Normalise returns an object as kustomize-controller sends it.
func (c *Catalog) Normalise(object manifest.Object) manifest.Object {
	if !c.IsNormalised(object) {
		return object
	}
	violations, _ := c.Validate(object, Sources{})
	if slices.ContainsFunc(violations, Violation.isMalformed) { // it is sent as it is
		return object
	}
	object = c.WithoutUnknownFields(object)
	if !object.IsSecret() {
		return object
	}
	for key := range object.Map("stringData") {
		object = object.With(base64.StdEncoding.EncodeToString([]byte(object.Text("stringData", key))), "data", key)
	}
	return object.With(nil, "stringData")
}

// WithoutUnknownFields returns what a kind of Kubernetes can hold of an object. Any other kind stays as it is.
func (c *Catalog) WithoutUnknownFields(object manifest.Object) manifest.Object {
	known, _ := c.known(c.definitionOf(object), map[string]any(object)).(map[string]any)
	return known
}

func (c *Catalog) known(d *Definition, value any) any {
	if d = c.resolve(d); d == nil {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(value))
		for name, field := range value {
			if d.Fields == nil {
				kept[name] = c.known(d.Each, field)
			} else if d.Fields[name] != nil && field != nil {
				kept[name] = c.known(d.Fields[name], field)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = c.known(d.Each, item)
		}
		return kept
	}
	return value
}
