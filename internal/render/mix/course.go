package mix

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
)

// course is all the states that one unit may pass through between the two sides.
type course struct {
	*mixer
	id manifest.ID
	// A side on which it does not exist is nil.
	before, after *model.Unit
	// runs are the mixes that Flux does not rule out, without the two that are all old or all new.
	runs []*run
	// started counts its runs. fault says why not all were made, or is "".
	started int
	fault   string

	// These are set once all its runs are done. Only a supplier needs its states.
	states  []state
	passing map[manifest.ID][]reconcile.Supplied
}

// mayMix is false if there can be no state between the two sides.
func (c *course) mayMix() bool {
	isOutOfReach := c.after != nil && c.after.State != model.Rendered
	if c.before == nil || c.before.State != model.Rendered || isOutOfReach {
		return false
	}
	probe := c.newRun(choices{})
	for _, read := range c.readsOf(c.id) {
		probe.get(read.Input)
	}
	if len(probe.picks) == 1 {
		return c.after == nil || len(probe.picks[0].versions) > 2
	}
	return len(probe.picks) > 1
}

// hasSameChart holds for a release for which both revisions give one chart.
func (c *course) hasSameChart() bool {
	_, isHeld := c.Held[c.id]
	if isHeld || c.before == nil || c.after == nil || !c.before.IsRelease() {
		return false
	}
	return c.before.Chart.Sum == c.after.Chart.Sum && slices.Equal(c.before.Files, c.after.Files)
}

func (c *course) answer() model.Answer {
	answer := model.Answer{Reply: model.Renders, Why: c.fault}
	for _, r := range c.runs {
		own, spec := r.answer(), r.manifest()
		switch {
		case spec.Suspended() || own.Reply == model.Refuses:
		case own.Reply == model.Renders:
			answer.Mixes = append(answer.Mixes, r.mix())
		case c.mayDelete(spec) && answer.Why == "":
			answer.Why = own.Why
			answer.Unknown = model.Mix{Old: r.parts(true), New: r.parts(false)}
		}
	}
	if answer.Why != "" {
		answer.Reply = model.Unknown
	}
	slices.SortStableFunc(answer.Mixes, func(a, b model.Mix) int { return len(a.Old) - len(b.Old) })
	for id := range c.passing {
		answer.Unsteady = append(answer.Unsteady, id)
	}
	slices.SortFunc(answer.Unsteady, manifest.ID.Compare)
	return answer
}

// mayDelete reports whether the unit can delete an object when it runs with this spec: by pruning, or by force.
func (c *course) mayDelete(spec manifest.Object) bool {
	isForced := func(object model.Object) bool { return model.Forces(spec, object.Object) }
	return model.Prunes(spec) || slices.ContainsFunc(slices.Concat(objectsOf(c.before), objectsOf(c.after)), isForced)
}

// passingVersions has the versions of its objects that only a mix gives, as far as another unit could ask for them.
func (c *course) passingVersions() map[manifest.ID][]reconcile.Supplied {
	passing := map[manifest.ID][]reconcile.Supplied{}
	var was, is map[manifest.ID]manifest.Object
	for _, r := range c.runs {
		if r.answer().Reply != model.Renders || r.manifest().Suspended() {
			continue
		}
		if was == nil {
			was, is = byID(objectsOf(c.before)), byID(objectsOf(c.after))
		}
		for _, object := range r.step.Objects {
			id := object.ID()
			isKnown := same(object.Object, was[id]) || same(object.Object, is[id]) ||
				slices.ContainsFunc(passing[id], func(other reconcile.Supplied) bool { return same(object.Object, other.Object) })
			isDrawn := r.step.Chart.Volatile && object.IsSecret()
			if !isKnown && !isDrawn && (id.IsUnit() || id.IsReferable()) {
				passing[id] = append(passing[id], reconcile.Supplied{Object: object.Object, Origin: object.Origin, From: c.id, Marks: r.step.Marks})
			}
		}
	}
	return passing
}

func objectsOf(u *model.Unit) []model.Object {
	if u == nil {
		return nil
	}
	return u.Objects
}

func byID(objects []model.Object) map[manifest.ID]manifest.Object {
	all := make(map[manifest.ID]manifest.Object, len(objects))
	for _, object := range objects {
		all[object.ID()] = object.Object
	}
	return all
}

// same compares two versions of an object as its readers see them. Either may be nil.
func same(a, b manifest.Object) bool {
	if a.ID().IsUnit() && b != nil {
		return reflect.DeepEqual(a["spec"], b["spec"])
	}
	return reflect.DeepEqual(a, b)
}
