package pairing

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
)

// This file turns a unit's output, and its other renders, into the items that are compared.

// Questions lists the other renders that a reached unit needs, given those that it has.
func Questions(sides model.Sides, pair model.Pair) []model.Question {
	var questions []model.Question
	if mayMeetUnseenCRDs(sides, pair) {
		questions = append(questions, question(pair, pair.Before, false, model.AllServed), question(pair, pair.After, false, model.AllServed))
	}
	for _, u := range []*model.Unit{pair.Before, pair.After} {
		if u == nil || u.State != model.Rendered {
			continue
		}
		actions := []bool{false}
		if u.Chart.ByAction && pair.Before != nil {
			questions = append(questions, question(pair, u, true, model.AsItIs))
			actions = append(actions, true)
		}
		for _, upgrade := range actions {
			if u.Tainted {
				questions = append(questions, question(pair, u, upgrade, model.OtherSecrets))
			}
			if u.Chart.Volatile {
				questions = append(questions, question(pair, u, upgrade, model.Again))
			}
			if pair.HasBoth() && usesChance(pair, u, sides.Answers) {
				questions = append(questions, question(pair, u, upgrade, model.Frozen))
			}
		}
	}
	return questions
}

func question(pair model.Pair, u *model.Unit, upgrade bool, whatIf model.WhatIf) model.Question {
	return model.Question{Unit: u.ID, Baseline: u == pair.Before, Upgrade: upgrade, WhatIf: whatIf}
}

func usesChance(pair model.Pair, u *model.Unit, answers model.Answers) bool {
	second := answers[question(pair, u, false, model.Again)]
	return second.Reply == model.Renders && !reflect.DeepEqual(model.Plain(second.Objects), model.Plain(u.Objects))
}

// items gives a release that exists its upgrade. The baseline may have been either action, so it has the objects of both.
func (p *Pairing) items(pair model.Pair, u *model.Unit) []Item {
	if u == nil {
		return nil
	}
	installed := p.itemsOf(pair, u, false, u.Objects)
	if u == pair.Before {
		installed = append(installed, p.itemsOf(pair, u, false, p.lostFromHeldChart(pair))...)
	}
	upgrade := p.Answers[question(pair, u, true, model.AsItIs)]
	if !u.Chart.ByAction || pair.Before == nil || upgrade.Reply != model.Renders {
		return installed
	}
	upgraded := p.itemsOf(pair, u, true, upgrade.Objects)
	if u == pair.After {
		return upgraded
	}
	lacks := func(items []Item, it Item) bool {
		return !slices.ContainsFunc(items, func(other Item) bool { return other.Place == it.Place })
	}
	for i, it := range upgraded {
		if lacks(installed, it) {
			upgraded[i].OnlyOn = "upgrade"
		}
	}
	for _, it := range installed {
		// An install's hook plays no part in an upgrade, and would only seem to be removed by each.
		if lacks(upgraded, it) && !it.Object.IsHook() {
			it.OnlyOn = "install"
			upgraded = append(upgraded, it)
		}
	}
	return upgraded
}

// lostFromHeldChart lists the objects that only the chart which Flux holds has, and that it loses with the new values.
func (p *Pairing) lostFromHeldChart(pair model.Pair) []model.Object {
	was := p.Answers[model.Question{Unit: pair.ID, Baseline: true, WhatIf: model.OldChart}]
	is := p.Answers[model.Question{Unit: pair.ID, WhatIf: model.OldChart}]
	if is.Reply != model.Renders {
		return nil
	}
	return lists.Without(was.Objects, func(object model.Object) bool { return is.Has(object.ID()) || pair.Before.Object(object.ID()) != nil })
}

func (p *Pairing) itemsOf(pair model.Pair, u *model.Unit, upgrade bool, objects []model.Object) []Item {
	counterparts := func(whatIf model.WhatIf) []manifest.Object {
		return p.counterparts(objects, p.Answers[question(pair, u, upgrade, whatIf)].Objects)
	}
	second, frozen, decoys := counterparts(model.Again), counterparts(model.Frozen), counterparts(model.OtherSecrets)
	items := make([]Item, len(objects))
	for i, made := range objects {
		object := Normalise(made.Object, p.Scopes)
		if second[i] != nil { // if the second render fails, nothing is masked, and the noise shows
			calm := redact.Chance(object, second[i])
			p.Masked = p.Masked || !reflect.DeepEqual(object, calm)
			object = calm
		}
		if p.IsMigration() {
			object = withoutFluxMarks(object)
		}
		items[i] = Item{Place: Place{u.Destination(), object.ID()}, Object: object, Origin: made.Origin, Unit: u, Decoy: decoys[i], frozen: frozen[i]}
		if made.IsEncrypted() {
			items[i].sops = made.Map("sops")
		}
	}
	return items
}

// counterparts finds each object in another render, in the form in which it is compared.
func (p *Pairing) counterparts(objects, others []model.Object) []manifest.Object {
	counterparts := redact.Counterparts(objects, others)
	for i, counterpart := range counterparts {
		if counterpart != nil {
			counterparts[i] = Normalise(counterpart, p.Scopes)
		}
	}
	return counterparts
}

// revealHiddenEdits makes two versions differ if the change lies in what was masked or left out of them.
func revealHiddenEdits(match Match) {
	before, after := match.Before, match.After
	if before == nil || after == nil {
		return
	}
	if before.frozen != nil && after.frozen != nil {
		after.Object = redact.MarkEdits(before.Object, after.Object, before.frozen, after.frozen)
	}
	was, is := before.sops, after.sops
	if was == nil || is == nil {
		return
	}
	if !reflect.DeepEqual(before.Object, after.Object) { // these change whenever a value does
		was = was.With(nil, "mac").With(nil, "lastmodified").With(nil, "version")
		is = is.With(nil, "mac").With(nil, "lastmodified").With(nil, "version")
	}
	if !reflect.DeepEqual(was, is) {
		before.Object = before.Object.With(encryption(was), "sops")
		after.Object = after.Object.With(encryption(is), "sops")
	}
}

func encryption(sops manifest.Object) string {
	return "(encryption " + cache.Fingerprint(string(manifest.Encode(sops)))[:8] + ")"
}
