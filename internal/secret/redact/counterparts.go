package redact

import (
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Counterparts finds each object in another render: by its identity or, where that differs, by its turn among those of its kind.
// An object that the other render lacks has nil.
func Counterparts(objects, others []model.Object) []manifest.Object {
	counterparts := make([]manifest.Object, len(objects))
	if len(others) == 0 {
		return counterparts
	}
	places := map[manifest.ID]int{}
	for i, object := range objects {
		places[object.ID()] = i
	}
	renamed := map[string][]manifest.Object{}
	for _, other := range others {
		if at, found := places[other.ID()]; found {
			counterparts[at] = other.Object
		} else {
			renamed[other.Kind()] = append(renamed[other.Kind()], other.Object)
		}
	}
	for i, object := range objects {
		if waiting := renamed[object.Kind()]; counterparts[i] == nil && len(waiting) > 0 {
			counterparts[i] = waiting[0]
			renamed[object.Kind()] = waiting[1:]
		}
	}
	return counterparts
}
