package reconcile

import (
	"reflect"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Specs remembers the typed views of objects, since each step of a unit reads the same ones again.
// The zero value is ready, and a nil one remembers nothing.
type Specs struct {
	kustomizations, releases, sources, seals sync.Map
}

// kustomizationSpec returns a spec to whose patches the caller may append.
func (s *Specs) kustomizationSpec(object manifest.Object) (manifest.KustomizationSpec, error) {
	if s == nil {
		return manifest.Spec[manifest.KustomizationSpec](object)
	}
	spec, err := specOnce[manifest.KustomizationSpec](&s.kustomizations, object)
	spec.Patches = slices.Clip(spec.Patches)
	return spec, err
}

// releaseSpec returns a fresh spec where valuesFrom or legacy patches may write into it.
func (s *Specs) releaseSpec(object manifest.Object) (manifest.ReleaseSpec, error) {
	if s == nil || len(object.List("spec", "valuesFrom"))+len(object.List("spec", "postRenderers")) > 0 {
		return manifest.Spec[manifest.ReleaseSpec](object)
	}
	return specOnce[manifest.ReleaseSpec](&s.releases, object)
}

func (s *Specs) sourceSpec(object manifest.Object) (manifest.SourceSpec, error) {
	if s == nil {
		return manifest.Spec[manifest.SourceSpec](object)
	}
	return specOnce[manifest.SourceSpec](&s.sources, object)
}

func (s *Specs) seal(object manifest.Object) string {
	if s == nil {
		return secret.Seal(object["spec"])
	}
	seal, _ := once(&s.seals, object, func(object manifest.Object) (string, error) { return secret.Seal(object["spec"]), nil })
	return seal
}

func specOnce[T any](known *sync.Map, object manifest.Object) (T, error) {
	return once(known, object, manifest.Spec[T])
}

// once goes by the address of the spec, which never changes, and which the map keeps from being used again.
func once[T any](known *sync.Map, object manifest.Object, derive func(manifest.Object) (T, error)) (T, error) {
	fields := object.Map("spec")
	if fields == nil {
		return derive(object)
	}
	address := reflect.ValueOf(fields).UnsafePointer()
	if value, isKnown := known.Load(address); isKnown {
		return *value.(*T), nil
	}
	value, err := derive(object)
	if err == nil {
		known.Store(address, &value)
	}
	return value, err
}
