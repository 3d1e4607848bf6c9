package schema

import (
	"errors"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file gathers a JSON Schema and the files beside it into one document, so that the validator never has to load any.

// bundle has the files in the order in which they were met.
type bundle struct {
	address string
	read    func(address string) (manifest.Object, error)
	names   []string
	files   []any
	// references lists the targets of all $refs, as pointers into the document.
	references []string
}

func bundled(address string, root manifest.Object, read func(string) (manifest.Object, error)) (manifest.Object, error) {
	const maxFiles = 200
	b := &bundle{address: address, read: read, names: []string{path.Base(address)}}
	for file := root; ; {
		b.files = append(b.files, b.adapt(map[string]any(file), len(b.files)))
		if len(b.files) == len(b.names) {
			break
		}
		if len(b.files) == maxFiles {
			return nil, errors.New("it refers to more than " + strconv.Itoa(maxFiles) + " files")
		}
		var err error
		next := b.directory() + b.names[len(b.files)]
		if file, err = read(next); err != nil {
			return nil, err
		} else if file == nil {
			return nil, errors.New("it refers to " + b.names[len(b.files)] + ", which is not there")
		}
	}
	document := manifest.Object{"$ref": "#/files/0", "files": b.files}
	checked := map[string]bool{}
	for _, reference := range b.references {
		if isCircular(document, manifest.Object{"$ref": reference}, checked, nil) {
			return nil, errors.New("a $ref leads back to itself")
		}
	}
	return document, nil
}

func (b *bundle) directory() string { return b.address[:strings.LastIndex(b.address, "/")+1] }

// adapt copies a schema. Catalogs make theirs from CRDs, so it also does what the API server would with defaults and nulls.
func (b *bundle) adapt(value any, file int) any {
	if list, isList := value.([]any); isList {
		adapted := make([]any, len(list))
		for i, item := range list {
			adapted[i] = b.adapt(item, file)
		}
		return adapted
	}
	schema, isSchema := value.(map[string]any)
	if !isSchema {
		return value
	}
	adapted := map[string]any{}
	for keyword, inner := range schema {
		switch keyword {
		case "$schema", "$id", "id": // an identifier would move the base of the references below it
		case "$ref":
			if pointer, isFollowed := b.pointerTo(manifest.Scalar(inner), file); isFollowed {
				adapted[keyword] = pointer
			}
		case "properties", "patternProperties", "definitions", "$defs", "dependencies":
			named := map[string]any{}
			for _, name := range manifest.SortedKeys(manifest.Object(schema).Map(keyword)) {
				named[name] = b.adapt(manifest.Object(schema).Get(keyword, name), file)
			}
			adapted[keyword] = named
		case "enum", "const", "default", "examples":
			adapted[keyword] = inner
		default:
			adapted[keyword] = b.adapt(inner, file)
		}
	}
	return withDefaults(adapted)
}

func withDefaults(schema manifest.Object) map[string]any {
	hasDefault := func(name any) bool { return schema.Get("properties", manifest.Scalar(name), "default") != nil }
	if required := schema.List("required"); required != nil {
		schema["required"] = slices.DeleteFunc(required, hasDefault)
	}
	if one := schema.Text("type"); one != "" && one != "null" && (schema.Bool("nullable") || schema["default"] != nil) {
		schema["type"] = []any{one, "null"}
	}
	return schema
}

// pointerTo is false for a reference that leaves the schema's directory, or that names an anchor. Anything passes there.
func (b *bundle) pointerTo(reference string, file int) (string, bool) {
	name, pointer, _ := strings.Cut(reference, "#")
	name = strings.TrimPrefix(strings.TrimPrefix(name, b.directory()), "./")
	isAnchor := pointer != "" && !strings.HasPrefix(pointer, "/")
	if isAnchor || strings.ContainsAny(name, `/\:?%`) || strings.HasPrefix(name, ".") {
		return "", false
	}
	if name != "" {
		if file = slices.Index(b.names, name); file < 0 {
			file = len(b.names)
			b.names = append(b.names, name)
		}
	}
	target := "#/files/" + strconv.Itoa(file) + pointer
	b.references = append(b.references, target)
	return target, true
}

// isCircular reports whether a schema comes back to a reference while it still looks at the same value.
func isCircular(document, schema manifest.Object, checked map[string]bool, open []string) bool {
	var inner []manifest.Object
	reference := schema.Text("$ref")
	if slices.Contains(open, reference) {
		return true
	}
	if reference != "" && !checked[reference] {
		checked[reference] = true
		open = append(open, reference)
		inner = append(inner, targetOf(document, reference))
	}
	inner = slices.Concat(inner, schema.Maps("allOf"), schema.Maps("anyOf"), schema.Maps("oneOf"))
	for _, keyword := range []string{"not", "if", "then", "else"} {
		inner = append(inner, schema.Map(keyword))
	}
	for name := range schema.Map("dependencies") {
		inner = append(inner, schema.Map("dependencies", name))
	}
	return slices.ContainsFunc(inner, func(next manifest.Object) bool { return next != nil && isCircular(document, next, checked, open) })
}

func targetOf(document manifest.Object, reference string) manifest.Object {
	pointer, _ := url.PathUnescape(strings.TrimPrefix(reference, "#/")) // the validator reports a broken one
	steps := strings.Split(pointer, "/")
	for i, step := range steps {
		steps[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
	}
	target, _ := document.At(steps...).(map[string]any)
	return target
}
