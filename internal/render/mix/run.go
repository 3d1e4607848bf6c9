package mix

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
)

// The first two versions of an input. Any further one is an object as a mix of its supplier gives it.
const (
	old = iota
	changed
)

// choices has a version for some inputs. A run takes the old one of any other.
type choices map[reconcile.Input]int

// pick is an input that has several versions, and the one that a run takes.
type pick struct {
	input reconcile.Input
	// versions has no object for a side that lacks it, and none at all for files.
	versions []reconcile.Supplied
	taken    int
}

func (p pick) isOld() bool { return p.taken == old }

func (p pick) isFiles() bool { return p.input.Kind == reconcile.Revision }

func (p pick) object() manifest.Object { return p.versions[p.taken].Object }

// supplier is the unit that applies the version taken or, if that is none, the other one.
func (p pick) supplier() manifest.ID {
	return cmp.Or(p.versions[p.taken].From, p.versions[changed].From, p.versions[old].From)
}

// run is one mix of one unit.
type run struct {
	*course
	fixed choices
	// picks are in the order in which the unit has read them.
	picks    []pick
	step     reconcile.Step
	reversed *run
}

func (c *course) newRun(fixed choices) *run { return &run{course: c, fixed: fixed} }

func (r *run) whatIf() *walk.WhatIf {
	setting := r.After.Root().Setting
	if r.after == nil || r.hasOldSpec() {
		was := r.Before.Root().Setting
		setting.RootDir, setting.Self, setting.PushedFrom = was.RootDir, was.Self, was.PushedFrom
	}
	setting.Side = r.Files
	return walk.NewWhatIf(r.id, setting, r.get, slices.Concat(r.Before.Step(r.id).Results, r.After.Step(r.id).Results))
}

func (r *run) hasOldSpec() bool {
	r.get(reconcile.Input{Kind: reconcile.Lineage, ID: r.id})
	spec, isPicked := r.specPick()
	return isPicked && spec.isOld()
}

// get is the view of the mix.
func (r *run) get(input reconcile.Input) reconcile.Answer {
	switch input.Kind {
	case reconcile.Lineage:
		return r.lineage(input)
	case reconcile.Objects:
		return r.objects(input)
	case reconcile.Revision:
		if !r.hasSameChart() && r.choose(input, make([]reconcile.Supplied, 2)).isOld() {
			return reconcile.Answer{Side: r.Before.Root().Setting.Side}
		}
		return reconcile.Answer{Side: r.Files}
	case reconcile.Circumstances:
		answer := r.After.Get(r.id, input)
		answer.SuppliesSecret = false
		if slices.ContainsFunc(r.picks, func(p pick) bool { return p.isFiles() && p.isOld() }) {
			answer.Chart = r.Held[r.id].Chart
		}
		return answer
	}
	if r.after == nil {
		return r.Before.Get(r.id, input)
	}
	return r.After.Get(r.id, input)
}

func (r *run) lineage(input reconcile.Input) reconcile.Answer {
	was := r.Before.Get(r.id, input)
	if r.after == nil { // it runs its old spec until it is deleted
		return was
	}
	is := r.After.Get(r.id, input)
	is.Objects[0] = r.chooseObject(input, was.Objects[0], is.Objects[0])
	return is
}

// objects picks each object of a list on its own.
func (r *run) objects(input reconcile.Input) reconcile.Answer {
	was, is := r.Before.Get(r.id, input), r.After.Get(r.id, input)
	versions := map[manifest.ID][2]reconcile.Supplied{}
	for side, answer := range []reconcile.Answer{was, is} {
		for _, object := range answer.Objects {
			both := versions[object.Object.ID()]
			both[side] = object
			versions[object.Object.ID()] = both
		}
	}
	answer := reconcile.Answer{Unknown: was.Unknown || is.Unknown}
	for _, id := range slices.SortedFunc(maps.Keys(versions), manifest.ID.Compare) {
		if object := r.chooseObject(reconcile.Input{Kind: reconcile.Objects, ID: id}, versions[id][old], versions[id][changed]); object.Object != nil {
			answer.Objects = append(answer.Objects, object)
		}
	}
	return answer
}

func (r *run) chooseObject(input reconcile.Input, was, is reconcile.Supplied) reconcile.Supplied {
	versions := []reconcile.Supplied{was, is}
	if supplier := r.courses[cmp.Or(is.From, was.From)]; supplier != nil {
		versions = append(versions, supplier.passing[input.ID]...)
	}
	if len(versions) == 2 && same(was.Object, is.Object) {
		return is
	}
	return versions[r.choose(input, versions).taken]
}

func (r *run) choose(input reconcile.Input, versions []reconcile.Supplied) pick {
	if p, isPicked := r.pickOf(input); isPicked {
		return p
	}
	p := pick{input: input, versions: versions, taken: r.fixed[input]}
	r.picks = append(r.picks, p)
	return p
}

func (r *run) pickOf(input reconcile.Input) (pick, bool) {
	at := slices.IndexFunc(r.picks, func(p pick) bool { return p.input == input })
	if at < 0 {
		return pick{}, false
	}
	return r.picks[at], true
}

func (r *run) specPick() (pick, bool) {
	return r.pickOf(reconcile.Input{Kind: reconcile.Lineage, ID: r.id})
}

// manifest is the unit's own, in the version taken.
func (r *run) manifest() manifest.Object {
	if spec, isPicked := r.specPick(); isPicked {
		return spec.object()
	}
	return r.before.Manifest
}

// isPure holds for a run that is one of the two sides.
func (r *run) isPure() bool {
	takesOnly := func(version int) bool {
		return !slices.ContainsFunc(r.picks, func(p pick) bool { return p.taken != version })
	}
	return takesOnly(old) || r.after != nil && takesOnly(changed)
}

// needsNoOutput is asked once a run has read all its inputs.
func (r *run) needsNoOutput() bool {
	hasReadAll := r.step.Survey != nil || r.step.Chart.IsRead
	return r.isRuledOut() || r.lacksObject() || hasReadAll && r.isPure()
}

// isGone holds for an object that the cluster does not have in this mix. One that its own side takes to exist outside Git may be there.
func (r *run) isGone(p pick) bool {
	if p.isFiles() || p.object() != nil {
		return false
	}
	side := []*model.Unit{r.before, r.after}[p.taken]
	if side == nil {
		return true
	}
	reference, _ := side.Reference(p.input.ID)
	return !reference.Missing
}

// lacksObject reports whether the unit needs an object that has not come yet, or is gone already.
func (r *run) lacksObject() bool {
	return slices.ContainsFunc(r.picks, func(p pick) bool {
		isNeeded := slices.Contains(r.step.References, model.Reference{ID: p.input.ID, Missing: true})
		return r.isGone(p) && (isNeeded || r.step.State == model.Skipped && r.step.Skip.Object == p.input.ID)
	})
}

func (r *run) answer() model.Answer {
	answer := model.AnswerOf(&model.Unit{ID: r.id, Inputs: r.step.Inputs, Outcome: r.step.Outcome})
	// Both sides were fetched, so such a failure comes from the mix: a version at the wrong URL, or a login that is not there.
	cannotFetch := r.step.Failure.IsAbsent || r.step.Failure.Blame == model.Download && slices.ContainsFunc(r.picks, r.isGone)
	if r.lacksObject() || cannotFetch || slices.ContainsFunc(answer.Objects, r.hasImpossibleName) {
		return model.Answer{Reply: model.Refuses}
	}
	return answer
}

// hasImpossibleName holds for an object at which the whole apply fails, before anything is pruned.
// A name that a side has too may be a stand-in's, or only the start of one that the server makes.
func (r *run) hasImpossibleName(object model.Object) bool {
	id := object.ID()
	if !id.IsImpossible() || object.IsHook() || r.step.StandIns.In(id.Path()) {
		return false
	}
	return r.before.Object(id) == nil && (r.after == nil || r.after.Object(id) == nil)
}

// losesObject reports whether the run lacks an object that both sides have.
func (r *run) losesObject() bool {
	if r.answer().Reply != model.Renders {
		return false
	}
	has, stays := byID(r.step.Objects), byID(objectsOf(r.after))
	return slices.ContainsFunc(r.before.Objects, func(object model.Object) bool { return has[object.ID()] == nil && stays[object.ID()] != nil })
}

func (r *run) reversedChoices() choices {
	reversed := choices{}
	for _, p := range r.picks {
		if p.isOld() {
			reversed[p.input] = changed
		}
	}
	return reversed
}

func (r *run) mix() model.Mix {
	mix := model.Mix{Old: r.parts(true), New: r.parts(false), Manifest: r.manifest(), ChartName: r.step.Chart.Name, Objects: r.step.Objects}
	if r.reversed != nil {
		mix.Reversed = new(r.reversed.answer())
	}
	return mix
}

func (r *run) parts(areOld bool) []model.Part {
	var parts []model.Part
	if areOld && r.after == nil {
		parts = append(parts, model.Part{Kind: model.OwnSpec, ID: r.id})
	}
	for _, p := range r.picks {
		part := model.Part{Kind: model.OtherObject, ID: p.input.ID, IsPassing: p.taken > changed, IsAbsent: !p.isFiles() && p.object() == nil}
		switch p.input.Kind {
		case reconcile.Lineage:
			part.Kind = model.OwnSpec
		case reconcile.Revision:
			part.Kind = model.SourceFiles
		}
		if p.isOld() == areOld {
			parts = append(parts, part)
		}
	}
	return parts
}
