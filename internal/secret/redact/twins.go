package redact

import (
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Twins finds each object in another render: by its identity or, where that differs, by its turn among those of its kind.
// An object that the other render lacks has nil.
func Twins(objects, others []model.Object) []manifest.Object {
	twins := make([]manifest.Object, len(objects))
	if len(others) == 0 {
		return twins
	}
	places := map[manifest.ID]int{}
	for i, object := range objects {
		places[object.ID()] = i
	}
	renamed := map[string][]manifest.Object{}
	for _, other := range others {
		if at, found := places[other.ID()]; found {
			twins[at] = other.Object
		} else {
			renamed[other.Kind()] = append(renamed[other.Kind()], other.Object)
		}
	}
	for i, object := range objects {
		if waiting := renamed[object.Kind()]; twins[i] == nil && len(waiting) > 0 {
			twins[i] = waiting[0]
			renamed[object.Kind()] = waiting[1:]
		}
	}
	return twins
}
