// Package schema validates objects offline: against the schemas of Kubernetes, Flux
// and the Gateway API, which are embedded, and against the CRDs that a repository installs.
package schema

//go:generate go run ./generate

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// The schemas, by the name of a Kubernetes definition or by "apiVersion/Kind". NOTICE gives their sources.
//
//go:embed schemas.json.gz
var embedded []byte

// Violation is one way in which an object breaks its schema. It never quotes a value.
type Violation struct {
	Field   []string
	Problem string
	Fix     string
	Missing bool // a required field is absent
	// Invalid is true if the API server answers "invalid". A wrong type or an unknown field fails before that.
	Invalid bool
}

// Catalog reads each embedded schema, and compiles each pattern, on first use. The zero value is ready.
type Catalog struct {
	load     sync.Once
	texts    map[string]json.RawMessage
	read     cache.Memo[string, manifest.Object]
	patterns cache.Memo[string, *regexp.Regexp]
}

// Load unpacks the embedded schemas, which otherwise happens on first use.
func (c *Catalog) Load() {
	c.load.Do(func() {
		unzipped, err := gzip.NewReader(bytes.NewReader(embedded))
		if err == nil {
			err = json.NewDecoder(unzipped).Decode(&c.texts)
		}
		if err != nil {
			panic(fmt.Sprintf("the embedded schemas are corrupt: %v", err))
		}
	})
}

// definition returns an embedded schema, or nil.
func (c *Catalog) definition(name string) manifest.Object {
	c.Load()
	schema, _ := c.read.Do(name, func() (schema manifest.Object, err error) { // a name that is not there gives none
		err = manifest.FromJSON(c.texts[name], &schema)
		return schema, err
	})
	return schema
}

// Validator returns a function that validates objects for a cluster with these
// CRDs. They win over the fetched schemas, which go by "apiVersion/Kind", and those over the embedded ones.
// known is false for a kind with no schema. The function is for one goroutine.
func (c *Catalog) Validator(crds []manifest.Object, fetched map[string]manifest.Object) func(manifest.Object) (violations []Violation, known bool) {
	installed := map[string]manifest.Object{}
	maps.Copy(installed, fetched)
	for _, crd := range slices.Backward(crds) {
		maps.Copy(installed, Versions(crd))
	}
	schemas := map[string]*node{}
	return func(object manifest.Object) ([]Violation, bool) {
		name := object.APIVersion() + "/" + object.Kind()
		if schemas[name] == nil && installed[name] != nil {
			schemas[name] = c.nodeOf(ForResource(installed[name]))
		} else if schemas[name] == nil {
			schemas[name] = c.nodeOf(c.definition(name))
		}
		if schemas[name] == nil {
			return nil, false
		}
		var v validation
		v.value(schemas[name], map[string]any(object.With(nil, "status"))) // a status is never applied
		violations := v.found
		slices.SortStableFunc(violations, func(a, b Violation) int { return slices.Compare(a.Field, b.Field) })
		return violations, true
	}
}
