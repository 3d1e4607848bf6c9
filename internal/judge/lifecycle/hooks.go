package lifecycle

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file says what Helm does with a hook that it runs: it deletes the object before, afterwards, or both.

// byHook is the verdict on an object of the baseline that Helm runs as a hook. No resource policy protects it from that.
func (j *Judge) byHook(match pairing.Match) verdict {
	live := match.Before
	hook := match.Latest()
	event := j.eventOf(j.Pair(hook.Unit.ID))
	runs := hook.Object.RunsAround(event)
	if !runs || hook.Object.IsCRD() { // Helm spares those
		return verdict{}
	}
	isDropped := match.After == nil && event != "delete"
	isGoneAlready := slices.Contains(deletePolicies(live.Object), "hook-succeeded")
	if isDropped || isGoneAlready || runsOnlyOnDelete(live.Object) {
		return verdict{}
	}
	policies := deletePolicies(hook.Object)
	if !slices.Contains(policies, "before-hook-creation") && !slices.Contains(policies, "hook-succeeded") {
		return verdict{}
	}
	if holdsNoState(live.ID) {
		j.remarks.Add("a hook, which Helm deletes and creates again", live.ID.String())
		return verdict{}
	}
	lost := newVerdict(AtRisk, "it is a hook that runs on this %s of %s, and its delete policy is %s", event, hook.Unit.ID, strings.Join(policies, ","))
	return lost.advising("make it an ordinary object of the chart, or run it on install only")
}

// eventOf is what happens to a release, as hooks name it, or "".
func (j *Judge) eventOf(pair model.Pair) string {
	var event, settings string
	switch {
	case !pair.IsRelease() || pair.Before == nil || pair.Latest().Manifest.Suspended():
	case pair.After == nil && j.verdictOnUnit(pair.Before).destroys():
		event, settings = "delete", "uninstall"
	case pair.After == nil:
	case j.ReinstallCause(pair) != "":
		event, settings = "install", "install"
	case pair.Before.Key != pair.After.Key && !pair.IsLeftAlone():
		event, settings = "upgrade", "upgrade"
	}
	if pair.Latest().Manifest.Bool("spec", settings, "disableHooks") {
		return ""
	}
	return event
}

func runsOnlyOnDelete(object manifest.Object) bool {
	isOther := func(name string) bool { return !strings.HasSuffix(name, "-delete") }
	return object.IsHook() && !slices.ContainsFunc(object.HookList("helm.sh/hook"), isOther)
}

func deletePolicies(object manifest.Object) []string {
	policies := object.HookList("helm.sh/hook-delete-policy")
	if object.IsHook() && len(policies) == 0 {
		return []string{"before-hook-creation"}
	}
	return policies
}

// holdsNoState covers what a hook's job is made of, all of which comes back whole.
func holdsNoState(id manifest.ID) bool {
	if id.Group == "" {
		return slices.Contains([]string{"Pod", "ServiceAccount", manifest.ConfigMap, manifest.Secret}, id.Kind)
	}
	return slices.Contains([]string{"batch", "policy", "rbac.authorization.k8s.io", "admissionregistration.k8s.io"}, id.Group) ||
		strings.HasSuffix(id.Kind, "NetworkPolicy")
}
