package lifecycle

import (
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/update"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file says what comes of an update that the API server refuses. Under force, Flux takes every such answer as a reason to delete.

func (j *Judge) refusal(match pairing.Match) verdict {
	before, after := match.Before, match.After
	if !match.IsUpdate() || after.Object.IsHook() {
		return verdict{}
	}
	if j.isMadeAfresh(match) {
		return verdict{}
	}
	cluster := j.surroundings(after.Unit)
	refusal := cluster.Immutable(j.Stored(before), j.Stored(after))
	if said, found := j.verdictOf(after); found && said.Result.IsTried() && said.Result != model.RefusedWhenNew && refusal.Unless == "" {
		return forcedRefusal(match, said)
	}
	why := refusal.Reason
	if refusal.Unless != "" {
		why += " (unless " + refusal.Unless + ")"
	}
	if !isForced(match) {
		switch {
		case why == "":
			return verdict{}
		case after.Object.IsCRD() && j.updateOf(match).Applied == model.Perhaps:
			j.caveats = append(j.caveats, fmt.Sprintf("%s: %s, so it is refused if it is upgraded at all", after.ID, why))
			return verdict{}
		case refusal.Unless != "":
			j.remarks.Add("may be refused, since "+why, after.ID.String())
			return verdict{}
		}
		return newVerdict(Immutable, "%s, so the apply fails", why).advising(howToReplace(after.ID, refusal))
	}
	if invalid := cluster.Invalid(before.Object, after.Object, after.Unit.StandIns); invalid.Reason != "" {
		return newVerdict(Deleted, "%s, so force deletes the object, and cannot create it again", invalid.Reason)
	}
	if why != "" {
		return newVerdict(AtRisk, "%s, so force deletes the object and creates it again", why)
	}
	j.remarks.Add("applied with force, so any update that the API server refuses is a deletion; --rehearse asks it", after.ID.String())
	return verdict{}
}

// isMadeAfresh holds for an object that goes with its old release, and comes with a new one. One that is kept gets an update.
func (j *Judge) isMadeAfresh(match pairing.Match) bool {
	owners := model.Pair{ID: match.Before.Unit.ID, Before: match.Before.Unit, After: match.After.Unit}
	return owners.After.IsRelease() && j.ReinstallCause(owners) != "" && j.protection(match.Before) == ""
}

// Stored is an object without the fields that its kind does not have, which never reach the cluster.
func (j *Judge) Stored(it *pairing.Item) manifest.Object {
	return j.schemas.WithoutUnknownFields(it.Object)
}

func (j *Judge) surroundings(owner *model.Unit) update.Surroundings {
	return update.Surroundings{Declared: j.declared, Schemas: &j.schemas, ServerSide: j.AppliesServerSide(owner)}
}

// byForcedMix finds an object that is deleted and made again on the way into a mix. No marker protects it from that.
func (j *Judge) byForcedMix(match pairing.Match) verdict {
	live := match.Before
	cluster := update.Surroundings{Declared: j.declared, Schemas: &j.schemas, ServerSide: model.Yes} // only such units have force
	isRefused := func(was, is manifest.Object) bool {
		refusal := cluster.Immutable(was, is)
		return refusal.Reason != "" && refusal.Unless == ""
	}
	if match.IsUpdate() && isForced(match) && isRefused(live.Object, match.After.Object) { // that is reported as it is
		return verdict{}
	}
	for _, mix := range j.races.mixes[live.Unit.ID] {
		passing := mix.objects[live.ID]
		if passing == nil || !forces(mix.Manifest, live.Object, passing) || passing.IsExcluded() || passing.IsOnlyCreated() {
			continue
		}
		if isRefused(live.Object, pairing.Normalise(passing, j.Scopes)) {
			forced := newVerdict(AtRisk, "%s may run %s first, and force would delete it and create it again", live.Unit.ID, mix.Mix)
			return forced.advising("first merge a change that only turns force off")
		}
	}
	return verdict{}
}

// isForced also looks at the live object, whose mark counts as well.
func isForced(match pairing.Match) bool {
	return forces(match.After.Unit.Manifest, match.Before.Object, match.After.Object)
}

func forces(owner, live, applied manifest.Object) bool {
	return model.Forces(owner, live) || model.Forces(owner, applied)
}

// declared lists the objects of a kind: as the change leaves them if it reaches them, else as the files have them, or as they are assumed.
// It does not depend on which other units were built.
func (j *Judge) declared(kind string) []manifest.Object {
	if objects, known := j.declarations[kind]; known {
		return objects
	}
	var objects []manifest.Object
	for _, u := range j.After.Units {
		switch {
		case j.IsCompared(u.ID):
			objects = append(objects, model.Plain(u.Objects)...)
		case u.Survey != nil && u.Survey.MayHold(kind):
			objects = append(objects, u.Survey.Resources()...)
		}
	}
	objects = append(objects, j.After.Assumed...)
	j.declarations[kind] = slices.DeleteFunc(objects, func(object manifest.Object) bool { return object.Kind() != kind })
	return j.declarations[kind]
}
