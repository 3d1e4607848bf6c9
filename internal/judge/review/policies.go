package review

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/policy"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/values"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file finds the admission policies that a change may loosen. Two rules cannot be compared in general, so only plain tightening passes.

func (e *effects) findLooserPolicy(match pairing.Match) {
	var was, is manifest.Object
	if match.Before != nil {
		was = match.Before.Object
	}
	if match.After != nil {
		is = match.After.Object
	}
	if policy.IsException(is) && len(values.FactsOfFields(is.Map("spec")).Apart(values.FactsOfFields(was.Map("spec")))) > 0 && !onlyNarrows(was, is) {
		e.addPrivilege(match.After, "gains ", grantsFor(breaksIn, "an exception from ", policy.Excepted(is)...))
	}
	before, after := policy.Enforced(was), policy.Enforced(is)
	var lost, edited []string
	for _, name := range manifest.SortedKeys(before) {
		if after[name] == nil {
			lost = append(lost, name)
		} else if mayLoosen(before[name], after[name]) {
			edited = append(edited, name)
		}
	}
	e.addPrivilege(match.Latest(), "no longer enforces ", grantsFor(breaksIn, "", lost...))
	e.addPrivilege(match.Latest(), "may refuse less under ", grantsFor(breaksIn, "", edited...))
}

// onlyNarrows holds for an exception that drops some items of its lists, and nothing else.
func onlyNarrows(was, is manifest.Object) bool {
	old, now := values.FactsOfFields(was.Map("spec")), values.FactsOfFields(is.Map("spec"))
	return was != nil && len(now.Minus(old)) == 0 && len(inNewFields(old.Minus(now), now)) == 0
}

// inNewFields has the facts whose fields the others lack altogether.
func inNewFields(facts, others values.Facts) values.Facts {
	known := map[string]bool{}
	for fact := range others {
		known[fact.Field] = true
	}
	return facts.Where(func(fact values.Fact) bool { return !known[fact.Field] })
}

func mayLoosen(was, is manifest.Object) bool {
	under := func(keys ...string) func(values.Fact) bool {
		return func(fact values.Fact) bool {
			return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(strings.ToLower(fact.Field), "."+key) })
		}
	}
	isProse := under("message", "validationactions")
	letsPass := under("exclude", "preconditions", "celpreconditions", "matchconditions", "anypattern", "failureactionoverrides", "validationfailureactionoverrides", "all[")
	selects := under("match.", "matchconstraints", "matchresources")
	old, now := values.FactsOfFields(was), values.FactsOfFields(is)
	lost := old.Minus(now).Where(func(fact values.Fact) bool {
		isAction := strings.HasSuffix(strings.ToLower(fact.Field), "failureaction")
		return !isAction && !isProse(fact) && !under("exclude")(fact)
	})
	gained := now.Minus(old)
	// A new kind of condition narrows a match, while another item of a list widens it.
	narrowing := inNewFields(gained, old).Where(selects)
	widerExclusion := inNewFields(old.Minus(now), now).Where(under("exclude"))
	keepsExclusion := len(now.Where(under("exclude"))) > 0
	return len(lost)+len(narrowing)+len(gained.Where(letsPass)) > 0 || keepsExclusion && len(widerExclusion) > 0
}
