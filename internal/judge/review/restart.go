package review

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/update"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
)

// This file finds the workloads whose pods are replaced.

func keepsPodsRunning(id manifest.ID) bool {
	return inventory.PodSpecAt(id) != nil && id.Group != "batch" && id.Kind != "Pod"
}

func (e *effects) findRestart(match pairing.Match) {
	it := match.After
	switch {
	case it == nil:
	case !match.IsUpdate():
		e.restarted[it.ID] = true
	case keepsPodsRunning(it.ID):
		e.findRollout(match)
	case isRunByOperator(it.ID) && e.IsSelected(it.Unit.ID):
		was := match.Before.Object.Images()
		if gained := lists.Without(it.Object.Images(), func(use manifest.ImageUse) bool { return slices.Contains(was, use) }); len(gained) > 0 {
			e.add(Effect{Type: Restart, Object: it.ID, Reason: gained[0].Field + " changes, so its operator replaces its pods"})
		}
	}
}

// isRunByOperator leaves out the custom resources whose images are for later, or for a single run.
func isRunByOperator(id manifest.ID) bool {
	isCustom := strings.Contains(id.Group, ".") && !strings.HasSuffix(id.Group, ".k8s.io")
	return isCustom && !slices.ContainsFunc([]string{"Catalog", "Job", "Pipeline", "Plan", "Policy", "Task", "Template", "Workflow"}, func(end string) bool {
		return strings.HasSuffix(id.Kind, end)
	})
}

func (e *effects) findRollout(match pairing.Match) {
	was, is := match.Before, match.After
	var fields []diff.Field
	if !reflect.DeepEqual(was.Object.Get("spec", "template"), is.Object.Get("spec", "template")) {
		fields = diff.ChangedFields(update.PodTemplate(e.Stored(was)), update.PodTemplate(e.Stored(is)))
	}
	getsNewRandomValue := is.Unit.Key != was.Unit.Key && redact.HasRandomValue(is.Object.Get("spec", "template"))
	why := "its chart draws a new value for the pod template on each upgrade"
	if len(fields) > 0 {
		why = e.reasonFor(fields)
	} else if !getsNewRandomValue {
		return
	}
	before, after := rolloutOf(was.Object, e.was()), rolloutOf(is.Object, e.is())
	isRunning := before.replicas > 0 && after.replicas > 0
	e.restarted[is.ID] = after.replacesPods() || !isRunning
	if after.replacesPods() && isRunning && e.IsSelected(is.Unit.ID) {
		e.add(restartOf(before, after, why))
	}
}

// reasonFor names only the fields that the hunks show.
func (e *effects) reasonFor(fields []diff.Field) string {
	var shown []string
	for _, field := range fields {
		isHidden := func(name string) bool {
			return field.Path == "metadata.labels."+name || field.Path == "metadata.annotations."+name
		}
		if !slices.ContainsFunc(e.settings.StripAttrs, isHidden) {
			shown = append(shown, withoutPosition(strings.TrimPrefix(field.Path, "spec.")))
		}
	}
	shown = slices.Compact(shown) // items of a list may share a name
	isImage := func(path string) bool { return strings.HasSuffix(path, ".image") }
	shown = slices.Concat(lists.Filter(shown, isImage), lists.Without(shown, isImage))
	switch len(shown) {
	case 0:
		return "its pods carry a version or a checksum that changes"
	case 1:
		return shown[0] + " changes"
	}
	return phrase.FirstNames(shown, 2) + " change"
}

// withoutPosition names a list in place of its numbered item, such as args for args[9].
func withoutPosition(path string) string {
	if list, isItem := strings.CutSuffix(strings.TrimRight(strings.TrimSuffix(path, "]"), "0123456789"), "["); isItem {
		return list
	}
	return path
}

func restartOf(before, after rollout, why string) Effect {
	effect := Effect{Type: Restart, Object: after.workload.ID(), Reason: why, Downtime: after.downtime(), Waits: after.waitsForClaim()}
	effect.IsNew = effect.Downtime != "" && before.downtime() == "" || effect.Waits != "" && before.waitsForClaim() == ""
	return effect
}

// findLostReplicas covers a count that leaves Git. The server then goes back to its default, whatever an autoscaler wants.
func (e *effects) findLostReplicas(match pairing.Match) {
	if !match.IsUpdate() || !keepsPodsRunning(match.After.ID) || match.After.Object.Get("spec", "replicas") != nil {
		return
	}
	it := match.After
	had := integerOr(match.Before.Object.Get("spec", "replicas"), 1)
	if had <= 1 {
		return
	}
	why := fmt.Sprintf("replicas is removed, so it falls from %d pods to 1", had)
	if _, isScaled := autoscaledMinimum(it.ID, e.is()); isScaled {
		why += " until its autoscaler acts"
	}
	e.add(Effect{Type: Replicas, Object: it.ID, Reason: why})
}
