// Command generate makes the embedded schemas and their NOTICE from the upstream Go modules.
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
	definitions, err := kubernetesDefinitions()
	crds := map[string]any{}
	err = errors.Join(err, addCRDs(crds, gatewayAPI, "experimental"))
	for module := range strings.FieldsSeq(controllers) {
		err = errors.Join(err, addCRDs(crds, module, "bases"))
	}
	if err != nil {
		return err
	}
	notice := fmt.Sprintf("kubernetes.json.gz and crds.json.gz are derived from the OpenAPI schemas and the CRDs in these Go\n"+
		"modules, without their descriptions. All are under the Apache License 2.0, whose text is in this\nproject's LICENSE.\n\n"+
		"Copyright The Kubernetes Authors:\n%s\n%s\n\nCopyright The Flux authors:\n%s\n", kubernetes, gatewayAPI, controllers)
	return errors.Join(pack("kubernetes.json.gz", definitions), pack("crds.json.gz", crds), os.WriteFile("NOTICE", []byte(notice), 0o600))
}

func pack(file string, entries any) error {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	return errors.Join(json.NewEncoder(zipped).Encode(entries), zipped.Close(), os.WriteFile(file, packed.Bytes(), 0o600))
}

func download(module string) (dir string, err error) {
	result, err := runner.New(runner.Options{}).Run(context.Background(),
		runner.Command{Path: "go", Args: []string{"mod", "download", "-json", module}, Dir: os.TempDir()})
	var answer struct{ Dir string }
	err = errors.Join(err, json.Unmarshal(result.Stdout, &answer))
	return answer.Dir, err
}

func addCRDs(all map[string]any, module, folder string) error {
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
			if crd.IsCRD() {
				all[crd.Text("spec", "group")+"/"+crd.Text("spec", "names", "kind")] = lean(crd)
			}
		}
	}
	return nil
}

func lean(crd manifest.Object) manifest.Object {
	var versions []any
	for _, version := range crd.Maps("spec", "versions") {
		openAPI := withOperatorKinds(schema.WithoutDescriptions(version.Map("schema", "openAPIV3Schema")))
		versions = append(versions, version.With(map[string]any(openAPI), "schema", "openAPIV3Schema"))
	}
	return crd.With(versions, "spec", "versions").With(nil, "status")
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
