package pairing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
)

// This file says when an input that cannot be read here leaves a change unknown.
// One stand-in that is the same on both sides does not, or no repository with SOPS could pass a gate.

// unknownInput is a reason, or "".
func (p *Pairing) unknownInput(pair model.Pair) string {
	if pair.After == nil || pair.IsLeftAlone() {
		return ""
	}
	for _, note := range pair.After.Notes {
		if note.Kind == model.SchemaUnfetched {
			return note.String()
		}
	}
	if pair.Before == nil {
		return ""
	}
	if name := changedSeal(pair); name != "" {
		return "an encrypted value that it uses changes (" + name + "), and what comes of that is not known"
	}
	if pair.Before.Key == pair.After.Key {
		return ""
	}
	if p.Held[pair.ID].IsUncertain && !pair.KeepsChart() {
		return "this also ships any edits that its chart got with no new version, and this shallow clone does not show them (fetch more history)"
	}
	return cmp.Or(unknownValues(pair), unknownVariable(pair), p.unknownAPI(pair))
}

func unknownValues(pair model.Pair) string {
	for _, way := range []struct {
		verb        string
		side, other *model.Unit
	}{{"stops", pair.Before, pair.After}, {"starts", pair.After, pair.Before}} {
		for _, entry := range way.side.Chart.Outside {
			id := entry.In(pair.ID.Namespace)
			there, _ := way.other.Reference(id)
			// An optional object that Git has on the other side is known to be absent on this one.
			if isKnown := entry.Optional && there.Found; !isKnown && !slices.Contains(way.other.Chart.Outside, entry) {
				return fmt.Sprintf("it %s taking values from %s outside Git, and what comes of that is not known; --assume supplies it", way.verb, id)
			}
		}
	}
	if unread := slices.Concat(pair.After.Unread, pair.Before.Unread); len(unread) > 0 {
		return fmt.Sprintf("the values in %s cannot be read here, and may give it objects that this change deletes; --assume supplies them", unread[0])
	}
	return ""
}

// unknownVariable finds a variable that an object outside Git may set on one side, and not in the same way on the other.
func unknownVariable(pair model.Pair) string {
	if len(pair.Before.Open)+len(pair.After.Open) == 0 {
		return ""
	}
	outside := func(side, other *model.Unit, name string) []manifest.ID {
		return slices.DeleteFunc(slices.Clone(side.Open[name]), func(id manifest.ID) bool {
			here, _ := side.Reference(id)
			there, _ := other.Reference(id)
			return !here.Missing && there.Found
		})
	}
	was, is := shapingVariables(pair.Before), shapingVariables(pair.After)
	renamed := variablesOfRenamedObjects(pair)
	for _, name := range lists.Union(was, is) {
		before, after := outside(pair.Before, pair.After, name), outside(pair.After, pair.Before, name)
		isUsedOnBoth := slices.Contains(was, name) && slices.Contains(is, name)
		if sources := slices.Concat(before, after); len(sources) > 0 && (isUsedOnBoth && !slices.Equal(before, after) || slices.Contains(renamed, name)) {
			return fmt.Sprintf("%s is not in Git and may set %s, on one side only, so what changes is not known; --var or --assume supplies it", sources[0], name)
		}
	}
	return ""
}

// shapingVariables lists those that a Kustomization's files use anywhere but in data.
func shapingVariables(u *model.Unit) []string {
	var texts []any
	for _, document := range u.Survey.Documents {
		fields, isMap := document.Content.(map[string]any)
		if !isMap {
			texts = append(texts, document.Content)
		} else if substitute.AppliesTo(fields) {
			texts = append(texts, map[string]any(manifest.Object(fields).With(nil, "data").With(nil, "stringData")))
		}
	}
	return lists.Union(nil, substitute.Used(texts))
}

// variablesOfRenamedObjects lists those that only one side has in the name of an object that seems to stay.
func variablesOfRenamedObjects(pair model.Pair) []string {
	written := map[manifest.ID]manifest.ID{}
	for _, object := range pair.Before.Objects {
		written[object.ID()] = object.Origin.Written
	}
	var names []string
	for _, object := range pair.After.Objects {
		if was, stays := written[object.ID()]; stays && was != object.Origin.Written {
			before, after := substitute.Used(was.Path()), substitute.Used(object.Origin.Written.Path())
			names = append(names, lists.Without(slices.Concat(before, after), func(name string) bool {
				return slices.Contains(before, name) && slices.Contains(after, name)
			})...)
		}
	}
	return names
}

// mayMeetUnseenCRDs holds for a release that asks for an API which a unit that did not render could serve.
func mayMeetUnseenCRDs(sides model.Sides, pair model.Pair) bool {
	isRendered := pair.HasBoth() && pair.Before.State == model.Rendered && pair.After.State == model.Rendered
	if !isRendered || pair.IsLeftAlone() {
		return false
	}
	var asks []model.APIPattern
	for _, name := range slices.Concat(pair.Before.Chart.Unserved, pair.After.Chart.Unserved) {
		asks = append(asks, model.APIPattern(name))
	}
	return len(asks) > 0 && sides.After.MayDefineUnseen(asks, pair.After.Destination())
}

// unknownAPI finds an object that the change deletes if the cluster serves such an API.
func (p *Pairing) unknownAPI(pair model.Pair) string {
	was := p.Answers[question(pair, pair.Before, false, model.AllServed)]
	is := p.Answers[question(pair, pair.After, false, model.AllServed)]
	if is.Reply != model.Renders {
		return ""
	}
	for _, object := range was.Objects {
		id := object.ID()
		isReported := pair.Before.Object(id) != nil && pair.After.Object(id) == nil
		if !is.Has(id) && !isReported && !object.IsHook() {
			apis := phrase.FirstNames(lists.Union(nil, slices.Concat(pair.Before.Chart.Unserved, pair.After.Chart.Unserved)), 3)
			return fmt.Sprintf("it deletes %s if the cluster serves %s, which a unit that did not render may install; --api-versions says that it does", id, apis)
		}
	}
	return ""
}

// changedSeal names an encrypted value that changes and that may change the unit's objects unseen, or returns "".
func changedSeal(pair model.Pair) string {
	was, is := pair.Before.Sealed, pair.After.Sealed
	for _, name := range slices.Concat(manifest.SortedKeys(is), manifest.SortedKeys(was)) {
		onBothSides := was[name] != "" && is[name] != ""
		switch {
		case was[name] == is[name]:
		case pair.IsRelease(): // a chart can make anything depend on a value
			return name
		case onBothSides && shapesObjects(pair.After, name):
			return name
		}
	}
	return ""
}

// shapesObjects is false for a stand-in that is only passed on: as data, or to units, which answer for themselves.
func shapesObjects(u *model.Unit, standIn string) bool {
	if !slices.Contains(u.StandIns, standIn) {
		return true
	}
	return slices.ContainsFunc(u.Objects, func(object model.Object) bool {
		rest := object.With(nil, "data").With(nil, "stringData")
		if object.ID().IsUnit() {
			rest = rest.With(nil, "spec")
		}
		return len(secret.StandIns{standIn}.FoundIn(map[string]any(rest))) > 0
	})
}
