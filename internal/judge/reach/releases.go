package reach

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// releaseReach is how a change can get to the releases of a Kustomization whose own key is equal.
type releaseReach struct {
	selection model.Selection
	// everywhere means that no release can be ruled out.
	everywhere bool
	// gitCharts means that a chart from a Git repository may differ.
	gitCharts bool
	// changed has the sources, ConfigMaps and Secrets that changed, in order.
	changed []manifest.ID
	change  Change
}

func (r *Reach) reachToReleases(races *lifecycle.Races) releaseReach {
	found := releaseReach{selection: r.scope.Selection, change: r.scope.Change}
	if !r.HasBoth() {
		return found
	}
	sameSettings := r.SameCapabilities && r.SameChartAPIs && r.Before.Self == r.After.Self && reflect.DeepEqual(r.Before.Flux, r.After.Flux)
	found.everywhere = !sameSettings || r.After.LocalCharts
	for _, pair := range r.pairs {
		if !r.reached[pair.ID] {
			continue
		}
		isUnrendered := pair.Either((*model.Unit).Unrendered)
		found.everywhere = found.everywhere || isUnrendered && !pair.IsRelease()
		if pair.Either((*model.Unit).IsPending) {
			continue
		}
		for id, versions := range versionsOf(pair) {
			if id.IsReferable() && (races.IsUnsteady(id) || !reflect.DeepEqual(versions.before, versions.after)) {
				found.changed = append(found.changed, id)
			}
		}
	}
	slices.SortFunc(found.changed, manifest.ID.Compare)
	// One GitRepository can include another.
	isGit := func(id manifest.ID) bool { return id.Kind == manifest.GitRepository }
	found.gitCharts = !r.scope.SameCharts || slices.ContainsFunc(found.changed, isGit)
	// A ResourceSet or a policy can copy a changed object to another name.
	mayClone := func(u *model.Unit) bool { return u.Survey != nil && u.Survey.MayHold(manifest.ClusterPolicy) }
	isSet := func(u *model.Unit) bool { return u.Is(manifest.ResourceSet) }
	isContent := func(id manifest.ID) bool { return id.Kind != manifest.Namespace }
	byPolicy := len(found.changed) > 0 && slices.ContainsFunc(slices.Concat(r.Before.Units, r.After.Units), mayClone)
	mayCopy := byPolicy || slices.ContainsFunc(found.changed, isContent) && slices.ContainsFunc(r.After.Units, isSet)
	found.everywhere = found.everywhere || mayCopy
	return found
}

func (r releaseReach) mayTouch(u *model.Unit) bool {
	if !r.selection.WantsReleases() || u.Survey == nil || !u.MayHold(manifest.HelmRelease) {
		return false
	}
	// The one release that the user asked for has to be found.
	isSought := r.selection.Name != "" && r.selection.MayLieIn(u)
	if r.everywhere || isSought {
		return true
	}
	references := referencesOf(u.Survey)
	mayUseChangedChart := references.fromGit && r.gitCharts
	if references.indirect || mayUseChangedChart {
		return true
	}
	return r.change.touchesFileNamed(references.valuesFiles) || r.namesReferenceOf(u)
}

func (r releaseReach) namesReferenceOf(u *model.Unit) bool {
	if len(r.changed) == 0 || !u.Survey.MayHold(manifest.HelmRelease) {
		return false
	}
	if u.Survey.MayRewrite("/metadata/name") { // kustomize may carry a new name into the references to it
		return true
	}
	return slices.ContainsFunc(referencesOf(u.Survey).names, func(written string) bool {
		return slices.ContainsFunc(r.changed, func(id manifest.ID) bool { return u.Survey.MayBecome(written, id.Name) })
	})
}

// references is what the releases of a build could refer to.
type references struct {
	// indirect is true if a chart may come from any files, or a reference could be anything.
	indirect bool
	fromGit  bool
	names    []string
	// valuesFiles has the last steps of their paths, since a source may include another anywhere.
	valuesFiles []string
}

// referencesOf reads the references in a build's releases, and in any patch that could land on one.
func referencesOf(survey *model.Survey) references {
	rewritten := survey.MayRewrite("/kind", "/spec/chart/spec/sourceRef", "/spec/chart/spec/valuesFiles", "/spec/chartRef", "/spec/valuesFrom")
	found := references{indirect: survey.Incomplete || rewritten}
	for _, patch := range survey.Objects(discover.RolePatch) {
		found.read(patch)
	}
	for _, object := range survey.Objects(discover.RoleResource) {
		if object.Kind() == manifest.HelmRelease {
			found.read(object)
		}
	}
	return found
}

func (r *references) read(release manifest.Object) {
	spec := release.Map("spec")
	entries := slices.Concat(spec.List("valuesFrom"), []any{spec["chartRef"], spec.Get("chart", "spec", "sourceRef")})
	around := []any{release["spec"], spec["valuesFrom"], spec["chart"], spec.Get("chart", "spec")}
	for _, value := range slices.Concat(entries, around) {
		if _, isVariable := value.(string); isVariable {
			r.indirect = true
		}
	}
	chart := spec.Map("chart", "spec")
	manifest.EachString([]any{chart["valuesFiles"], chart["valuesFile"]}, func(name string) {
		r.indirect = r.indirect || strings.Contains(name, "$")
		r.valuesFiles = append(r.valuesFiles, path.Base(name))
	})
	direct := []string{"", manifest.ConfigMap, manifest.Secret, manifest.HelmRepository, manifest.OCIRepository, manifest.GitRepository}
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		if name := manifest.Scalar(fields["name"]); name != "" {
			r.names = append(r.names, name)
		}
		r.indirect = r.indirect || !slices.Contains(direct, manifest.Object(fields).Kind())
		r.fromGit = r.fromGit || fields["kind"] == manifest.GitRepository
	}
}
