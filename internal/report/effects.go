package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file words a review's effects.

func effectsIn(result review.Result, cluster diff.Cluster) []entry {
	effects := lists.Filter(result.Effects, func(effect review.Effect) bool { return effect.Cluster == cluster.Name })
	var entries []entry
	for _, kind := range review.EffectTypes() {
		own := lists.Filter(effects, func(effect review.Effect) bool { return effect.Type == kind })
		switch kind {
		case review.MajorStep, review.Downgrade: // the versions are marked with them
		case review.Privilege:
			entries = append(entries, privilegeEntries(own)...)
		default:
			for _, effect := range own {
				entries = append(entries, effectEntry(effect))
			}
		}
	}
	for _, change := range cluster.Charts {
		if change.Step() != "" || !hasAccount(result, cluster.Name, change.Object) {
			entries = append(entries, markedVersion("chart", change, effects))
		}
	}
	for _, change := range cluster.Images {
		entries = append(entries, markedVersion("image", change, effects))
	}
	return joined(entries)
}

func effectEntry(effect review.Effect) entry {
	isWarning := !effect.IsRoutine() && !effect.Accepted
	trouble := ""
	if effect.Downtime != "" {
		trouble = ", with downtime, since " + effect.Downtime
	} else if effect.Waits != "" {
		trouble = "; " + effect.Waits
	}
	trouble += acceptedMark(effect.Accepted)
	if slices.Contains([]string{review.ClusterAdded, review.ClusterRetired, review.FluxVersion, review.KubernetesVersion}, effect.Type) {
		return said(isWarning, "cluster", effect.Reason+trouble)[0]
	}
	return entry{
		Lead: effect.Type + ": ", Names: []string{effect.Object.String()}, Tail: " (" + effect.Reason + ")" + trouble,
		Label: effect.Type, Why: effect.Reason + trouble, Warning: isWarning,
	}
}

// privilegeEntries has one for each release, with its worst grant. The effects come with the worst first.
func privilegeEntries(effects []review.Effect) []entry {
	type release struct {
		id         manifest.ID
		isAccepted bool
	}
	byRelease := map[release][]review.Effect{}
	for _, effect := range effects {
		key := release{effect.Owner, effect.Accepted}
		byRelease[key] = append(byRelease[key], effect)
	}
	var entries []entry
	for _, effect := range effects {
		key := release{effect.Owner, effect.Accepted}
		switch all := byRelease[key]; {
		case effect.Owner.Kind != manifest.HelmRelease || len(all) == 1:
			entries = append(entries, effectEntry(effect))
		case all != nil:
			grants, objects := 0, map[manifest.ID]bool{}
			for _, other := range all {
				grants += len(other.Grants)
				objects[other.Object] = true
			}
			worst := effect.Object.String() + " " + strings.Join(effect.Grants[:min(1, len(effect.Grants))], "")
			effect.Reason = fmt.Sprintf("%s, and %d more in %s", worst, grants-1, phrase.Count(len(objects), "object"))
			effect.Object = effect.Owner
			entries = append(entries, effectEntry(effect))
			delete(byRelease, key)
		}
	}
	return entries
}

func markedVersion(what string, change diff.VersionChange, effects []review.Effect) entry {
	e := versionEntry(what, change)
	step := change.Step()
	if step == "" {
		return e
	}
	mark := ": " + map[string]string{diff.MajorStep: "a major step", diff.Downgrade: "a downgrade"}[step]
	if at := slices.IndexFunc(effects, func(effect review.Effect) bool { return effect.Type == step && effect.Object == change.Object }); at >= 0 {
		mark += acceptedMark(effects[at].Accepted)
		e.Warning = !effects[at].Accepted
	}
	e.Tail += mark
	e.Why += mark
	return e
}
