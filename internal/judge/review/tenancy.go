package review

import (
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file finds what loosens the rules by which Flux confines its tenants.

const fluxRights = "the rights of Flux itself, as it is no longer applied with a service account of its own"

func (e *effects) findLostAccount(match pairing.Match) {
	if !match.IsUpdate() || !match.After.ID.IsUnit() {
		return
	}
	accountOf := func(flux model.Flux, it *pairing.Item) string {
		return flux.AccountOf(&model.Unit{ID: it.ID, Manifest: it.Object}, e.After.Root.ID.Namespace)
	}
	changesName := match.Before.Object.Text("spec", "serviceAccountName") != match.After.Object.Text("spec", "serviceAccountName")
	if changesName && accountOf(e.Before.Flux, match.Before) != "" && accountOf(e.After.Flux, match.After) == "" {
		e.addPrivilege(match.After, "gains ", []grant{{fluxRights, takesOver}})
	}
}

func (e *effects) findLooserLockdown() {
	if e.Before == nil || e.Earlier {
		return
	}
	var flags phrase.Groups[grant]
	for _, controller := range manifest.SortedKeys(e.Before.Flux.Lockdowns) {
		was, is := e.Before.Flux.Lockdowns[controller], e.After.Flux.Lockdowns[controller]
		if was.DefaultAccount != "" && is.DefaultAccount != was.DefaultAccount {
			flags.Add(grant{"--default-service-account=" + was.DefaultAccount, takesOver}, controller)
		}
		if was.NoCrossNamespaceRefs && !is.NoCrossNamespaceRefs {
			flags.Add(grant{"--no-cross-namespace-refs", breaksIn}, controller)
		}
	}
	var lost []grant
	for flag, controllers := range flags.All() {
		lost = append(lost, grant{flag.text + " in " + phrase.FirstNames(controllers, 1), flag.danger})
	}
	if e.Before.Flux.Gates[model.NoRemoteBases] && !e.After.Flux.Gates[model.NoRemoteBases] {
		lost = append(lost, grant{model.NoRemoteBases, breaksIn})
	}
	root := &pairing.Item{Place: pairing.Place{ID: e.After.Root.ID}, Unit: e.After.Root}
	e.addPrivilege(root, "loses ", lost)
}
