package compare

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// driver renders what one cluster's diff needs. Both sides have been walked,
// so every Kustomization has its key, and the only ground for leaving one out is that the keys are equal.
type driver struct {
	diff.Sides
	renderer  *render.Renderer
	request   Request
	reached   map[manifest.ID]*diff.Pair
	hasUnread bool
	leaves    *bool // what rootLeaves found
}

func (d *driver) sides() []*render.Cluster {
	return slices.DeleteFunc([]*render.Cluster{d.Before, d.After}, func(c *render.Cluster) bool { return c == nil })
}

func (d *driver) onBothSides(do func(*render.Cluster) error) error {
	on := func(c *render.Cluster) func() error {
		return func() error {
			if c == nil {
				return nil
			}
			return do(c)
		}
	}
	return both(on(d.Before), on(d.After))
}

// pairs lists every unit known on either side, in order.
func (d *driver) pairs() []*diff.Pair {
	var pairs []*diff.Pair
	seen := map[manifest.ID]bool{}
	for _, c := range d.sides() {
		for _, u := range c.Units() {
			if !seen[u.ID] {
				seen[u.ID] = true
				pairs = append(pairs, cmp.Or(d.reached[u.ID], &diff.Pair{ID: u.ID}))
				pairs[len(pairs)-1].Before, pairs[len(pairs)-1].After = diff.UnitOf(d.Before, u.ID), diff.UnitOf(d.After, u.ID)
			}
		}
	}
	slices.SortFunc(pairs, func(a, b *diff.Pair) int { return a.ID.Compare(b.ID) })
	return pairs
}

func either(pair *diff.Pair, holds func(*render.Unit) bool) bool {
	return pair.Before != nil && holds(pair.Before) || pair.After != nil && holds(pair.After)
}

func isRelease(pair *diff.Pair) bool { return pair.ID.Kind == manifest.HelmRelease }

func (d *driver) run(ctx context.Context) error {
	render.ShareCapabilities(d.sides()...)
	for previous := -1; previous != d.progress(); {
		previous = d.progress()
		if err := d.buildKustomizations(ctx); err != nil {
			return err
		}
		if err := d.planReleases(ctx); err != nil {
			return err
		}
	}
	if err := d.renderReleases(ctx); err != nil {
		return err
	}
	d.settleReached()
	return d.buildHeirs(ctx)
}

// progress grows with each unit that is reached or built.
func (d *driver) progress() int {
	count := len(d.reached)
	for _, c := range d.sides() {
		for _, u := range c.Units() {
			if u.State != render.Pending {
				count++
			}
		}
	}
	return count
}

func (d *driver) buildKustomizations(ctx context.Context) error {
	reach := d.reachOfChanges()
	wanted := map[manifest.ID]bool{}
	for _, pair := range d.pairs() {
		if isRelease(pair) {
			continue
		}
		if d.reached[pair.ID] == nil && d.isReached(pair) {
			d.reached[pair.ID] = pair
			if err := d.race(ctx, pair); err != nil {
				return err
			}
		}
		// One that is built on one side must be built on the other, or its releases would seem to come or go.
		wanted[pair.ID] = d.reached[pair.ID] != nil || d.renderer.Kit.NoShortcuts ||
			either(pair, func(u *render.Unit) bool { return u.State != render.Pending || reach.mayTouchReleasesOf(u) })
	}
	return d.onBothSides(func(c *render.Cluster) error {
		return c.Build(ctx, func(u *render.Unit) bool { return wanted[u.ID] })
	})
}

// isReached reports whether the change can affect a unit, or have it deleted and made again.
func (d *driver) isReached(pair *diff.Pair) bool {
	before, after := pair.Before, pair.After
	return before == nil || after == nil || before.Key != after.Key || d.isEndangered(before) ||
		// With no shortcut, output counts even where the key says that nothing changed.
		d.renderer.Kit.NoShortcuts && before.State == render.Rendered && after.State == render.Rendered &&
			!before.Chart.Volatile && !reflect.DeepEqual(before.Objects, after.Objects)
}

func (d *driver) planReleases(ctx context.Context) error {
	if !d.request.Selection.WantsReleases() {
		return nil
	}
	wanted := map[manifest.ID]bool{}
	for _, pair := range d.pairs() {
		wanted[pair.ID] = either(pair, d.request.Selection.Has)
	}
	return d.onBothSides(func(c *render.Cluster) error {
		return c.PlanReleases(ctx, func(u *render.Unit) bool { return wanted[u.ID] })
	})
}

func (d *driver) renderReleases(ctx context.Context) error {
	var due []*diff.Pair
	for _, pair := range d.pairs() {
		if isRelease(pair) && either(pair, d.request.Selection.Has) && (d.isReached(pair) || isReinstalled(pair) || d.renderer.Kit.NoShortcuts) {
			if due = append(due, pair); pair.Before != nil && pair.After != nil {
				pair.Before.ExpectUpgrade()
				pair.After.ExpectUpgrade()
			}
		}
	}
	err := d.onBothSides(func(c *render.Cluster) error {
		var units []*render.Unit
		for _, pair := range due {
			if u := c.Unit(pair.ID); u != nil {
				units = append(units, u)
			}
		}
		return c.RenderReleases(ctx, units)
	})
	// Reading a chart can show that a change of capabilities does not matter to it.
	due = slices.DeleteFunc(due, func(pair *diff.Pair) bool { return !d.isReached(pair) && !isReinstalled(pair) })
	tools.Each(d.renderer.Kit, due, func(_ int, pair *diff.Pair) {
		// If the second render fails, nothing is masked, and the noise shows.
		if u := pair.Before; u != nil && u.State == render.Rendered && u.Chart.Volatile {
			pair.BeforeAgain, _ = d.Before.RenderAgain(ctx, u)
		}
		if u := pair.After; u != nil && u.State == render.Rendered && u.Chart.Volatile {
			pair.AfterAgain, _ = d.After.RenderAgain(ctx, u)
		}
		if diff.KeepsOldChart(pair.Before, pair.After) && !either(pair, (*render.Unit).Unrendered) {
			pair.OnOldChart, _ = d.After.RenderOnChartOf(ctx, pair.After, pair.Before) // if that fails, nothing lands
		}
	})
	for _, pair := range due {
		d.reached[pair.ID] = pair
	}
	return cmp.Or(err, context.Cause(ctx))
}

// isReinstalled covers the one setting that reinstalls a release and changes none of its objects.
func isReinstalled(pair *diff.Pair) bool {
	return pair.Before.Manifest.Text("spec", "storageNamespace") != pair.After.Manifest.Text("spec", "storageNamespace")
}

// settleReached fixes the list that is compared, and adds the units whose failure may be hiding a change.
func (d *driver) settleReached() {
	reach := d.reachOfChanges()
	selection := d.request.Selection
	above := map[manifest.ID]bool{}
	for _, pair := range d.pairs() {
		for _, u := range []*render.Unit{pair.Before, pair.After} {
			for selected := u != nil && selection.Has(u); selected && u != nil; u = u.Parent {
				above[u.ID] = true
			}
		}
	}
	for _, pair := range d.pairs() {
		if d.reached[pair.ID] == nil && !either(pair, func(u *render.Unit) bool { return d.mayHideChange(u, reach) }) {
			if either(pair, selection.Has) {
				d.renderer.Kit.Log.Debug("skipped", "unit", pair.ID, "why", "its key is equal on both sides", "key", pair.After.Key.String())
			}
			continue
		}
		d.reached[pair.ID] = pair
		pair.Selected, pair.Judged = either(pair, selection.Has), above[pair.ID] || either(pair, selection.Concerns)
		d.Reached = append(d.Reached, pair)
	}
}

func (d *driver) mayHideChange(u *render.Unit, reach reach) bool {
	switch {
	case !u.Unrendered():
		return false
	case u.Parent == nil || u.State == render.Failed && !render.IsRepositoryFault(u.Err):
		return true
	}
	return u.Job != nil && (u.MayEmit() && d.hasUnread || d.request.Selection.WantsReleases() && reach.namesReferenceOf(u))
}

func (d *driver) unreached() []*render.Unit {
	return slices.DeleteFunc(slices.Clone(cmp.Or(d.After, d.Before).Units()), func(u *render.Unit) bool {
		return !u.Unrendered() || d.reached[u.ID] != nil || !d.request.Selection.Concerns(u)
	})
}
