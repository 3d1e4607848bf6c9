package schema

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file holds an object against the definition of one of Kubernetes' own kinds, which the server decodes into Go types.

// Definition is a type of the Kubernetes API, or one field of it. The zero value takes anything.
type Definition struct {
	// Ref names the definition that stands in its place.
	Ref string `json:"ref,omitempty"`
	// Type is one of JSON's, or one of the constants below.
	Type   string                 `json:"type,omitempty"`
	Fields map[string]*Definition `json:"fields,omitempty"`
	// Each is for the items of a list, or the values of a map with any keys.
	Each     *Definition `json:"each,omitempty"`
	Required []string    `json:"required,omitempty"`
	Enum     []string    `json:"enum,omitempty"`
	// Keys are the fields that tell the items of a list apart.
	Keys []string `json:"keys,omitempty"`

	rule   rule
	target atomic.Pointer[Definition]
}

// The types that JSON itself does not have.
const (
	Integer     = "integer"
	IntOrString = "int-or-string"
	Quantity    = "quantity"
	Bytes       = "byte"
)

const objectMeta = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"

func (c *Catalog) resolve(d *Definition) *Definition {
	if d == nil || d.Ref == "" {
		return d
	}
	target := d.target.Load()
	if target == nil {
		target = c.definition(d.Ref)
		d.target.Store(target)
	}
	return target
}

// validation is the work on one object.
type validation struct {
	catalog *Catalog
	at      []string
	found   []Violation
}

// field is the path to the present value, or to one below it.
func (v *validation) field(below ...string) []string { return slices.Concat(v.at, below) }

func (v *validation) add(violation Violation) { v.found = append(v.found, violation) }

func (v *validation) builtIn(definition *Definition, object manifest.Object) {
	v.value(definition, map[string]any(object))
	v.identity(object, hasSubdomainName(object.ID()))
}

// customMetadata is the same for all kinds, whatever their schemas say.
func (v *validation) customMetadata(object manifest.Object) {
	v.inside("metadata", v.catalog.definition(objectMeta), object["metadata"])
	v.identity(object, true)
}

func (v *validation) inside(name string, d *Definition, value any) {
	v.at = append(v.at, name)
	v.value(d, value)
	v.at = v.at[:len(v.at)-1]
}

func (v *validation) value(d *Definition, value any) {
	d = v.catalog.resolve(d)
	if d == nil || value == nil || !v.hasType(d.Type, value) { // a null counts as Go's zero value
		return
	}
	switch value := value.(type) {
	case string:
		if len(d.Enum) > 0 && value != "" && !slices.Contains(d.Enum, value) {
			v.add(notAllowed(v.field(), d.Enum))
		}
	case map[string]any:
		v.fields(d, value)
	case []any:
		v.repeats(d.Keys, value)
		for i, item := range value {
			v.inside(strconv.Itoa(i), d.Each, item)
		}
	}
}

func (v *validation) fields(d *Definition, fields map[string]any) {
	before := len(v.found)
	for _, name := range d.Required {
		if fields[name] == nil {
			v.add(missing(v.field(name)))
		}
	}
	for name, value := range fields {
		switch {
		case d.Fields == nil:
			v.inside(name, d.Each, value)
		case d.Fields[name] != nil:
			v.inside(name, d.Fields[name], value)
		case value != nil:
			v.add(unknown(v.field(name), manifest.SortedKeys(d.Fields)))
		}
	}
	if d.rule != nil && !slices.ContainsFunc(v.found[before:], Violation.isMalformed) {
		d.rule(v, fields)
	}
}

func (v *validation) hasType(wanted string, value any) bool {
	before := len(v.found)
	text, isText := value.(string)
	isNumber := typeOf(value) == "number"
	switch wanted {
	case "", typeOf(value):
	case Integer:
		v.integer(value, Integer)
	case IntOrString:
		if !isText {
			v.integer(value, Integer, "string")
		}
	case Quantity:
		if !isText && !isNumber {
			v.add(wrongType(v.field(), value, "number", "string"))
		} else if _, err := resource.ParseQuantity(strings.TrimSpace(manifest.Scalar(value))); err != nil {
			v.add(Violation{Field: v.field(), Problem: "is not a quantity", Fix: "write a number with a suffix such as m, M, Mi, G or Gi"})
		}
	case Bytes:
		if !isText {
			v.add(wrongType(v.field(), value, "string"))
		} else if _, err := base64.StdEncoding.DecodeString(text); err != nil && !manifest.IsCiphertext(text) {
			v.add(Violation{Field: v.field(), Problem: "is not base64", Fix: "encode it, or move a Secret's value to stringData"})
		}
	default:
		v.add(wrongType(v.field(), value, wanted))
	}
	return len(v.found) == before
}

func (v *validation) integer(value any, wanted ...string) {
	number, err := strconv.ParseFloat(manifest.Scalar(value), 64)
	if typeOf(value) != "number" || err != nil || number != math.Trunc(number) {
		v.add(wrongType(v.field(), value, wanted...))
	}
}

func (v *validation) repeats(keys []string, items []any) {
	if len(keys) == 0 || len(items) < 2 {
		return
	}
	first := make(map[string]int, len(items))
	for i, item := range items {
		fields, _ := item.(map[string]any)
		identity := ""
		for _, key := range keys {
			identity += keyOf(fields, key) + "\x00"
		}
		earlier, isRepeated := first[identity]
		if !isRepeated {
			first[identity] = i
			continue
		}
		problem := "has the same " + strings.Join(keys, " and ") + " as item " + strconv.Itoa(earlier)
		v.add(Violation{Field: v.field(strconv.Itoa(i)), Problem: problem, Fix: "remove one of the two", Cause: Repeated, restsOn: identity})
	}
}

func keyOf(item map[string]any, key string) string {
	if key == "protocol" && item[key] == nil {
		return "TCP"
	}
	return manifest.Scalar(item[key])
}
