package helm

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file points the references of a JSON schema at local copies.

const (
	schemaFile = "values.schema.json"
	// copiesURL stands for the directory of the copies, which each render has for itself.
	copiesURL = "file:///flux-local-schemas/"
)

// copyName is the name of the local copy of a URL.
func copyName(address string) string { return cache.Fingerprint(address)[:16] + ".json" }

// localSchema is a schema whose references are to local copies.
type localSchema struct {
	text []byte
	// urls are those that it needs copies of.
	urls []string
	// readsFiles is true if it refers to a path on this machine, or to anything else that is never loaded.
	readsFiles bool
}

func refersOutside(schema []byte) bool {
	local := localise(schema, "")
	return local.readsFiles || len(local.urls) > 0
}

// localise reads a schema that came from an address, or from a chart if that is "". Helm reports one that is not JSON.
func localise(data []byte, address string) localSchema {
	var document any
	base, err := url.Parse(address)
	if err != nil || manifest.FromJSON(data, &document) != nil {
		return localSchema{text: data}
	}
	l := &localiser{declared: map[string]bool{}, referred: map[string]bool{}}
	l.visit(document, base, false)
	local := localSchema{readsFiles: l.readsFiles}
	local.text, _ = json.Marshal(document) // it was JSON
	local.urls = slices.DeleteFunc(manifest.SortedKeys(l.referred), func(address string) bool { return l.declared[address] })
	return local
}

type localiser struct {
	// declared are the URLs that parts of the schema give themselves.
	declared, referred map[string]bool
	readsFiles         bool
}

// visit changes a schema in place. hasNames is true for a map whose keys are not keywords.
func (l *localiser) visit(value any, base *url.URL, hasNames bool) {
	if items, isList := value.([]any); isList {
		for _, item := range items {
			l.visit(item, base, false)
		}
	}
	fields, _ := value.(map[string]any)
	if !hasNames {
		base = l.rename(fields, base)
	}
	for key, field := range fields {
		text, isText := field.(string)
		switch {
		case hasNames:
			l.visit(field, base, false)
		case isText && isReference(key, text):
			fields[key] = l.redirect(text, base)
		default:
			holdsNames := slices.Contains([]string{"properties", "patternProperties", "definitions", "$defs", "dependencies", "dependentSchemas"}, key)
			l.visitUnlessData(key, field, base, holdsNames)
		}
	}
}

// visitUnlessData only guards the keywords that hold data, since a pointer can still make a schema of that.
func (l *localiser) visitUnlessData(key string, field any, base *url.URL, hasNames bool) {
	if !slices.Contains([]string{"const", "enum", "default", "examples"}, key) {
		l.visit(field, base, hasNames)
		return
	}
	manifest.MapLeaves(field, func(path []string, leaf any) any {
		text, _ := leaf.(string)
		l.readsFiles = l.readsFiles || len(path) > 0 && isReference(path[len(path)-1], text)
		return leaf
	})
}

func isReference(key, target string) bool {
	switch {
	case target == "" || target[0] == '#':
		return false
	case key == "$schema":
		return !strings.Contains(target, "//json-schema.org/")
	}
	return strings.HasPrefix(key, "$") && strings.HasSuffix(strings.ToLower(key), "ref")
}

// rename gives a schema that has an id the name of its copy, and returns the base of the references in it.
func (l *localiser) rename(fields map[string]any, base *url.URL) *url.URL {
	for _, key := range []string{"$id", "id"} {
		id, _ := fields[key].(string)
		resolved, err := base.Parse(id)
		if id == "" || id[0] == '#' || err != nil {
			continue
		}
		if address, local, isWeb := localURL(resolved); isWeb {
			l.declared[address] = true
			fields[key] = local
		}
		return resolved
	}
	return base
}

func (l *localiser) redirect(reference string, base *url.URL) string {
	resolved, err := base.Parse(reference)
	if err == nil && resolved.Host == "json-schema.org" { // the validator has those built in
		return resolved.String()
	}
	address, local, isWeb := localURL(resolved)
	if !isWeb {
		l.readsFiles = true
		return reference
	}
	l.referred[address] = true
	return local
}

// localURL returns a URL of the web without its fragment, and that of its copy with it.
func localURL(remote *url.URL) (address, local string, isWeb bool) {
	if remote == nil || !slices.Contains([]string{"http", "https"}, remote.Scheme) {
		return "", "", false
	}
	address, fragment, hasFragment := strings.Cut(remote.String(), "#")
	local = copiesURL + copyName(address)
	if hasFragment {
		local += "#" + fragment
	}
	return address, local, true
}
