package schema

import (
	"reflect"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

// verdicts spare the second side of a change the objects that it shares with the first.
type verdicts struct {
	known cache.Memo[addresses, verdict]
}

// addresses are those of an object and its schemas, none of which ever changes.
type addresses struct {
	object, crd any
	fetched     *schema.JSONSchema
}

type verdict struct {
	violations []schema.Violation
	hasSchema  bool
}

func (v *verdicts) of(catalog *schema.Catalog, object manifest.Object, sources schema.Sources) verdict {
	key := addresses{reflect.ValueOf(object).UnsafePointer(), reflect.ValueOf(sources.CRD).UnsafePointer(), sources.Fetched}
	found, _ := v.known.Do(key, func() (verdict, error) {
		violations, hasSchema := catalog.Validate(object, sources)
		return verdict{violations, hasSchema}, nil
	})
	return found
}
