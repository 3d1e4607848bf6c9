package discover

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file follows the entries of a kustomization that make or change objects.

func (w *walker) patch(here place, entry patchEntry) {
	if entry.Options["allowNameChange"] {
		w.Rewrites = append(w.Rewrites, "/metadata/name")
	}
	if entry.Options["allowKindChange"] {
		w.Rewrites = append(w.Rewrites, "/kind")
	}
	if name, data, ok := w.file(here, entry.Path); ok {
		w.addPatches(name, w.documents(name, data), entry.Target)
	} else if isHTTP(entry.Path) {
		w.Rewrites = append(w.Rewrites, "")
	}
	if entry.Patch != "" {
		w.patchText(here.file, []byte(entry.Patch), entry.Target)
	}
}

// mergePatches follows entries that are each either a patch or the name of one.
func (w *walker) mergePatches(here place, entries []string) {
	for _, entry := range entries {
		if w.isInline(here, entry) {
			w.patch(here, patchEntry{Patch: entry})
		} else {
			w.patch(here, patchEntry{Path: entry})
		}
	}
}

// isInline reports whether an entry is itself objects, and not the name of a file.
func (w *walker) isInline(here place, entry string) bool {
	documents, err := w.index.parse([]byte(entry))
	objects, _ := manifest.Objects(documents)
	isNameless := func(o manifest.Object) bool { return o.Kind() == "" || o.ID().Name == "" }
	areObjects := err == nil && len(objects) > 0 && !slices.ContainsFunc(objects, isNameless)
	return areObjects && fs.ValidPath(path.Join(here.dir, entry)) // harmless even if kustomize does take it for a path
}

func (w *walker) patchText(file string, text []byte, target map[string]any) {
	documents := w.documents("", text)
	if len(documents) == 0 && len(strings.TrimSpace(string(text))) > 0 {
		w.Rewrites = append(w.Rewrites, "")
	}
	w.addPatches(file, documents, target)
}

func (w *walker) addPatches(file string, documents []any, target map[string]any) {
	for _, document := range documents {
		w.Documents = append(w.Documents, Document{Role: RolePatch, File: file, Content: document, Target: target})
		operations, _ := document.([]any)
		for _, operation := range operations {
			fields, _ := operation.(map[string]any)
			if pointer, _ := fields["path"].(string); fields["op"] != "test" {
				w.Rewrites = append(w.Rewrites, pointer)
			}
			if from, _ := fields["from"].(string); fields["op"] == "move" {
				w.Rewrites = append(w.Rewrites, from)
			}
		}
	}
}

// generator declares the ConfigMap or Secret, with its text in place of its exact keys.
func (w *walker) generator(here place, kind string, entry generatorEntry) {
	data := map[string]any{}
	addPairs := func(pairs []string) {
		for _, pair := range pairs {
			if key, value, found := strings.Cut(pair, "="); found && !strings.HasPrefix(strings.TrimSpace(key), "#") {
				data[key] = value
			}
		}
	}
	addPairs(entry.Literals)
	for _, source := range entry.Files {
		key, reference, hasKey := strings.Cut(source, "=")
		if !hasKey {
			key, reference = path.Base(source), source
		}
		if _, content, ok := w.file(here, reference); ok {
			data[key] = string(content)
		}
	}
	for _, reference := range append(slices.Clip(entry.Envs), entry.Env) {
		if _, content, ok := w.file(here, reference); ok {
			addPairs(strings.Split(string(content), "\n"))
		}
	}
	field := "data"
	if kind == manifest.Secret {
		field = "stringData"
	}
	w.Affixes = true // the hash suffix
	w.Documents = append(w.Documents, Document{Role: RoleResource, Generated: true, File: here.file, Content: map[string]any{
		"apiVersion": "v1", "kind": kind, field: data,
		"metadata": map[string]any{"name": entry.Name, "namespace": entry.Namespace},
	}})
}

func (w *walker) replacements(here place, entries []replacementEntry) {
	for _, entry := range entries {
		found := []replacementEntry{entry}
		if name, data, ok := w.file(here, entry.Path); ok && len(w.documents(name, data)) > 0 {
			if yaml.Unmarshal(data, &found) != nil && yaml.Unmarshal(data, &entry) == nil {
				found = []replacementEntry{entry}
			}
		} else if entry.Path != "" {
			w.Rewrites = append(w.Rewrites, "")
		}
		for _, replacement := range found {
			w.ReadsSecrets = w.ReadsSecrets || slices.Contains([]string{"", manifest.Secret}, replacement.Source.Kind)
			for _, target := range replacement.Targets {
				for _, field := range target.FieldPaths {
					w.rewrite(strings.ReplaceAll(field, ".", "/"))
				}
				if len(target.FieldPaths) == 0 {
					w.rewrite("metadata/name")
				}
			}
		}
	}
}

// rewrite records a field path as far as it is plain keys.
func (w *walker) rewrite(field string) {
	if end := strings.IndexAny(field, `[*\`); end >= 0 {
		field = field[:end]
	}
	w.Rewrites = append(w.Rewrites, strings.TrimSuffix("/"+strings.Trim(field, "/"), "/"))
}

// fieldSpecs records the fields that a transformer is pointed at.
func (w *walker) fieldSpecs(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			w.fieldSpecs(item)
		}
	case map[string]any:
		fields := manifest.Object(value)
		if field := cmp.Or(fields.Text("path"), fields.Text("fieldPath")); field != "" {
			w.rewrite(field)
		}
		for _, key := range manifest.SortedKeys(value) {
			if key != "nameReference" { // it only follows a rename, which is recorded where it happens
				w.fieldSpecs(value[key])
			}
		}
	}
}
