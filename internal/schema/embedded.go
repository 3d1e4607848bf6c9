package schema

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// NOTICE gives the sources of both archives.
var (
	// The definitions of Kubernetes, by their names and by "apiVersion/Kind".
	//go:embed kubernetes.json.gz
	kubernetesArchive []byte
	// The CRDs of Flux and of the Gateway API, by "group/Kind".
	//go:embed crds.json.gz
	crdArchive []byte
)

// Each archive is unpacked on first use, and its entries are decoded only when they are asked for.
var (
	kubernetesEntries = sync.OnceValue(func() map[string]json.RawMessage { return unpack(kubernetesArchive) })
	crdEntries        = sync.OnceValue(func() map[string]json.RawMessage { return unpack(crdArchive) })
)

// Preload unpacks the embedded schemas ahead of their first use.
func Preload() {
	kubernetesEntries()
	crdEntries()
}

func unpack(compressed []byte) (entries map[string]json.RawMessage) {
	unzipped, err := gzip.NewReader(bytes.NewReader(compressed))
	if err == nil {
		err = json.NewDecoder(unzipped).Decode(&entries)
	}
	if err != nil {
		panic(fmt.Sprintf("the embedded schemas are corrupt: %v", err))
	}
	return entries
}

// definition is nil for a name that Kubernetes does not have.
func (c *Catalog) definition(name string) *Definition {
	definition, _ := c.definitions.Do(name, func() (definition *Definition, err error) {
		if err = json.Unmarshal(kubernetesEntries()[name], &definition); err == nil {
			definition.rule = ruleFor(name)
		}
		return definition, err
	})
	return definition
}

func (c *Catalog) definitionOf(object manifest.Object) *Definition {
	return c.definition(object.APIVersion() + "/" + object.Kind())
}

// ShippedCRD returns the embedded CRD of an object of Flux or of the Gateway API, or nil. The caller must not change it.
func (c *Catalog) ShippedCRD(id manifest.ID) manifest.Object {
	if !strings.Contains(id.Group, ".") {
		return nil
	}
	crd, _ := c.shipped.Do(manifest.ID{Group: id.Group, Kind: id.Kind}, func() (crd manifest.Object, err error) {
		err = manifest.FromJSON(crdEntries()[id.Group+"/"+id.Kind], &crd)
		return crd, err
	})
	return crd
}
