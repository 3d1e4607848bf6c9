package render

import (
	"encoding/base64"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// question is a reference, and the answer that it got. A unit is planned again when an answer changes.
type question struct {
	id      manifest.ID // with no name, it asks for all of the kind in the namespace
	answer  []manifest.Object
	blocked bool // a unit that declares the object failed or was skipped
}

func (c *Cluster) answer(asker *Unit, id manifest.ID) question {
	q := question{id: id}
	blocks := func(u *Unit) bool { return u != asker && u.Survey().CouldSupply(id) }
	if id.Name == "" {
		q.blocked = slices.ContainsFunc(c.unrendered, blocks)
		for _, other := range slices.SortedFunc(maps.Keys(c.supplied), manifest.ID.Compare) {
			if other.Is(id.Group, id.Kind) && other.Namespace == id.Namespace {
				q.answer = append(q.answer, c.supplied[other])
			}
		}
		return q
	}
	object := c.supplied[id]
	if object == nil {
		object = c.seed[id]
	}
	if object != nil {
		q.answer = []manifest.Object{object}
		return q
	}
	q.blocked = slices.ContainsFunc(c.unrendered, blocks)
	return q
}

func (c *Cluster) outdated(u *Unit) bool {
	return slices.ContainsFunc(u.questions, func(q question) bool { return !reflect.DeepEqual(q, c.answer(u, q.id)) })
}

// Unknown reports whether an object that was not found may exist all the same,
// because a unit that could lead to it failed or was skipped. The given units do not count.
func (c *Cluster) Unknown(id manifest.ID, except ...*Unit) bool {
	return slices.ContainsFunc(c.ordered, func(u *Unit) bool {
		return u.Unrendered() && !u.Is(manifest.HelmRelease) && !slices.Contains(except, u) &&
			(u.MayEmit() || u.Survey().Incomplete() || u.Survey().CouldSupply(id))
	})
}

// References tells, for each object that the unit asked for by name, whether it was found.
func (u *Unit) References() map[manifest.ID]bool {
	found := map[manifest.ID]bool{}
	for _, q := range u.questions {
		if q.id.Name != "" {
			found[q.id] = q.answer != nil
		}
	}
	return found
}

// asker resolves the references of one unit, and records them.
type asker struct {
	*Cluster
	unit *Unit
}

func (a asker) ask(id manifest.ID) question {
	q := a.answer(a.unit, id)
	a.unit.questions = append(a.unit.questions, q)
	return q
}

func (a asker) all(group, kind, namespace string) []manifest.Object {
	return a.ask(manifest.ID{Group: group, Kind: kind, Namespace: namespace}).answer
}

// inGit returns an object that the repository gives, or nil.
func (a asker) inGit(id manifest.ID) manifest.Object {
	if id.Name == "" {
		return nil
	}
	if q := a.ask(id); q.answer != nil {
		return q.answer[0].WithStandIns()
	}
	return nil
}

// object falls back on the objects that the user vouches for.
func (a asker) object(id manifest.ID) manifest.Object {
	if object := a.inGit(id); object != nil {
		return object
	}
	return a.Assumed(id)
}

// Assumed returns an object of --assume, or nil. One with no namespace is in all of them.
func (c *Cluster) Assumed(id manifest.ID) manifest.Object {
	for _, object := range c.renderer.Options.Assumed {
		if own := object.ID(); own.Is(id.Group, id.Kind) && own.Name == id.Name && (own.Namespace == id.Namespace || own.Namespace == "") {
			if object.IsSecret() && !c.renderer.Options.RevealAssumed {
				return concealed(object)
			}
			return object
		}
	}
	return nil
}

// concealed keeps a Secret's keys, and the shape of a values file in it, but no text or number.
func concealed(secret manifest.Object) manifest.Object {
	data := map[string]any{}
	for key, value := range secret.Data() {
		hidden := []byte(manifest.StandIn(key))
		if values, err := manifest.DecodeMap([]byte(value)); err == nil && manifest.IsYAMLFile(key) {
			hidden = manifest.Encode(values.MapLeaves(func(path []string, leaf any) any {
				if _, isSwitch := leaf.(bool); isSwitch || leaf == nil {
					return leaf
				}
				return manifest.StandIn(strings.Join(path, "."))
			}))
		}
		data[key] = base64.StdEncoding.EncodeToString(hidden)
	}
	return secret.With(nil, "stringData").With(data, "data")
}

// data returns what a ConfigMap or Secret holds. If there is none, unknown says
// whether it must be taken to exist: it is required, or its supplier did not render.
func (a asker) data(reference manifest.DataReference) (data map[string]string, unknown bool) {
	id := reference.In(a.unit.ID.Namespace)
	if id.Name == "" {
		return nil, false
	}
	object := a.object(id)
	blocked := a.unit.questions[len(a.unit.questions)-1].blocked
	// A ResourceSet can have its object filled from another one in the cluster.
	if namespace, name, copies := strings.Cut(object.Text("metadata", "annotations", manifest.OperatorGroup+"/copyFrom"), "/"); copies {
		object, blocked = a.object(manifest.ID{Kind: id.Kind, Namespace: namespace, Name: name}), true
	}
	if unknown = object == nil && (blocked || !reference.Optional); unknown {
		a.unit.Missing = append(a.unit.Missing, id)
	}
	if object == nil {
		return nil, unknown
	}
	return object.Data(), false
}
