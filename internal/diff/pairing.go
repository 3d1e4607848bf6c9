package diff

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// place is an object's identity, and the cluster that it goes to.
type place struct {
	destination string
	id          manifest.ID
}

// item is one object of one unit.
type item struct {
	manifest.Object
	place
	unit     *render.Unit
	template string
}

func (c *comparison) items(u *render.Unit, again []manifest.Object) []item {
	if u == nil {
		return nil
	}
	items := make([]item, len(u.Objects))
	for i, object := range u.Objects {
		object = normalise(object, c.scopes)
		if len(again) == len(u.Objects) {
			calm, _ := withoutNoise(map[string]any(object), map[string]any(normalise(again[i], c.scopes))).(map[string]any)
			object, c.masked = calm, c.masked || !reflect.DeepEqual(map[string]any(object), calm)
		}
		if c.isMigration() {
			object = withoutFluxMarks(object)
		}
		if items[i] = (item{Object: object, place: place{u.Destination(), object.ID()}, unit: u}); u.Templates != nil {
			items[i].template = u.Templates[i]
		}
	}
	return items
}

// findOwners also looks at the units that the change does not reach, which may apply an object too.
func (c *comparison) findOwners(after []item) {
	c.owners = map[place][]*render.Unit{}
	if c.After != nil {
		for _, u := range c.After.Units() {
			if c.pairs[u.ID] == nil && !u.Is(manifest.HelmRelease) {
				after = append(slices.Clip(after), c.items(u, nil)...)
			}
		}
	}
	for _, it := range after {
		c.owners[it.place] = append(c.owners[it.place], it.unit)
	}
}

// pairUp matches objects by identity within a unit, then between units, then by name without a hash suffix.
func pairUp(before, after []item) [][2]*item {
	type key struct {
		owner manifest.ID
		place
	}
	partners, taken := make([]*item, len(after)), make([]bool, len(before))
	for _, keyOf := range []func(item) (key, bool){
		func(it item) (key, bool) { return key{it.unit.ID, it.place}, true },
		func(it item) (key, bool) { return key{place: it.place}, true },
		func(it item) (key, bool) {
			id, ok := it.stem()
			return key{it.unit.ID, place{it.destination, id}}, ok
		},
	} {
		waiting := map[key][]int{}
		for i, it := range before {
			if k, ok := keyOf(it); ok && !taken[i] {
				waiting[k] = append(waiting[k], i)
			}
		}
		for i, it := range after {
			if k, ok := keyOf(it); ok && partners[i] == nil && len(waiting[k]) > 0 {
				partners[i], taken[waiting[k][0]], waiting[k] = &before[waiting[k][0]], true, waiting[k][1:]
			}
		}
	}
	var matches [][2]*item
	for i := range after {
		matches = append(matches, [2]*item{partners[i], &after[i]})
	}
	for i := range before {
		if !taken[i] {
			matches = append(matches, [2]*item{&before[i], nil})
		}
	}
	slices.SortStableFunc(matches, func(a, b [2]*item) int { return cmp.Or(a[1], a[0]).id.Compare(cmp.Or(b[1], b[0]).id) })
	return matches
}

// stem is a generated object's identity without its hash suffix.
func (it item) stem() (id manifest.ID, generated bool) {
	id, generated = withoutHashSuffix(it.id)
	return id, generated && it.unit.Job != nil && !it.unit.Survey().Writes(it.id)
}
