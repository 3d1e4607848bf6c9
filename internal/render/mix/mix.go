// Package mix runs units on mixes of their old and new inputs.
//
// A unit's spec, files, variables, values and chart reach the cluster through different Flux objects, so after a merge
// Flux may run the unit with any of them still old. A mix is a what-if whose view picks a version of each input that is
// read. Only the mixes in guarantees.go are left out.
package mix

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// maxMixes is for one unit.
const maxMixes = 128

// Change is one cluster before and after. If the change removes the cluster, After is the baseline too.
type Change struct {
	Before, After walk.State
	// Files is the repository after the change.
	Files *source.Side
	// Held has the charts that Flux has for some releases, in place of those in the baseline's files.
	Held map[manifest.ID]reconcile.Trial
}

// mixer is the work on one change.
type mixer struct {
	Change
	// courses has the units that are done.
	courses    map[manifest.ID]*course
	isSupplier model.IDs
}

// Answer gives the mixes of each of these units.
func Answer(ctx context.Context, walker walk.Walker, change Change, ids []manifest.ID) (map[manifest.ID]model.Answer, error) {
	m := &mixer{Change: change, courses: map[manifest.ID]*course{}, isSupplier: model.IDs{}}
	suppliers := m.suppliersOf(ids)
	for _, id := range slices.Concat(slices.Collect(maps.Values(suppliers))...) {
		m.isSupplier[id] = true
	}
	for left := slices.SortedFunc(maps.Keys(suppliers), manifest.ID.Compare); len(left) > 0; {
		isOpen := func(id manifest.ID) bool { return m.courses[id] == nil }
		ready := lists.Without(left, func(id manifest.ID) bool { return slices.ContainsFunc(suppliers[id], isOpen) })
		if len(ready) == 0 { // they supply each other
			ready = left[:1]
		}
		if err := m.explore(ctx, walker, ready); err != nil {
			return nil, err
		}
		left = lists.Filter(left, isOpen)
	}
	answers := map[manifest.ID]model.Answer{}
	for _, id := range ids {
		answers[id] = m.courses[id].answer()
	}
	return answers, nil
}

// suppliersOf has these units and all whose objects reach them, each with its own suppliers.
func (m *mixer) suppliersOf(ids []manifest.ID) map[manifest.ID][]manifest.ID {
	all := map[manifest.ID][]manifest.ID{}
	for queue := slices.Clone(ids); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if _, isKnown := all[id]; isKnown {
			continue
		}
		var own []manifest.ID
		for _, read := range m.readsOf(id) {
			for _, object := range read.Objects {
				if object.From != id && object.From != (manifest.ID{}) && !slices.Contains(own, object.From) {
					own = append(own, object.From)
				}
			}
		}
		all[id] = own
		queue = append(queue, own...)
	}
	return all
}

func (m *mixer) readsOf(id manifest.ID) []reconcile.Read {
	return slices.Concat(m.Before.Step(id).Reads, m.After.Step(id).Reads)
}

// explore runs the mixes of units that do not supply each other, in rounds that share their processes.
func (m *mixer) explore(ctx context.Context, walker walk.Walker, ids []manifest.ID) error {
	var due, all []*run
	courses := map[manifest.ID]*course{}
	for _, id := range ids {
		c := &course{mixer: m, id: id, before: m.Before.Unit(id), after: m.After.Unit(id)}
		courses[id] = c
		if c.mayMix() {
			due = append(due, c.newRun(choices{}))
		}
	}
	for len(due) > 0 {
		if err := finish(ctx, walker, due, (*run).needsNoOutput); err != nil {
			return err
		}
		all = append(all, due...)
		due = variationsOf(due)
	}
	var reversed []*run
	for _, r := range all {
		if r.isPure() || r.isRuledOut() {
			continue
		}
		r.runs = append(r.runs, r)
		if r.losesObject() {
			r.reversed = r.newRun(r.reversedChoices())
			reversed = append(reversed, r.reversed)
		}
	}
	err := finish(ctx, walker, reversed, (*run).lacksObject)
	for id, c := range courses {
		c.passing = c.passingVersions()
		if m.isSupplier[id] {
			c.states = c.statesAfterMerge()
		}
	}
	maps.Copy(m.courses, courses)
	return err
}

func finish(ctx context.Context, walker walk.Walker, runs []*run, isEnough func(*run) bool) error {
	whatIfs := make([]*walk.WhatIf, len(runs))
	for i, r := range runs {
		whatIfs[i] = r.whatIf()
	}
	_, err := walker.Steps(ctx, whatIfs, func(i int, step reconcile.Step) bool {
		runs[i].step = step
		return isEnough(runs[i])
	})
	return err
}

// variationsOf forks at each input that a run met and had no choice for, since another version of it may lead to other inputs.
func variationsOf(runs []*run) []*run {
	var next []*run
	for _, r := range runs {
		fixed := maps.Clone(r.fixed)
		for _, p := range r.picks {
			if _, isFixed := r.fixed[p.input]; isFixed {
				continue
			}
			for version := changed; version < len(p.versions); version++ {
				if r.started++; r.started >= maxMixes {
					r.fault = fmt.Sprintf("so many of its inputs change that there are over %d mixes; split the change", maxMixes)
					break
				}
				other := maps.Clone(fixed)
				other[p.input] = version
				next = append(next, r.newRun(other))
			}
			fixed[p.input] = old
		}
	}
	return next
}
