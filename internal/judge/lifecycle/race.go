package lifecycle

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// A new revision wakes a parent and its child together, so the child may run its old spec on the new files.

func mayRace(pair model.Pair) bool {
	old := pair.Before
	if old == nil || old.Survey == nil {
		return false
	}
	active := prunes(old) && !old.Manifest.Suspended()
	return active && pair.ChangesSpec() && !waitsForParent(pair)
}

// waitsForParent reports whether a Kustomization always gets its new spec before it sees the new files.
func waitsForParent(pair model.Pair) bool {
	u := pair.Before
	if u.Parent == nil {
		return false
	}
	if after := pair.After; after != nil && after.Parent != nil && whyLeftAlone(after.Parent, after.Manifest, true) != "" {
		return false
	}
	own, _ := u.Manifest.SourceRef()
	parents, _ := u.Parent.Manifest.SourceRef()
	return own == parents && slices.Contains(u.Manifest.DependsOn(), u.Parent.ID)
}

// Races knows what each Kustomization's old spec gives on the new files.
type Races struct {
	sides model.Sides
	// kept has the objects that the old spec still lists, and the stems of their names.
	kept       map[manifest.ID]model.IDs
	rootLeaves bool
}

// RacesOf reads the answers that the sides have so far.
func RacesOf(sides model.Sides) *Races {
	r := &Races{sides: sides, kept: map[manifest.ID]model.IDs{}, rootLeaves: rootLeaves(sides)}
	for question, answer := range sides.Answers {
		if question.WhatIf != model.OldSpec || answer.Reply != model.Renders { // a refusal prunes nothing, and an unknown is an obstacle
			continue
		}
		kept := model.IDs{}
		for _, object := range answer.Objects {
			id := sides.Scopes.Identify(object.ID())
			stem, _ := id.WithoutHash()
			kept[id] = true
			kept[stem] = true
		}
		r.kept[question.Unit] = kept
	}
	return r
}

// rootLeaves reports whether Flux's own root was applied by something in the baseline, and no longer is.
func rootLeaves(sides model.Sides) bool {
	if !sides.HasBoth() || sides.After.Root.Unrendered() {
		return false
	}
	root := sides.Before.Root.ID
	return sides.Before.SupplierOf(root) != nil && sides.After.SupplierOf(root) == nil
}

func (r *Races) prunes(owner, id manifest.ID) bool {
	kept, races := r.kept[owner]
	return races && !kept[id]
}

// MayRemove reports whether a unit of the baseline, or one above it, leaves its owner even for a moment.
func (r *Races) MayRemove(u *model.Unit) bool {
	return r.rootLeaves || slices.ContainsFunc(u.Lineage(), func(member *model.Unit) bool {
		if member.Parent == nil {
			return false
		}
		pair := r.sides.Pair(member.ID)
		return pair.After == nil || pair.ChangesParent() || r.prunes(member.Parent.ID, member.ID)
	})
}

func (r *Races) verdictOn(it *pairing.Item) verdict {
	owner := it.Unit.ID
	stem, hashed := it.Stem()
	replaced := hashed && !r.prunes(owner, stem)
	if replaced || !r.prunes(owner, it.ID) {
		return verdict{}
	}
	race := newVerdict(AtRisk, "%s may run its old spec on the new files first, and would prune it", owner)
	return race.advising("merge the change to the Kustomization first and the change to its files afterwards, or remove its old directory entirely")
}
