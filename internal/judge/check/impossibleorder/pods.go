package impossibleorder

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file finds the pods that their own unit waits for, and that need what it applies only afterwards.

func earlyPods(c check.Cluster) []check.Finding {
	var findings []check.Finding
	type need struct {
		pod    manifest.ID
		target inventory.Name
	}
	seen := map[need]bool{}
	for _, use := range c.Inventory().Uses {
		id := use.From.ID()
		runsOnce := id.Is("", "Pod") || id.Is("batch", "Job")
		if !runsOnce || use.Optional || !keepsPodFromStarting(use) || !c.Selection.Has(use.Unit) || seen[need{id, use.Target}] {
			continue
		}
		seen[need{id, use.Target}] = true
		if entry, _ := c.Inventory().Find(use.Target); entry.Unit != use.Unit || entry.Object == nil {
			continue
		}
		find := podBesideAccount
		if use.Unit.IsRelease() {
			find = earlyHook
		}
		if finding, found := find(c, use); found {
			findings = append(findings, finding.About(id, use.Target))
		}
	}
	return findings
}

func keepsPodFromStarting(use inventory.Use) bool {
	isMounted := slices.Contains([]string{manifest.ConfigMap, manifest.Secret, manifest.Claim}, use.Target.Kind) && !slices.Contains(use.Field, "imagePullSecrets")
	return isMounted || use.Target.Kind == "ServiceAccount" && use.Target.Name != "default"
}

// isNew reports whether the cluster is known to lack an object until the change is merged.
func isNew(c check.Cluster, use inventory.Use) bool {
	was := c.OldInventory()
	if was == nil {
		return false
	}
	_, existed := was.Find(use.Target)
	old := was.Unit(use.Unit.ID)
	return !existed && (old == nil || old.State == model.Rendered) && was.AbsenceOf(use.Target).Doubt == ""
}

// podBesideAccount follows kustomize-controller, which tries all of a stage before it applies any. The server admits no Pod without its account.
func podBesideAccount(c check.Cluster, use inventory.Use) (check.Finding, bool) {
	if !use.From.ID().Is("", "Pod") || use.Target.Kind != "ServiceAccount" || use.Unit.Is(model.FluxV1) {
		return check.Finding{}, false
	}
	const fix = "move the account to a Kustomization that comes first, or merge it first"
	finding := c.Finding(use.Unit, c.PlaceOf(use.Unit, use.From, use.Field...), fix,
		"%s needs %s, and is tried before that is applied", use.From.ID(), use.Target)
	if isNew(c, use) {
		return finding.As(check.Error), true
	}
	finding.Message += " on a new cluster"
	return finding, true
}

// earlyHook follows Helm, which runs hooks one at a time, and waits for each Job or Pod to end.
func earlyHook(c check.Cluster, use inventory.Use) (check.Finding, bool) {
	u, hook := use.Unit, use.From
	// A chart may have the object twice, once as a hook.
	needed := lists.Filter(u.Objects, func(object model.Object) bool { return inventory.NameOf(object.ID()) == use.Target })
	isDeletedByUninstall := func(object model.Object) bool { return !object.IsHook() && !object.IsKeptByHelm() }
	isReinstalled := c.Sides().ReinstallCause(c.Sides().Pair(u.ID)) != ""
	isAbsent := isNew(c, use) || isReinstalled && slices.ContainsFunc(needed, isDeletedByUninstall)
	event := lateAt(u, hook, needed, c.Sides().ActionOf(u))
	isCertain := event != "" && isAbsent
	if !isCertain {
		event = lateAt(u, hook, needed, "install")
	}
	const fix = "make that a hook with a lower weight, or ship it in an earlier version of the chart"
	finding := c.Finding(u, c.PlaceOf(u, hook, use.Field...), fix, "%s is a %s hook and needs %s, which Helm applies only after it", hook.ID(), event, use.Target)
	if isCertain {
		return finding.As(check.Error), true
	}
	finding.Message += " on a new cluster"
	return finding, event != "" && len(needed) > 0
}

// lateAt is the event of an action at which a hook runs before what it needs is applied, or "".
func lateAt(u *model.Unit, hook model.Object, needed []model.Object, action string) string {
	pre, post := "pre-"+action, "post-"+action
	comesFirst := func(event string) bool {
		return slices.ContainsFunc(needed, func(object model.Object) bool {
			isEarlier := event == post && (!object.IsHook() || object.RunsAt(pre))
			return isEarlier || object.RunsAt(event) && compareHooks(object.Object, hook.Object) <= 0
		})
	}
	for _, event := range []string{pre, post} {
		if hook.RunsAt(event) && !comesFirst(event) && !u.Manifest.Bool("spec", action, "disableHooks") {
			return event
		}
	}
	return ""
}

// compareHooks goes by weight and then by name. Where both are equal, Helm's order of kinds puts pods last.
func compareHooks(a, b manifest.Object) int {
	weight := func(hook manifest.Object) int {
		weight, _ := strconv.Atoi(hook.Text("metadata", "annotations", "helm.sh/hook-weight")) // Helm takes 0 for anything else
		return weight
	}
	return cmp.Or(cmp.Compare(weight(a), weight(b)), cmp.Compare(a.ID().Name, b.ID().Name))
}
