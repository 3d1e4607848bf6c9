package lifecycle

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file says what is lost if Flux runs a unit on a mix of its old and new inputs.

// Races knows the mixes of each unit.
type Races struct {
	sides      model.Sides
	mixes      map[manifest.ID][]judgedMix
	unsteady   model.IDs
	rootLeaves bool
}

// judgedMix is a mix, with its objects by identity, and those of the baseline that it prunes.
type judgedMix struct {
	model.Mix
	objects map[manifest.ID]manifest.Object
	lost    model.IDs
}

// RacesOf reads the answers that the sides have so far.
func RacesOf(sides model.Sides) *Races {
	r := &Races{sides: sides, mixes: map[manifest.ID][]judgedMix{}, unsteady: model.IDs{}, rootLeaves: rootLeaves(sides)}
	for question, answer := range sides.Answers {
		owner := sides.Before.Unit(question.Unit)
		if question.WhatIf != model.Mixes || owner == nil {
			continue
		}
		for _, id := range answer.Unsteady {
			r.unsteady[id] = true
		}
		for _, mix := range answer.Mixes {
			judged := judgedMix{Mix: mix, objects: map[manifest.ID]manifest.Object{}}
			for _, object := range mix.Objects {
				judged.objects[sides.Scopes.Identify(object.ID())] = object.Object
			}
			if model.Prunes(mix.Manifest) {
				judged.lost = r.lacking(owner, mix.Objects)
			}
			r.mixes[owner.ID] = append(r.mixes[owner.ID], judged)
		}
	}
	return r
}

// lacking has the objects of a unit that another output does not. A generated one with another hash takes over from it.
func (r *Races) lacking(u *model.Unit, objects []model.Object) model.IDs {
	kept := model.IDs{}
	for _, object := range objects {
		id := r.sides.Scopes.Identify(object.ID())
		stem, _ := id.WithoutHash()
		kept[id] = true
		kept[stem] = true
	}
	lost := model.IDs{}
	for _, object := range u.Objects {
		id := r.sides.Scopes.Identify(object.ID())
		stem, _ := id.WithoutHash()
		if isReplaced := object.Origin.Hashed && kept[stem]; !kept[id] && !isReplaced {
			lost[id] = true
		}
	}
	return lost
}

// rootLeaves reports whether Flux's own root was applied by something in the baseline, and no longer is.
func rootLeaves(sides model.Sides) bool {
	if !sides.HasBoth() || sides.After.Root.Unrendered() {
		return false
	}
	root := sides.Before.Root.ID
	return sides.Before.SupplierOf(root) != nil && sides.After.SupplierOf(root) == nil
}

func (r *Races) mixThatPrunes(owner, id manifest.ID) (model.Mix, bool) {
	at := slices.IndexFunc(r.mixes[owner], func(mix judgedMix) bool { return mix.lost[id] })
	if at < 0 {
		return model.Mix{}, false
	}
	return r.mixes[owner][at].Mix, true
}

// MayRemove reports whether a unit of the baseline, or one above it, leaves its owner even for a moment.
func (r *Races) MayRemove(u *model.Unit) bool {
	return r.rootLeaves || slices.ContainsFunc(u.Lineage(), func(member *model.Unit) bool {
		if member.Parent == nil {
			return false
		}
		pair := r.sides.Pair(member.ID)
		_, isPruned := r.mixThatPrunes(member.Parent.ID, member.ID)
		return pair.After == nil || pair.ChangesParent() || isPruned
	})
}

// IsUnsteady holds for an object that a mix gives a version of neither side.
func (r *Races) IsUnsteady(id manifest.ID) bool { return r.unsteady[id] }

// MayDisturb reports whether a unit of the baseline may meet such a version, of itself or of what it refers to.
func (r *Races) MayDisturb(u *model.Unit) bool {
	if u == nil {
		return false
	}
	return r.unsteady[u.ID] || slices.ContainsFunc(u.References, func(reference model.Reference) bool { return r.unsteady[reference.ID] })
}

func (r *Races) verdictOn(it *pairing.Item) verdict {
	mix, isPruned := r.mixThatPrunes(it.Unit.ID, it.ID)
	if !isPruned {
		return verdict{}
	}
	return newVerdict(AtRisk, "%s may run %s first, and would prune it", it.Unit.ID, mix).advising(r.howToAvoid(mix, it))
}

const howToSplit = "first add the new form beside the old one, then switch over, and remove the old form last, each in a merge of its own"

// howToAvoid names the order of two merges in which the object is safe, if there is one.
func (r *Races) howToAvoid(mix model.Mix, it *pairing.Item) string {
	switch {
	case slices.ContainsFunc(mix.New, func(part model.Part) bool { return part.IsPassing }):
		return howToSplit + "; or " + howToProtect(it.Unit.ID)
	case mix.Reversed == nil:
		return howToProtect(it.Unit.ID)
	case mix.Reversed.Reply == model.Renders && !r.lacking(it.Unit, mix.Reversed.Objects)[it.ID]:
		return "merge the change to " + named(mix.Old) + " first, and the change to " + named(mix.New) + " afterwards"
	}
	return named(slices.Concat(mix.Old, mix.New)) + " do not work in either order, so " + howToSplit + "; or " + howToProtect(it.Unit.ID)
}

func named(parts []model.Part) string {
	var names []string
	for _, part := range parts {
		if part.Kind == model.SourceFiles {
			names = append(names, "the files")
		} else {
			names = append(names, part.ID.String())
		}
	}
	return strings.Join(slices.Compact(names), " and ")
}
