// Package update knows which updates the API server refuses, as far as that can be told without one.
// The rules are checked against a real kube-apiserver in test/updates_test.go.
package update

import (
	"reflect"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

// Refusal is why the API server would answer an update with "invalid". The zero value says that it accepts it.
type Refusal struct {
	Reason string
	// Unless says what would make it accept the update, if that is not in Git.
	Unless string
	// StoredVersion is the version that a CRD drops while its objects are stored in it, or "".
	StoredVersion string
}

// Surroundings are what bears on an update besides the object. The functions are called only if they are needed.
type Surroundings struct {
	// Declared lists the objects of a kind that the cluster has.
	Declared func(kind string) []manifest.Object
	Schemas  *schema.Catalog
	// ServerSide says whether the update is a server-side apply.
	ServerSide model.Certainty
}

// Immutable finds a change to a field that cannot change. Secrets are expected with their data decoded.
func (c Surroundings) Immutable(before, after manifest.Object) Refusal {
	was, is := withoutDefaults(before), withoutDefaults(after)
	id := after.ID()
	for _, field := range fixedFields(was, is) {
		if path := strings.Split(field, "."); !reflect.DeepEqual(was.Get(path...), is.Get(path...)) {
			return immutable(field)
		}
	}
	switch id.Group + "/" + id.Kind {
	case "/PersistentVolumeClaim":
		return c.claim(was, is)
	case "/Service":
		return service(was, is)
	case "/Pod":
		return pod(was, is)
	case "apps/Deployment":
		return c.deployment(before, after)
	case manifest.CRDGroup + "/" + manifest.CRD:
		return definition(was, is)
	}
	return c.custom(before, after)
}

func immutable(field string) Refusal { return Refusal{Reason: field + " is immutable"} }

// definitionOf returns the CRD of a custom resource, or nil.
func (c Surroundings) definitionOf(object manifest.Object) manifest.Object {
	id := object.ID()
	if !strings.Contains(id.Group, ".") {
		return nil
	}
	for _, crd := range c.Declared(manifest.CRD) {
		if kind := crd.DefinedKind(); id.Is(kind.Group, kind.Kind) {
			return crd
		}
	}
	return nil
}
