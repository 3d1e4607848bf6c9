package walk

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// This file answers what units ask of their cluster.

// catalog has the objects that units can refer to.
type catalog struct {
	supplied map[manifest.ID]reconcile.Supplied
	seed     map[manifest.ID]manifest.Object
	// unrendered are the Kustomizations that failed or were skipped, and whose files say what they could have supplied.
	unrendered []*unit
}

func catalogOf(root *Root, units []*unit) catalog {
	c := catalog{supplied: map[manifest.ID]reconcile.Supplied{}, seed: root.Seed}
	supply := func(from *unit, object *model.Object) {
		c.supplied[object.ID()] = reconcile.Supplied{Object: object.Object, Origin: object.Origin, From: from.ID, Marks: from.Marks}
	}
	for _, u := range slices.Backward(units) { // of several suppliers, the first in order wins
		if u.Unrendered() && u.Survey != nil {
			c.unrendered = append(c.unrendered, u)
		}
		if !u.Supplies() {
			continue
		}
		for i := range u.Objects {
			if u.Objects[i].ID().IsReferable() {
				supply(u, &u.Objects[i])
			}
		}
	}
	for _, u := range units {
		if !u.IsRelease() || u.Destination() != "" {
			continue
		}
		for i := range u.Objects {
			id := u.Objects[i].ID()
			if id.IsReferable() && id != root.Setting.Self && c.supplied[id].Object == nil {
				c.supplied[id] = fromChart(u, u.Objects[i])
			}
		}
	}
	return c
}

// fromChart has a stand-in for each value of a Secret that the chart draws from chance, since the cluster has drawn another.
func fromChart(u *unit, object model.Object) reconcile.Supplied {
	supplied := reconcile.Supplied{Object: object.Object, Origin: object.Origin, From: u.ID, Marks: u.Marks}
	if !object.IsSecret() || !u.Chart.Volatile {
		return supplied
	}
	var frozen map[string]string
	if at := slices.IndexFunc(u.Chart.Frozen, func(other model.Object) bool { return other.ID() == object.ID() }); at >= 0 {
		frozen = u.Chart.Frozen[at].Data()
	}
	seals := map[string]string{}
	for key, value := range object.Data() {
		if held, isKnown := frozen[key]; !isKnown {
			seals[key] = u.Chart.Own.String()
		} else if held != value {
			seals[key] = cache.Fingerprint(held)
		}
	}
	supplied.Object = supplied.Marks.ConcealKeys(object.Object, seals)
	return supplied
}

// find answers for the unit reader. Its own output tells it nothing new, so that carries no marks back to it.
func (c catalog) find(id, reader manifest.ID) reconcile.Answer {
	var answer reconcile.Answer
	if id.Name == "" {
		answer.Objects = c.allOf(id)
	} else if supplied, found := c.supplied[id]; found {
		answer.Objects = []reconcile.Supplied{supplied}
	} else if object := c.seed[id]; object != nil {
		answer.Objects = []reconcile.Supplied{{Object: object}}
	}
	for i := range answer.Objects {
		if answer.Objects[i].From == reader {
			answer.Objects[i].Marks = secret.Marks{}
		}
	}
	if id.Name == "" || len(answer.Objects) == 0 {
		answer.Unknown = slices.ContainsFunc(c.unrendered, func(u *unit) bool { return u.ID != reader && u.Survey.CouldSupply(id) })
	}
	return answer
}

func (c catalog) allOf(kind manifest.ID) []reconcile.Supplied {
	var ids []manifest.ID
	for id := range c.supplied {
		isInNamespace := id.Namespace == kind.Namespace || kind.Namespace == ""
		if id.Is(kind.Group, kind.Kind) && isInNamespace {
			ids = append(ids, id)
		}
	}
	var all []reconcile.Supplied
	for _, id := range slices.SortedFunc(slices.Values(ids), manifest.ID.Compare) {
		all = append(all, c.supplied[id])
	}
	return all
}

// sources lists the source objects, in order.
func (c catalog) sources() []manifest.Object {
	all := map[manifest.ID]manifest.Object{}
	add := func(id manifest.ID, object manifest.Object) {
		if strings.HasPrefix(id.Group, "source.") {
			all[id] = object
		}
	}
	for id, object := range c.seed {
		add(id, object)
	}
	for id, supplied := range c.supplied {
		add(id, supplied.Object)
	}
	var sources []manifest.Object
	for _, id := range slices.SortedFunc(maps.Keys(all), manifest.ID.Compare) {
		sources = append(sources, all[id])
	}
	return sources
}

// view is a state as one unit sees it.
type view struct {
	*State
	reader  manifest.ID
	results []job.Result
}

// viewFor gives a unit the results of its own jobs, and no others.
func (s *State) viewFor(u *unit) view {
	v := view{State: s, reader: u.ID}
	if u.step != nil {
		v.results = slices.Concat(u.step.Results, u.arrived)
	}
	return v
}

func (v view) Get(input reconcile.Input) reconcile.Answer {
	switch input.Kind {
	case reconcile.Lineage:
		return reconcile.Answer{Objects: lineageOf(v.units[input.ID])}
	case reconcile.Revision:
		return reconcile.Answer{}
	case reconcile.APIs:
		return reconcile.Answer{APIs: v.apis}
	case reconcile.ChartAPIs:
		all := model.AllIn(v.units[input.ID].Destination())
		names := slices.Concat(v.chartAPIs[all], v.extraAPIs[all], v.extraAPIs[input.ID])
		return reconcile.Answer{Names: names, Own: v.templatedAPIs[input.ID], Unknown: v.search == SearchIfNeeded}
	case reconcile.Circumstances:
		trial := v.held[input.ID]
		trial.SuppliesSecret = v.secretSuppliers[input.ID]
		trial.Installed = v.installed[input.ID]
		return reconcile.Answer{Trial: trial}
	}
	answer := v.catalog.find(input.ID, v.reader)
	// The root applies its own source. If that is as bootstrap made it, the root need not be reconciled again.
	if seed := v.catalog.seed[input.ID]; v.reader == v.root.ID && input.ID == v.root.Setting.Self && seed != nil {
		if reflect.DeepEqual(seed["spec"], answer.Objects[0].Object["spec"]) && !answer.Objects[0].Marks.Tainted {
			answer.Objects[0] = reconcile.Supplied{Object: seed}
		}
	}
	return answer
}

func (v view) Result(key cache.Key) (job.Result, bool) {
	return reconcile.Record{Results: v.results}.Result(key)
}

func lineageOf(u *unit) []reconcile.Supplied {
	lineage := make([]reconcile.Supplied, 1, 3)
	lineage[0] = reconcile.Supplied{Object: u.Manifest, Origin: u.origin}
	if u.parent != nil {
		lineage[0].From = u.parent.ID
		lineage[0].Marks = u.parent.Marks
	}
	for above := u.parent; above != nil; above = above.parent {
		lineage = append(lineage, reconcile.Supplied{Object: above.Manifest})
	}
	return lineage
}
