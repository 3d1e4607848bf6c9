package walk

import (
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/helm"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// lookup is a reference, and the answer that it got. A unit is planned again when an answer changes.
type lookup struct {
	id      manifest.ID // with no name, it asks for all of the kind in the namespace, or in any
	answer  []manifest.Object
	blocked bool // a unit that declares the object failed or was skipped
}

func (c *Cluster) lookUp(u *unit, id manifest.ID) lookup {
	l := lookup{id: id}
	switch {
	case id.Name == "":
		l.answer = c.allOf(id)
	case c.supplied[id].object != nil:
		return lookup{id: id, answer: []manifest.Object{c.supplied[id].object}}
	case c.seed[id] != nil:
		return lookup{id: id, answer: []manifest.Object{c.seed[id]}}
	}
	l.blocked = slices.ContainsFunc(c.unrendered, func(other *unit) bool {
		return other != u && other.Survey != nil && other.Survey.CouldSupply(id)
	})
	return l
}

func (c *Cluster) allOf(kind manifest.ID) []manifest.Object {
	var ids []manifest.ID
	for id := range c.supplied {
		isInNamespace := id.Namespace == kind.Namespace || kind.Namespace == ""
		if id.Is(kind.Group, kind.Kind) && isInNamespace {
			ids = append(ids, id)
		}
	}
	var objects []manifest.Object
	for _, id := range slices.SortedFunc(slices.Values(ids), manifest.ID.Compare) {
		objects = append(objects, c.supplied[id].object)
	}
	return objects
}

// planHolds reports whether a unit has a plan, and each of its lookups still gets the same answer.
func (c *Cluster) planHolds(u *unit) bool {
	changed := func(l lookup) bool { return !reflect.DeepEqual(l, c.lookUp(u, l.id)) }
	return u.plan.made && !slices.ContainsFunc(u.plan.lookups, changed)
}

func (u *unit) hasAllAnswers() bool {
	return !slices.ContainsFunc(u.plan.lookups, func(l lookup) bool { return l.answer == nil })
}

// asker resolves the references of one unit, and records them.
type asker struct {
	*Cluster
	unit *unit
}

// askAside returns an asker whose lookups count for no unit.
func (c *Cluster) askAside() asker { return asker{c, &unit{}} }

func (a asker) ask(id manifest.ID) lookup {
	l := a.lookUp(a.unit, id)
	a.unit.plan.lookups = append(a.unit.plan.lookups, l)
	if _, asked := a.unit.Reference(id); !asked && id.Name != "" {
		a.unit.References = append(a.unit.References, model.Reference{ID: id, Found: l.answer != nil})
	}
	for _, object := range l.answer {
		if from := a.supplied[object.ID()].from; from != nil {
			a.unit.inherit(&from.Unit, object)
		}
	}
	return l
}

func (a asker) all(group, kind, namespace string) []manifest.Object {
	return a.ask(manifest.ID{Group: group, Kind: kind, Namespace: namespace}).answer
}

// inGit returns an object that the repository gives, or nil.
func (a asker) inGit(id manifest.ID) manifest.Object {
	if id.Name == "" {
		return nil
	}
	l := a.ask(id)
	if l.answer == nil {
		return nil
	}
	object, standIns := secret.Readable(l.answer[0])
	a.unit.record(standIns...)
	return object
}

// object falls back on the objects that the user vouches for.
func (a asker) object(id manifest.ID) manifest.Object {
	if object := a.inGit(id); object != nil {
		return object
	}
	object := a.walker.assumed.objects.Find(id)
	a.unit.inherit(&model.Unit{Inputs: model.Inputs{StandIns: a.walker.assumed.standIns}}, object)
	return object
}

// data returns what a ConfigMap or Secret holds. One that is not found
// must be taken to exist if it is required, or if its supplier did not render.
func (a asker) data(reference manifest.DataReference) helm.Data {
	id := reference.In(a.unit.ID.Namespace)
	if id.Name == "" {
		return helm.Data{}
	}
	object := a.object(id)
	expected := !reference.Optional || a.lookUp(a.unit, id).blocked
	// A ResourceSet can have its object filled from another one in the cluster.
	if namespace, name, copies := strings.Cut(object.Text("metadata", "annotations", manifest.CopyFrom), "/"); copies {
		object = a.object(manifest.ID{Kind: id.Kind, Namespace: namespace, Name: name})
		expected = true
	}
	if object != nil {
		keys := object.Data()
		if a.side.decoys && object.IsSecret() {
			keys = a.unit.decoys(keys, reference)
		}
		return helm.Data{Keys: keys, StandIns: a.unit.StandIns}
	}
	if expected {
		at := slices.IndexFunc(a.unit.References, func(asked model.Reference) bool { return asked.ID == id })
		a.unit.References[at].Missing = true
	}
	return helm.Data{Unknown: expected}
}
