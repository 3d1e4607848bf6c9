package run

import (
	"context"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// SubstitutionAlone serves a unit that is also built without variables: a root in order to be found, or any in order to be traced.
// Substitution comes last and takes one object at a time, so the second build needs only those objects of the first that it could change.
// It finds the first among the results of Once.
func SubstitutionAlone(r *Runner, next Stage) Stage {
	inParts := r.inParts(next, r.substitutionAlone)
	afterFirst := func(ctx context.Context, tasks []task) {
		for _, t := range tasks {
			_, _ = r.firstBuildOf(t).Wait() // after a failure, the later build runs whole
		}
		inParts(ctx, tasks)
	}
	return forBuilds(func(ctx context.Context, tasks []task) {
		// With little to do, another process would not pay.
		isMuch := documentsIn(tasks) > documentsPerStart
		var now, later []task
		for _, t := range tasks {
			if isMuch && r.firstBuildOf(t) != nil {
				later = append(later, t)
			} else {
				now = append(now, t)
			}
		}
		sideBySide(ctx, inParts, now, afterFirst, later)
	}, next)
}

// firstBuildOf is the same build without variables, if somebody has asked for that.
// A build without variables has none, so no two can wait for each other.
func (r *Runner) firstBuildOf(t task) *cache.Promise[kept] {
	if len(t.build().Variables) == 0 {
		return nil
	}
	return r.results.Find(t.build().WithoutVariables().Key())
}

func (r *Runner) substitutionAlone(ctx context.Context, build job.Build) *parts {
	built, unapplied, isKnown := r.builtWithoutVariables(build)
	if !isKnown {
		return nil
	}
	places := placesToSubstitute(built)
	var open []manifest.Object
	for _, place := range places {
		open = append(open, built[place])
	}
	if len(open) == len(built) || slices.ContainsFunc(open, changesIfBuiltAgain) {
		return nil
	}
	build.Survey = r.surveyText(ctx, job.TextOf(open), manifest.Overlay{Patches: unapplied})
	build.IsPart = true
	return &parts{"only substitution was left to do", []job.Build{build}, func(outputs [][]manifest.Object) ([]manifest.Object, bool) {
		if len(outputs[0]) != len(places) {
			return nil, false
		}
		objects := slices.Clone(built)
		for i, place := range places {
			objects[place] = outputs[0][i]
		}
		return objects, !mayCollide(built, objects)
	}}
}

// placesToSubstitute lists the objects that substitution could change.
func placesToSubstitute(built []manifest.Object) []int {
	// flux checks the patches and the variables' names only if it has an object to substitute in.
	first := max(0, slices.IndexFunc(built, substitute.AppliesTo))
	var places []int
	for place, object := range built {
		mayChange := substitute.AppliesTo(object) && !isInert(map[string]any(object))
		if mayChange || place == first {
			places = append(places, place)
		}
	}
	return places
}

// builtWithoutVariables also returns the patches of the spec if that build lacked them. They change nothing, but flux has yet to check them.
func (r *Runner) builtWithoutVariables(build job.Build) (built []manifest.Object, unapplied []manifest.Patch, isKnown bool) {
	build = build.WithoutVariables()
	result, isKnown := r.results.Peek(build.Key())
	if !isKnown {
		unapplied = build.Survey.Overlay.Patches
		result, isKnown = r.results.Peek(withoutPatches(build).Key())
		isKnown = isKnown && hasOnlyIdlePatches(build.Survey)
	}
	built, _ = result.value.([]manifest.Object)
	return built, unapplied, isKnown
}

func withoutPatches(build job.Build) job.Build {
	surveyed := *build.Survey
	survey := *surveyed.Survey
	survey.Overlay.Patches = nil
	surveyed.Survey = &survey
	build.Survey = &surveyed
	return build
}

// hasOnlyIdlePatches holds if each patch of the spec is for kinds that the build lacks, as one meant for the units below often is.
func hasOnlyIdlePatches(s *job.Surveyed) bool {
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
