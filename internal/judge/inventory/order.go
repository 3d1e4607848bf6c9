package inventory

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// NeedsFirst reports whether a unit can be applied only after another has been, on a cluster that has neither.
func (v *Inventory) NeedsFirst(u, first *model.Unit) bool {
	return (&order{Inventory: v, seen: map[goal]bool{}, sought: goal{first, false}}).needs(goal{u, false})
}

// NeedsReady reports whether a unit can be applied only once another is ready.
func (v *Inventory) NeedsReady(u, first *model.Unit) bool {
	return (&order{Inventory: v, seen: map[goal]bool{}, sought: goal{first, true}}).needs(goal{u, false})
}

// goal is that a unit is applied, or that it is ready too.
type goal struct {
	unit  *model.Unit
	ready bool
}

type order struct {
	*Inventory
	seen   map[goal]bool
	sought goal
}

func (o *order) needs(g goal) bool {
	if g.unit == nil || o.seen[g] {
		return false
	}
	o.seen[g] = true
	return g == o.sought || slices.ContainsFunc(o.before(g), o.needs)
}

func (o *order) before(g goal) []goal {
	if !g.ready {
		goals := []goal{{g.unit.Parent, false}}
		for _, id := range g.unit.Manifest.DependsOn() {
			goals = append(goals, goal{o.Unit(id), true})
		}
		return goals
	}
	goals := []goal{{g.unit, false}}
	if g.unit.Manifest.Bool("spec", "wait") {
		for _, child := range o.Select(func(u *model.Unit) bool { return u.Parent == g.unit }) {
			goals = append(goals, goal{child, true})
		}
	}
	return goals
}
