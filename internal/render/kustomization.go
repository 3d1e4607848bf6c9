package render

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/remotebase"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/kustomization"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// planKustomization resolves a Kustomization's references, and leaves the reading of its source to prepare.
func (a asker) planKustomization(ctx context.Context) error {
	u := a.unit
	u.Notes = nil
	spec, err := manifest.Spec[manifest.KustomizationSpec](u.Manifest.WithStandIns())
	if err != nil {
		return err
	}
	noteSpec(u, a.Flux)
	spec.Patches = append(spec.Patches, legacyPatches(u, u.Manifest.Map("spec"))...)
	variables, err := a.variables(spec)
	u.inputs, u.common = cache.KeyOf("inputs", spec, variables.values, variables.missing), spec.CommonMetadata
	if err != nil {
		return err
	}
	if u.Parent == nil {
		spec.Path = a.rootDir
		a.noteGuessedRoot()
	}
	id := spec.SourceRef.Source(u.ID.Namespace)
	if !slices.Contains([]string{manifest.GitRepository, manifest.OCIRepository, "Bucket", manifest.ExternalArtifact}, id.Kind) || id.Name == "" {
		return fmt.Errorf("spec.sourceRef must name a GitRepository, OCIRepository, Bucket or ExternalArtifact, not %q", strings.TrimSpace(id.Kind+" "+id.Name))
	}
	if mapping, exclusive := a.mapping(id); exclusive && mapping == nil && u.Parent != nil {
		if id == a.self { // it is not built, but a diff must still see that its files changed
			u.inputs = cache.KeyOf("inputs", u.inputs, a.sumsOfFiles(spec))
		}
		return source.Skip("its source %s is not among --sources", id)
	}
	artifact, err := a.artifact(ctx, id, 0)
	if err != nil {
		return err
	}
	u.inputs, u.foreign = cache.KeyOf("inputs", u.inputs, artifact.identity), !artifact.local
	u.prepare = func(ctx context.Context) (*kustomization.Job, error) {
		tree, err := artifact.open(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		dir := manifest.CleanPath(spec.Path)
		if !tree.IsDir(dir) && a.renderer.Options.SkipMissingPaths {
			return nil, source.Skip("its path %s does not exist", dir)
		}
		survey := a.renderer.kustomize.Survey(ctx, tree, dir, spec.Overlay)
		for _, remote := range survey.Remotes {
			if a.Flux.Gates[noRemoteBases] && !remote.FileOnly && remotebase.IsGit(remote.URL) {
				return nil, manifest.InFile(tree.Display(remote.File), fmt.Errorf("it has a remote base, but kustomize-controller runs with %s", noRemoteBases))
			}
		}
		return &kustomization.Job{
			Name: u.ID, Survey: survey, Variables: variables.complete(u, survey),
			Strict: a.Flux.Strict() && len(variables.missing) == 0, MergeImages: a.Flux.AtLeast(9, 3),
		}, nil
	}
	return nil
}

// sumsOfFiles hashes the files of this repository that a Kustomization would read.
func (a asker) sumsOfFiles(spec manifest.KustomizationSpec) map[string]cache.Key {
	build := discover.Build{Dir: manifest.CleanPath(spec.Path), Components: spec.Components, IgnoreMissingComponents: true}
	inputs, _ := a.renderer.index.Inputs(a.Side.Tree, build) // what was found before a fault still counts
	sums := map[string]cache.Key{}
	for _, name := range inputs.Files {
		sums[name] = a.Side.Tree.File(name).Sum()
	}
	return sums
}

// variables are those of one Kustomization, before it is known which ones its files use.
type variables struct {
	values    map[string]string
	missing   []string // objects that must exist, but are not in Git
	encrypted []string // names whose values are stand-ins
	always    bool
}

func (a asker) variables(spec manifest.KustomizationSpec) (variables, error) {
	post := spec.PostBuild
	v := variables{values: map[string]string{}, always: post.SubstituteStrategy == "Always"}
	supplied := a.renderer.Options.Variables
	if len(post.Substitute)+len(post.SubstituteFrom) > 0 || v.always {
		maps.Copy(v.values, supplied)
	}
	for _, reference := range post.SubstituteFrom {
		id := reference.In(a.unit.ID.Namespace)
		if id.Kind != manifest.ConfigMap && id.Kind != manifest.Secret || id.Name == "" {
			return v, fmt.Errorf("substituteFrom must name a ConfigMap or Secret, not %q", strings.TrimSpace(id.Kind+" "+id.Name))
		}
		data, unknown := a.data(reference)
		if unknown {
			v.missing = append(v.missing, id.String())
		}
		for _, name := range manifest.SortedKeys(data) {
			value := data[name]
			if data["sops_mac"] != "" && strings.HasPrefix(name, "sops_") { // the bookkeeping of an encrypted envs file
				continue
			}
			if !kustomization.IsVariableName(name) {
				return v, fmt.Errorf("substituteFrom: the key %q of %s is not a valid variable name, which fails the build even if it is unused", name, id)
			}
			if manifest.IsCiphertext(value) || manifest.IsEncryptedFile(value) {
				value = manifest.StandIn(name)
			}
			if given, ok := supplied[name]; ok && value == manifest.StandIn(name) {
				value = given
			}
			v.values[name] = strings.ReplaceAll(value, "\n", "")
		}
	}
	maps.Copy(v.values, post.Substitute)
	for _, name := range manifest.SortedKeys(v.values) {
		if v.values[name] == manifest.StandIn(name) {
			v.encrypted = append(v.encrypted, name)
		}
	}
	return v, nil
}

// complete adds a stand-in for each variable that a missing object would have to supply.
func (v variables) complete(u *Unit, survey *kustomization.Survey) map[string]string {
	values := maps.Clone(v.values)
	if len(v.missing)+len(v.encrypted) > 0 {
		for _, name := range survey.RequiredVariables() {
			if _, known := values[name]; !known && len(v.missing) > 0 {
				values[name] = manifest.StandIn(name)
			} else if slices.Contains(v.encrypted, name) {
				u.note("the variable %s is encrypted or secret, so its value is a stand-in; --var supplies one", name)
			}
		}
		for _, object := range v.missing {
			u.Guessed = true
			u.note("%s is not in Git, so its variables take their defaults or get stand-ins; --var and --assume supply them", object)
		}
	}
	if len(values) == 0 && (v.always || len(v.missing) > 0) {
		// With no variable at all, flux would leave defaults and $$ as they are written.
		values["FLUX_LOCAL_SUBSTITUTE"] = "always"
	}
	return values
}

// legacyPatches converts the two patch fields of the beta APIs, which flux would drop without a word.
func legacyPatches(u *Unit, fields manifest.Object) []manifest.Patch {
	if !strings.Contains(u.Manifest.APIVersion(), "beta") {
		return nil
	}
	var patches []manifest.Patch
	for _, patch := range fields.Maps("patchesStrategicMerge") {
		patches = append(patches, manifest.Patch{Patch: string(manifest.Encode(patch))})
	}
	for _, patch := range fields.Maps("patchesJson6902") {
		patches = append(patches, manifest.Patch{Patch: string(manifest.Encode(patch["patch"])), Target: patch.Map("target")})
	}
	return patches
}
