// Package manifest holds Kubernetes objects as plain data: their identities,
// YAML in and out, and small typed views of the Flux kinds.
package manifest

import (
	"cmp"
	"maps"
	"strconv"
	"strings"
)

// Object is a Kubernetes object shaped like JSON, with numbers as json.Number.
// Objects are shared between units and sides, so copy one before changing it.
type Object map[string]any

// ID is how Flux's inventory tells objects apart: the API version is no part of it.
type ID struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Path is "namespace/name", or the name alone.
func (id ID) Path() string {
	if id.Namespace == "" {
		return id.Name
	}
	return id.Namespace + "/" + id.Name
}

func (id ID) String() string { return id.Kind + " " + id.Path() }

// Is reports whether the object is of this group and kind.
func (id ID) Is(group, kind string) bool { return id.Group == group && id.Kind == kind }

// Compare orders identities by namespace, name, kind and group.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name),
		cmp.Compare(id.Kind, other.Kind), cmp.Compare(id.Group, other.Group))
}

// APIVersion is the object's group and version.
func (o Object) APIVersion() string { return o.Text("apiVersion") }

// Kind is the object's kind.
func (o Object) Kind() string { return o.Text("kind") }

// ID is the object's identity. A Helm hook may have only a generateName.
func (o Object) ID() ID {
	return ID{
		Group:     GroupOf(o.APIVersion()),
		Kind:      o.Kind(),
		Namespace: Scalar(o.Get("metadata", "namespace")),
		Name:      cmp.Or(Scalar(o.Get("metadata", "name")), o.Text("metadata", "generateName")),
	}
}

// HasIdentity reports whether the object has an apiVersion, a kind and a name.
func (o Object) HasIdentity() bool {
	return o.APIVersion() != "" && o.Kind() != "" && o.ID().Name != ""
}

// IsCRD reports whether the object is a CustomResourceDefinition.
func (o Object) IsCRD() bool { return o.Kind() == CRD && GroupOf(o.APIVersion()) == CRDGroup }

// DefinedKind is the group and the kind of a CRD's instances.
func (o Object) DefinedKind() ID {
	return ID{Group: o.Text("spec", "group"), Kind: o.Text("spec", "names", "kind")}
}

// GroupOf returns the group of an apiVersion, which is empty for the core group.
func GroupOf(apiVersion string) string {
	if group, _, found := strings.Cut(apiVersion, "/"); found {
		return group
	}
	return ""
}

// Get returns the value under the given keys, or nil.
func (o Object) Get(keys ...string) any {
	var value any = map[string]any(o)
	for _, key := range keys {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

// At is Get for a path that also has the indexes of list items.
func (o Object) At(steps ...string) any {
	var value any = map[string]any(o)
	for _, step := range steps {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		value = fields[step]
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(items) {
			value = items[index]
		}
	}
	return value
}

// Text returns the string under the given keys, or "".
func (o Object) Text(keys ...string) string {
	text, _ := o.Get(keys...).(string)
	return text
}

// Bool reports whether the value under the given keys is true.
func (o Object) Bool(keys ...string) bool { return o.Get(keys...) == true }

// Map returns the map under the given keys, or nil.
func (o Object) Map(keys ...string) Object {
	fields, _ := o.Get(keys...).(map[string]any)
	return fields
}

// List returns the list under the given keys, or nil.
func (o Object) List(keys ...string) []any {
	items, _ := o.Get(keys...).([]any)
	return items
}

// Maps returns the maps in the list under the given keys.
func (o Object) Maps(keys ...string) []Object {
	var found []Object
	for _, item := range o.List(keys...) {
		if fields, ok := item.(map[string]any); ok {
			found = append(found, fields)
		}
	}
	return found
}

// Texts returns the items of the list under the given keys, each as Scalar gives it.
func (o Object) Texts(keys ...string) []string {
	var texts []string
	for _, item := range o.List(keys...) {
		texts = append(texts, Scalar(item))
	}
	return texts
}

// Marked reports whether a label or an annotation has this value, in any case.
func (o Object) Marked(key, value string) bool {
	return strings.EqualFold(o.Text("metadata", "labels", key), value) ||
		strings.EqualFold(o.Text("metadata", "annotations", key), value)
}

// With returns a copy that has value under the given keys. A nil value removes the last key.
func (o Object) With(value any, keys ...string) Object {
	if value == nil && o.Get(keys...) == nil {
		return o
	}
	changed := make(Object, len(o)+1)
	maps.Copy(changed, o)
	switch key := keys[0]; {
	case len(keys) > 1:
		changed[key] = map[string]any(o.Map(key).With(value, keys[1:]...))
	case value == nil:
		delete(changed, key)
	default:
		changed[key] = value
	}
	return changed
}

// WithMetadata returns a copy with these labels or annotations added.
func (o Object) WithMetadata(field string, added map[string]string) Object {
	if len(added) == 0 {
		return o
	}
	merged := map[string]any{}
	maps.Copy(merged, o.Map("metadata", field))
	for key, value := range added {
		merged[key] = value
	}
	return o.With(merged, "metadata", field)
}

// WithoutMetadata returns a copy without these labels or annotations, and
// without the field if they were all it held.
func (o Object) WithoutMetadata(field string, keys ...string) Object {
	for _, key := range keys {
		o = o.With(nil, "metadata", field, key)
	}
	if len(o.Map("metadata", field)) == 0 {
		return o.With(nil, "metadata", field)
	}
	return o
}

// OwnedBy returns a copy with the labels by which a controller of this group marks its objects.
func (o Object) OwnedBy(group string, owner ID) Object {
	return o.WithMetadata("labels", map[string]string{group + "/name": owner.Name, group + "/namespace": owner.Namespace})
}
