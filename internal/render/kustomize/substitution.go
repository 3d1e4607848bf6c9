package kustomize

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// substitutionAlone serves a unit that was built without variables before: a root in order to be found, or any in order to be traced.
// Substitution comes last and takes one object at a time, so the second build needs only those parts of the first that it could change.
func (b *Builder) substitutionAlone(ctx context.Context, job Job) *shortcut {
	built, unapplied, isKnown := b.builtWithoutVariables(job)
	if !isKnown || mayBreakLines(job.Variables) {
		return nil
	}
	excerpts := excerptsOf(built, job.Variables)
	open := excerpts.objects
	if reflect.DeepEqual(open, built) || slices.ContainsFunc(open, changesIfBuiltAgain) {
		return nil
	}
	job.Survey = b.surveyObjects(ctx, open, manifest.Overlay{Patches: unapplied})
	job.Survey.isCut = true
	return &shortcut{"only substitution was left to do", []Job{job}, func(outputs [][]manifest.Object) ([]manifest.Object, bool) {
		objects, ok := excerpts.putBack(outputs[0])
		return objects, ok && !mayCollide(built, objects)
	}}
}

// inTwoSteps holds back the tasks that are being built without variables too, unless there is so little to do that another process would not pay.
// A task without variables is never held back, so no two calls can wait for each other.
func (b *Builder) inTwoSteps(tasks []*task) (first, later []*task, awaited []*cache.Promise[[]manifest.Object]) {
	if b.Kit.NoShortcuts || documentsIn(tasks) <= documentsPerStart {
		return tasks, nil, nil
	}
	for _, t := range tasks {
		twin := b.results.Find(t.withoutVariables().Key())
		if twin == nil || twin == t.promise {
			first = append(first, t)
			continue
		}
		later = append(later, t)
		awaited = append(awaited, twin)
	}
	return first, later, awaited
}

// builtWithoutVariables also returns the patches of the spec if that build lacked them. They change nothing, but flux has yet to check them.
func (b *Builder) builtWithoutVariables(job Job) (built []manifest.Object, unapplied []manifest.Patch, isKnown bool) {
	job = job.withoutVariables()
	built, isKnown = b.results.Peek(job.Key())
	if isKnown {
		return built, nil, true
	}
	built, isKnown = b.results.Peek(job.withoutPatches().Key())
	return built, job.Survey.Overlay.Patches, isKnown && job.Survey.hasOnlyIdlePatches()
}

func (j Job) withoutVariables() Job {
	j.Variables = nil
	return j
}

func (j Job) withoutPatches() Job {
	survey := *j.Survey
	inputs := *survey.Survey
	inputs.Overlay.Patches = nil
	survey.Survey = &inputs
	j.Survey = &survey
	return j
}

// hasOnlyIdlePatches holds if each patch of the spec is for kinds that the build lacks, as one meant for the units below often is.
func (s *Survey) hasOnlyIdlePatches() bool {
	if len(s.Overlay.Patches) == 0 {
		return true
	}
	if s.Incomplete || s.MayRewrite("/kind") {
		return false
	}
	for _, object := range s.Objects(discover.RoleResource) {
		mayApply := func(patch manifest.Patch) bool {
			return patch.Target == nil || manifest.MayTarget(patch.Target, object.Kind())
		}
		if slices.ContainsFunc(s.Overlay.Patches, mayApply) {
			return false
		}
	}
	return true
}

// mayBreakLines holds for a value that could end its field and start another.
func mayBreakLines(variables map[string]string) bool {
	for _, value := range variables {
		if strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }) {
			return true
		}
	}
	return false
}

// changesIfBuiltAgain holds for an object with kustomize's own annotations, and for a generated Secret, which only its own build leaves unhidden.
func changesIfBuiltAgain(object manifest.Object) bool {
	if _, isHashed := object.ID().WithoutHash(); isHashed && object.IsSecret() {
		return true
	}
	return slices.ContainsFunc(manifest.SortedKeys(object.Map("metadata", "annotations")), func(key string) bool {
		return strings.Contains(key, "config.kubernetes.io/") || strings.Contains(key, "config.k8s.io/")
	})
}

// mayCollide holds if substitution gave an object a kind and a name that another has or had.
// Namespaces do not count, since only kustomize knows for which kinds it ignores them.
func mayCollide(before, after []manifest.Object) bool {
	bearers := map[manifest.ID]int{}
	for i := range before {
		bearers[kindAndName(before[i])]++
		if kindAndName(after[i]) != kindAndName(before[i]) {
			bearers[kindAndName(after[i])]++
		}
	}
	for i, object := range after {
		isRenamed := object.ID() != before[i].ID() || object.APIVersion() != before[i].APIVersion()
		if isRenamed && bearers[kindAndName(object)] > 1 {
			return true
		}
	}
	return false
}
