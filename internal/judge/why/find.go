package why

import (
	"cmp"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Find lists the objects of this kind, as kubectl names it, and name. An empty namespace stands for any.
func Find(cluster *model.Snapshot, wanted manifest.ID) []Subject {
	var found []Subject
	isOfKind := cluster.KindsNamed(wanted.Kind)
	for _, u := range cluster.Units {
		for _, object := range u.Objects {
			id := object.ID()
			stem, _ := id.WithoutHash()
			isGenerated := object.Origin.Hashed && stem.Name == wanted.Name
			isNamed := id.Name == wanted.Name || isGenerated
			if isNamed && isOfKind(id) && cmp.Or(wanted.Namespace, id.Namespace) == id.Namespace {
				found = append(found, Subject{Cluster: cluster, Unit: u, Object: object})
			}
		}
	}
	return found
}

// Names lists each object as KIND/NAME.
func Names(cluster *model.Snapshot) []string {
	var names []string
	for _, u := range cluster.Units {
		for _, object := range u.Objects {
			names = append(names, object.Kind()+"/"+object.ID().Name)
		}
	}
	return names
}

// CounterpartIn finds the subject in another render of its unit: by its identity, or else as the only one of its kind with a new name.
func (s Subject) CounterpartIn(objects []model.Object) manifest.Object {
	var renamed []manifest.Object
	for _, object := range objects {
		if object.ID() == s.Object.ID() {
			return object.Object
		}
		if object.Kind() == s.Object.Kind() && s.Unit.Object(object.ID()) == nil {
			renamed = append(renamed, object.Object)
		}
	}
	if len(renamed) != 1 {
		return nil
	}
	return renamed[0]
}
