// Command generate makes schemas.json.gz and NOTICE from the upstream Go modules.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

const (
	kubernetes = "k8s.io/kubernetes@v1.36.2"
	// Its experimental channel has every field of the standard one.
	gatewayAPI  = "sigs.k8s.io/gateway-api@v1.6.3"
	controllers = `github.com/fluxcd/helm-controller@v1.6.3
github.com/fluxcd/image-automation-controller@v1.2.4
github.com/fluxcd/image-reflector-controller@v1.2.4
github.com/fluxcd/kustomize-controller@v1.9.4
github.com/fluxcd/notification-controller@v1.9.3
github.com/fluxcd/source-controller@v1.9.4
github.com/fluxcd/source-watcher/v2@v2.2.3`
)

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	schemas := map[string]any{}
	err := errors.Join(addKubernetes(schemas), addCRDs(schemas, gatewayAPI, "experimental"))
	for module := range strings.FieldsSeq(controllers) {
		err = errors.Join(err, addCRDs(schemas, module, "bases"))
	}
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	notice := fmt.Sprintf("schemas.json.gz is derived from the OpenAPI schemas in these Go modules, reduced to\n"+
		"types, field names, required fields and bounds. All are under the Apache License 2.0,\nwhose text is in this project's LICENSE.\n\n"+
		"Copyright The Kubernetes Authors:\n%s\n%s\n\nCopyright The Flux authors:\n%s\n", kubernetes, gatewayAPI, controllers)
	return errors.Join(json.NewEncoder(zipped).Encode(schemas), zipped.Close(),
		os.WriteFile("schemas.json.gz", packed.Bytes(), 0o600), os.WriteFile("NOTICE", []byte(notice), 0o600))
}

func download(module string) (dir string, err error) {
	result, err := runner.New(runner.Options{}).Run(context.Background(),
		runner.Command{Path: "go", Args: []string{"mod", "download", "-json", module}, Dir: os.TempDir()})
	var answer struct{ Dir string }
	err = errors.Join(err, json.Unmarshal(result.Stdout, &answer))
	return answer.Dir, err
}

func addKubernetes(schemas map[string]any) error {
	dir, err := download(kubernetes)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(filepath.Join(dir, "api", "openapi-spec", "swagger.json"))
	var spec manifest.Object
	if err = errors.Join(err, manifest.FromJSON(data, &spec)); err != nil {
		return err
	}
	for name := range spec.Map("definitions") {
		definition := spec.Map("definitions", name)
		schemas[name] = schema.FromOpenAPI(corrected(name, definition))
		if kinds := definition.Maps("x-kubernetes-group-version-kind"); len(kinds) == 1 {
			apiVersion := strings.TrimPrefix(kinds[0].Text("group")+"/"+kinds[0].Text("version"), "/")
			schemas[apiVersion+"/"+kinds[0].Text("kind")] = schema.FromOpenAPI(manifest.Object{"$ref": "#/definitions/" + name})
		}
	}
	return nil
}

// corrected mends the places where the published schema is stricter than the API server.
func corrected(name string, definition manifest.Object) manifest.Object {
	switch short := name[strings.LastIndex(name, ".")+1:]; {
	case short == "Quantity":
		return manifest.Object{"format": "int-or-string"}
	case strings.HasPrefix(short, "JSON"): // a CRD's own schema
		return manifest.Object{}
	case slices.Contains([]string{"HTTPHeader", "Sysctl", "HostAlias"}, short): // an empty value is allowed
		return definition.With(nil, "required")
	case short == "RoleRef": // apiGroup has a default
		return definition.With([]any{"kind", "name"}, "required")
	}
	return definition
}

func addCRDs(schemas map[string]any, module, folder string) error {
	dir, err := download(module)
	if err != nil {
		return err
	}
	files, err := filepath.Glob(filepath.Join(dir, "config", "crd", folder, "*_*.yaml"))
	if err != nil || len(files) == 0 {
		return errors.Join(err, fmt.Errorf("%s has no CRDs", module))
	}
	for _, file := range files {
		data, readErr := os.ReadFile(file)
		crds, err := manifest.Decode(data)
		if err = errors.Join(readErr, err); err != nil {
			return err
		}
		for _, crd := range crds {
			for name, openAPI := range schema.Versions(crd) {
				schemas[name] = withOperatorKinds(schema.ForResource(openAPI))
			}
		}
	}
	return nil
}

// withOperatorKinds lets alerts and receivers name flux-operator's kinds, as the CRDs that the operator installs do.
func withOperatorKinds(resource manifest.Object) manifest.Object {
	for _, list := range []string{"eventSources", "resources"} {
		field := []string{"properties", "spec", "properties", list, "items", "properties", "kind", "enum"}
		if kinds := resource.List(field...); kinds != nil {
			resource = resource.With(append(kinds, manifest.FluxInstance, manifest.ResourceSet, manifest.InputProvider), field...)
		}
	}
	return resource
}
