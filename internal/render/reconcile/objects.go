package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// This file has the ways in which a unit refers to other objects.

// get is the only place that reads the view.
func (r *reconciler) get(input Input) Answer {
	if answer, isKnown := r.step.find(input); isKnown {
		return answer
	}
	answer := r.view.Get(input)
	r.step.Reads = append(r.step.Reads, Read{input, answer})
	return answer
}

// refer makes objects a reference of the unit, which so takes on the marks that they carry.
func (r *reconciler) refer(id manifest.ID) Answer {
	u := &r.unit
	answer := r.get(Input{Kind: Objects, ID: id})
	if _, isKnown := u.Reference(id); !isKnown && id.Name != "" {
		u.References = append(u.References, model.Reference{ID: id, Found: len(answer.Objects) > 0})
	}
	for _, supplied := range answer.Objects {
		u.Inherit(supplied.Marks, supplied.Object)
	}
	return answer
}

// supplied says where an object that the unit refers to comes from. It is zero if Git does not have it.
func (r *reconciler) supplied(id manifest.ID) Supplied {
	if answer := r.get(Input{Kind: Objects, ID: id}); len(answer.Objects) > 0 {
		return answer.Objects[0]
	}
	return Supplied{}
}

// mayExist reports whether an object that was not found could be in a unit that did not render.
func (r *reconciler) mayExist(id manifest.ID) bool {
	return r.get(Input{Kind: Objects, ID: id}).Unknown
}

// inGit returns an object that the repository gives, or nil.
func (r *reconciler) inGit(id manifest.ID) manifest.Object {
	if id.Name == "" {
		return nil
	}
	answer := r.refer(id)
	if len(answer.Objects) == 0 {
		return nil
	}
	object, standIns := secret.Readable(answer.Objects[0].Object)
	r.unit.AddStandIns(standIns...)
	return object
}

// object falls back on the objects that the user vouches for.
func (r *reconciler) object(id manifest.ID) manifest.Object {
	if object := r.inGit(id); object != nil {
		return object
	}
	object := r.Assumed.Find(id)
	r.unit.Inherit(r.AssumedMarks, object)
	return object
}

// data is what a ConfigMap or Secret holds.
type data struct {
	keys map[string]string
	// standIns are those of the unit, once it has read the object.
	standIns secret.StandIns
	// unknown means that there is no such object, but that it must be taken to exist all the same.
	unknown bool
	// isOutside is true for any that is not found, since even an optional one may be in the cluster.
	isOutside bool
}

// data takes an object that is not found to exist if it is required, or if its supplier did not render.
func (r *reconciler) data(reference manifest.DataReference) data {
	u := &r.unit
	id := reference.In(u.ID.Namespace)
	if id.Name == "" {
		return data{}
	}
	object := r.object(id)
	at := slices.IndexFunc(u.References, func(asked model.Reference) bool { return asked.ID == id })
	if object == nil {
		object = r.original(id)
		u.References[at].Found = object != nil
	}
	isExpected := !reference.Optional || r.mayExist(id)
	// A ResourceSet can have its object filled from another one in the cluster.
	if namespace, name, copies := strings.Cut(object.Text("metadata", "annotations", manifest.CopyFrom), "/"); copies {
		object = r.object(manifest.ID{Kind: id.Kind, Namespace: namespace, Name: name})
		isExpected = true
	}
	if object == nil {
		u.References[at].Missing = u.References[at].Missing || isExpected
		return data{unknown: isExpected, isOutside: true}
	}
	keys := object.Data()
	if r.Decoys && object.IsSecret() {
		isValuesFile := u.IsRelease() && reference.TargetPath == ""
		keys = u.DecoyData(keys, isValuesFile)
	}
	return data{keys: keys, standIns: u.StandIns}
}

// original is the ConfigMap or Secret of which a Kyverno policy keeps a copy under this identity, or nil.
func (r *reconciler) original(id manifest.ID) manifest.Object {
	policies := r.get(Input{Kind: Objects, ID: manifest.ID{Group: manifest.KyvernoGroup, Kind: manifest.ClusterPolicy}}).Objects
	if len(policies) == 0 {
		return nil
	}
	namespace := manifest.StoredNamespace(id.Namespace, r.supplied(manifest.ID{Kind: manifest.Namespace, Name: id.Namespace}).Object)
	for _, policy := range policies {
		sources := policy.Object.CloneSources(id, namespace)
		for _, from := range slices.SortedFunc(maps.Keys(sources), manifest.ID.Compare) {
			if object := r.object(from); object != nil && sources[from].Matches(object.Map("metadata", "labels")) {
				return object
			}
		}
	}
	return nil
}

// sealOf is a hash of the encrypted values behind one key of a ConfigMap or Secret, or "".
func (r *reconciler) sealOf(id manifest.ID, key string) string {
	if id.Name == "" {
		return ""
	}
	supplied := r.supplied(id)
	if supplied.Object == nil {
		if original := r.original(id); original != nil {
			supplied = r.supplied(original.ID())
		}
	}
	if supplied.From == (manifest.ID{}) {
		return ""
	}
	value := supplied.Object.Data()[key]
	return secret.Seal(value) + supplied.Marks.SealIn(value)
}

// checkAccess refuses a source in another namespace, as a controller under lockdown does.
func (r *reconciler) checkAccess(id manifest.ID, field ...string) error {
	own := r.unit.ID
	if id.Namespace == own.Namespace || !r.Flux.LockdownOf(own.Kind).NoCrossNamespaceRefs || r.unit.StandIns.In(id.Namespace+own.Namespace) {
		return nil
	}
	r.resolved = append(r.resolved, "denied")
	return r.atField(fmt.Errorf("%s is in another namespace, and %s blocks cross-namespace references", id, model.Controllers()[own.Kind]), field...)
}

// checkReference refuses a reference that has no name, or none of these kinds.
func checkReference(id manifest.ID, field string, kinds ...string) error {
	if !slices.Contains(kinds, id.Kind) {
		last := len(kinds) - 1
		return fmt.Errorf("%s must have the kind %s or %s, not %q", field, strings.Join(kinds[:last], ", "), kinds[last], id.Kind)
	}
	if id.Name == "" {
		return fmt.Errorf("%s has no name", field)
	}
	return nil
}
