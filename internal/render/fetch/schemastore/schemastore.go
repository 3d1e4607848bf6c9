// Package schemastore reads JSON schemas: those that a chart refers to, and those at places that the user names in kubeconform's template syntax.
package schemastore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

const (
	holdsFor = 24 * time.Hour
	maxSize  = 16 << 20
	// layout is what follows a location that names no file.
	layout = "/{{.NormalizedKubernetesVersion}}-standalone{{.StrictSuffix}}/{{.ResourceKind}}{{.KindSuffix}}.json"
)

// Load returns, by "apiVersion/Kind", the first schema that the locations have for each custom kind of these clusters.
func Load(ctx context.Context, c *fetch.Client, locations []string, clusters []*model.Snapshot) (map[string]*schema.JSONSchema, error) {
	templates, err := parse(locations)
	if err != nil || len(templates) == 0 {
		return nil, err
	}
	kinds := customKinds(clusters)
	found, err := tools.Map(c.Kit, kinds, func(kind string) (*schema.JSONSchema, error) {
		for _, location := range templates {
			var address strings.Builder
			if err := location.Execute(&address, fieldsOf(kind, clusters[0].KubeVersion.Text)); err != nil {
				return nil, err
			}
			if compiled, err := compile(ctx, c, address.String()); compiled != nil || err != nil {
				return compiled, err
			}
		}
		return nil, nil
	})
	schemas := map[string]*schema.JSONSchema{}
	for i, compiled := range found {
		schemas[kinds[i]] = compiled
	}
	if err != nil {
		return nil, fmt.Errorf("--schema-location: %w", err)
	}
	return schemas, nil
}

// compile returns nil if there is no such schema.
func compile(ctx context.Context, c *fetch.Client, address string) (*schema.JSONSchema, error) {
	root, err := read(ctx, c, address)
	if root == nil {
		return nil, err
	}
	compiled, err := schema.CompileJSONSchema(address, root, func(other string) (manifest.Object, error) { return read(ctx, c, other) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", secret.WithoutLogin(address), err)
	}
	return compiled, nil
}

func parse(locations []string) ([]*template.Template, error) {
	var templates []*template.Template
	for _, location := range locations {
		if location == "default" { // Kubernetes' own, which are built in
			continue
		}
		if !strings.HasSuffix(location, "json") {
			location += layout
		}
		parsed, err := template.New("--schema-location").Option("missingkey=error").Parse(location)
		if err != nil {
			return nil, err
		}
		templates = append(templates, parsed)
	}
	return templates, nil
}

// customKinds leaves out a name that is no valid one, since it becomes part of a path.
func customKinds(clusters []*model.Snapshot) []string {
	valid := regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+/[a-z0-9]+/[A-Za-z0-9]+$`)
	kinds := map[string]bool{}
	for _, u := range model.UnitsOf(clusters) {
		for _, object := range u.Objects {
			kinds[object.APIVersion()+"/"+object.Kind()] = true
		}
	}
	for _, api := range slices.Concat(manifest.KubernetesAPIs(), manifest.FluxAPIs()) {
		delete(kinds, api.APIVersion+"/"+api.Kind)
	}
	return slices.DeleteFunc(manifest.SortedKeys(kinds), func(kind string) bool { return !valid.MatchString(kind) })
}

func fieldsOf(kind, kubeVersion string) map[string]string {
	parts := strings.Split(strings.ToLower(kind), "/")
	firstLabel, _, _ := strings.Cut(parts[0], ".")
	return map[string]string{
		"Group": parts[0], "ResourceAPIVersion": parts[1], "ResourceKind": parts[2], "KindSuffix": "-" + firstLabel + "-" + parts[1],
		"NormalizedKubernetesVersion": "v" + kubeVersion, "StrictSuffix": "",
	}
}

// read returns nil if there is no such schema, or none in the cache under --offline.
func read(ctx context.Context, c *fetch.Client, address string) (manifest.Object, error) {
	if !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
		data, err := os.ReadFile(address)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return decode(address, data)
	}
	shown := secret.WithoutLogin(address)
	text, err := c.Resolve(cache.KeyOf("schema", shown), source.Login{}, holdsFor, func() (string, error) {
		data, err := c.Get(ctx, address, source.Login{}, maxSize)
		if errors.Is(err, fetch.ErrNotFound) {
			return "", nil
		} else if err != nil {
			return "", fmt.Errorf("%s: %w", shown, err)
		}
		_, err = decode(shown, data)
		return string(data), err
	})
	switch {
	case err != nil && !c.Offline:
		return nil, err
	case text == "":
		return nil, nil
	}
	return decode(shown, []byte(text))
}

// Fetch gets a schema that a chart refers to. It is kept for a day, and for any time under --offline.
func Fetch(ctx context.Context, c *fetch.Client, address string) ([]byte, error) {
	const name = "schema.json"
	tree, err := c.Once(ctx, address, source.Login{}, name, func(login source.Login) (*source.Tree, error) {
		text, err := c.Resolve(cache.KeyOf("chart's schema", address), login, holdsFor, func() (string, error) {
			data, err := c.Get(ctx, address, login, maxSize)
			if err == nil && !json.Valid(data) {
				err = errors.New("it is not JSON")
			}
			return string(data), err
		})
		return source.NewTree(map[string]*source.File{name: source.NewFile([]byte(text))}), err
	})
	if err != nil {
		return nil, err
	}
	return tree.ReadFile(name)
}

func decode(name string, data []byte) (manifest.Object, error) {
	var decoded manifest.Object
	if err := manifest.FromJSON(manifest.UTF8(data), &decoded); err != nil {
		return nil, fmt.Errorf("%s is no JSON schema: %w", name, err)
	}
	return decoded, nil
}
