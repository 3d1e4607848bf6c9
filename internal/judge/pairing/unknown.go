package pairing

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file finds what stays unknown although no unit failed to render.

func (p *Pairing) unknowns() []Obstacle {
	var found []Obstacle
	if obstacle, moves := anotherSource(p.Comparison); moves {
		found = append(found, obstacle)
	}
	for _, pair := range p.Compared {
		if obstacle, isUnknown := p.unknownOf(pair); isUnknown && pair.Judged {
			found = append(found, obstacle)
		}
	}
	for _, match := range p.Matches {
		if it := match.Latest(); p.reached[it.Unit.ID].Judged && changesUnfollowed(match) {
			found = append(found, newObstacle(it.ID, Skipped, notFollowed(it.Unit.ID)+", and it changes"))
		}
	}
	for _, unit := range p.Unfollowed {
		reason := notFollowed(unit.Emitter) + ", and it may read " + unit.File
		if unit.Emitter == (manifest.ID{}) {
			reason = "the Kustomizations below it went on while it was broken, and " + unit.File + " was edited meanwhile"
		}
		if !slices.ContainsFunc(found, func(other Obstacle) bool { return other.Unit == unit.ID }) {
			found = append(found, newObstacle(unit.ID, Skipped, reason))
		}
	}
	return found
}

// unknownOf says what is left open about a unit whose two sides both rendered.
func (p *Pairing) unknownOf(pair model.Pair) (Obstacle, bool) {
	skipped := func(reason string) (Obstacle, bool) { return newObstacle(pair.ID, Skipped, reason), true }
	if reason := p.unknownInput(pair); reason != "" {
		return skipped(reason)
	}
	if was, is, changes := changedMapping(pair); changes {
		return skipped(fmt.Sprintf("its source %s changes from %s to %s, and one mapped directory cannot stand for both; leave out the mapping to fetch them",
			is.Source, was.Address, is.Address))
	}
	upgrade, isAsked := p.Answers[model.Question{Unit: pair.ID, Upgrade: true}]
	if isAsked && upgrade.Reply == model.Refuses && pair.Before.Key != pair.After.Key {
		return newObstacle(pair.ID, Failed, "it installs, but cannot be upgraded: "+upgrade.Why), true
	}
	for _, question := range decidingQuestions(pair) {
		answer, isAsked := p.Answers[question]
		// A refusal of the made-up random values says nothing about Flux.
		refusesFrozen := question.WhatIf == model.Frozen && answer.Reply == model.Refuses
		isOpen := answer.Reply == model.Unknown || refusesFrozen
		if isAsked && isOpen {
			return skipped(question.Doubt(answer))
		}
	}
	if refusal := p.newRefusal(pair.ID); refusal != "" {
		return skipped("its chart now refuses an upgrade, perhaps only because lookup finds nothing without a cluster: " + refusal)
	}
	return Obstacle{}, false
}

// decidingQuestions are those that a verdict may rest on. The others only hide noise and Secrets.
func decidingQuestions(pair model.Pair) []model.Question {
	return []model.Question{
		{Unit: pair.ID, WhatIf: model.Mixes},
		{Unit: pair.ID, WhatIf: model.OldChart},
		{Unit: pair.ID, Upgrade: true},
		{Unit: pair.ID, Upgrade: true, Baseline: true},
		{Unit: pair.ID, WhatIf: model.Frozen},
		{Unit: pair.ID, WhatIf: model.Frozen, Baseline: true},
	}
}

// changedMapping finds a mapped directory that stands for another repository or version on each side.
func changedMapping(pair model.Pair) (was, is model.Mapped, changes bool) {
	if !pair.HasBoth() {
		return was, is, false
	}
	for _, is := range pair.After.Mapped {
		isSameDir := func(was model.Mapped) bool { return was.Dir == is.Dir }
		isSame := func(was model.Mapped) bool { return isSameDir(was) && was.Address == is.Address }
		if at := slices.IndexFunc(pair.Before.Mapped, isSameDir); at >= 0 && !slices.ContainsFunc(pair.Before.Mapped, isSame) {
			return pair.Before.Mapped[at], is, true
		}
	}
	return was, is, false
}

// newRefusal is the message with which a chart refuses an upgrade without a cluster, if the baseline's does not, and else "".
// It may be the chart's real answer.
func (p *Pairing) newRefusal(id manifest.ID) string {
	refusalOf := func(isBaseline bool) string {
		for _, note := range p.Answers[model.Question{Unit: id, Upgrade: true, Baseline: isBaseline}].Notes {
			if note.Kind == model.UpgradeUnchecked {
				return note.Detail
			}
		}
		return ""
	}
	if refusal := refusalOf(false); refusal != refusalOf(true) {
		return refusal
	}
	return ""
}

func notFollowed(emitter manifest.ID) string {
	return "it comes from " + emitter.String() + ", from where it is not followed"
}

func changesUnfollowed(match Match) bool {
	it := match.Latest()
	if !it.ID.IsUnit() || it.Unit.Destination() == "" || it.Unit.Is(model.FluxV1) {
		return false
	}
	if match.Before == nil || match.After == nil {
		return true
	}
	return !reflect.DeepEqual(match.Before.Object["spec"], match.After.Object["spec"])
}
