package schema

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

// This file says what comes of a violation, which depends on how its object is applied.

type outcome struct {
	severity string
	// remark ends the message.
	remark string
}

// outcomeOf is false for a violation that does no harm, or that is in doubt.
func (k checker) outcomeOf(s subject, violation schema.Violation) (outcome, bool) {
	u := s.unit
	isMerged := u.Is(manifest.Kustomization) && s.object.Marked(manifest.KustomizeGroup+"/ssa", "Merge")
	mayBePartial := isMerged || u.Guessed && u.IsRelease()
	if violation.Cause == schema.Missing && mayBePartial || s.standIns.In(violation.Evidence(s.object)) {
		return outcome{}, false
	}
	serverSide := k.sides.AppliesServerSide(u)
	isUnknown := violation.Cause == schema.Unknown
	switch {
	case u.Is(manifest.Kustomization) && s.object.IsExcluded():
		return outcome{check.Warning, ", but Flux does not apply it"}, true
	case violation.MayBeInjected:
		return outcome{check.Warning, ", unless a webhook adds it"}, true
	case k.isRatcheted(s, violation):
		return outcome{check.Warning, ", which its new CRD lets pass only while it stays as it is"}, true
	case !violation.IsOnlyServerSide():
	case isUnknown && !u.IsRelease() && k.Schemas.IsNormalised(s.object):
		return outcome{check.Error, ", so Flux drops it"}, true // what the user wrote has no effect
	case serverSide == model.No:
		return outcome{check.Warning, ", so the API server drops it"}, isUnknown
	case serverSide == model.Perhaps:
		return outcome{check.Warning, ", which is refused unless its release was installed before Flux 2.8"}, true
	}
	return outcome{severity: check.Error}, true
}

// isRatcheted holds for a value that only a change of its CRD makes invalid. From Kubernetes 1.30, an update may leave it as it is.
func (k checker) isRatcheted(s subject, violation schema.Violation) bool {
	old := k.sides.Before.Unit(s.unit.ID)
	if violation.Cause != schema.Invalid || old == nil || k.KubeVersion.Minor < 30 || k.sides.Installs(s.unit) {
		return false
	}
	live := old.Object(s.written.ID())
	oldCRD := k.oldDefinitions().Of(s.written.ID()).CRD
	if live == nil || oldCRD == nil {
		return false
	}
	// The server cannot tell which item of a list is which, so all of the list has to stay.
	field := violation.Field
	if list := slices.IndexFunc(field, isIndex); list >= 0 {
		field = field[:list]
	}
	had, _ := k.Schemas.Validate(live.Object, schema.Sources{CRD: oldCRD})
	return len(had) == 0 && live.At(field...) != nil && reflect.DeepEqual(live.At(field...), s.written.At(field...))
}

func isIndex(step string) bool {
	_, err := strconv.Atoi(step)
	return err == nil
}
