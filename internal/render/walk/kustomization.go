package walk

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/remotebase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// planKustomization resolves a Kustomization's references, and leaves the reading of its source to prepare.
func (a asker) planKustomization(ctx context.Context) error {
	u := a.unit
	spec, err := manifest.Spec[manifest.KustomizationSpec](secret.WithStandIns(u.Manifest))
	if err != nil {
		return err
	}
	noteSpec(u, a.flux)
	spec.Patches = append(spec.Patches, legacyPatches(u, u.Manifest.Map("spec"))...)
	variables, err := a.variables(spec)
	u.plan.inputs = cache.KeyOf("inputs", spec, variables.values, variables.missing)
	u.plan.common = spec.CommonMetadata
	if err != nil {
		return err
	}
	if u.Parent == nil {
		spec.Path = a.rootDir
	}
	if u.Parent == nil && a.subtree {
		u.note(model.Note{Kind: model.RootGuessed, Name: a.dir})
	}
	id := spec.SourceRef.Source(u.ID.Namespace)
	if err := checkReference(id, "spec.sourceRef", manifest.GitRepository, manifest.OCIRepository, manifest.Bucket, manifest.ExternalArtifact); err != nil {
		return a.atField(err, "spec", "sourceRef")
	}
	if u.Parent != nil && !a.side.allows(id) {
		if id == a.self { // it is not built, but a diff must still see that its files changed
			u.plan.inputs = cache.KeyOf("inputs", u.plan.inputs, a.sumsOfFiles(spec))
		}
		return model.Skip{Cause: model.SourceNotChosen, Object: id}
	}
	artifact, err := a.artifact(ctx, id, 0)
	if err != nil {
		return err
	}
	u.plan.inputs = cache.KeyOf("inputs", u.plan.inputs, artifact.identity)
	u.plan.foreign = !artifact.local
	u.plan.prepare = func(ctx context.Context) (*kustomize.Job, error) {
		tree, err := artifact.open(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		return a.job(ctx, tree, spec, variables)
	}
	return nil
}

func (a asker) job(ctx context.Context, tree *source.Tree, spec manifest.KustomizationSpec, variables variables) (*kustomize.Job, error) {
	dir := paths.Clean(spec.Path)
	if !tree.IsDir(dir) && a.walker.options.SkipMissingPaths {
		return nil, model.Skip{Cause: model.PathMissing, Name: dir}
	}
	survey := a.walker.kustomize.Survey(ctx, tree, dir, spec.Overlay)
	for _, remote := range survey.Remotes {
		if a.flux.Gates[model.NoRemoteBases] && !remote.FileOnly && remotebase.IsGit(remote.URL) {
			err := fmt.Errorf("it has a remote base, but kustomize-controller runs with %s", model.NoRemoteBases)
			return nil, manifest.InFile(tree.Display(remote.File), err)
		}
	}
	a.follow(variables, survey.Survey)
	return &kustomize.Job{
		Name:        a.unit.ID,
		Survey:      survey,
		Variables:   variables.complete(a.unit, survey.Survey),
		Strict:      a.flux.Strict() && len(variables.missing) == 0,
		MergeImages: a.flux.AtLeast(9, 3),
	}, nil
}

// checkReference refuses a reference that has no name, or none of these kinds.
func checkReference(id manifest.ID, field string, kinds ...string) error {
	if !slices.Contains(kinds, id.Kind) {
		last := len(kinds) - 1
		return fmt.Errorf("%s must have the kind %s or %s, not %q", field, strings.Join(kinds[:last], ", "), kinds[last], id.Kind)
	}
	if id.Name == "" {
		return fmt.Errorf("%s has no name", field)
	}
	return nil
}

// atField places an error at a field of the unit's own manifest.
func (a asker) atField(err error, field ...string) error {
	u := a.unit
	if u.File == "" || u.Parent == nil {
		return err
	}
	written := manifest.ID{}
	if object := u.Parent.Object(u.ID); object != nil {
		written = object.Origin.Written
	}
	data, _ := a.side.Tree.ReadFile(u.File) // without the text there is no line
	line, _ := manifest.Locate(manifest.UTF8(data)).Line(written, field...)
	return &manifest.FileError{File: u.File, Line: line, Err: err}
}

// sumsOfFiles hashes the files of this repository that a Kustomization would read.
func (a asker) sumsOfFiles(spec manifest.KustomizationSpec) map[string]cache.Key {
	build := discover.Build{Dir: path.Join(a.pushedFrom, paths.Clean(spec.Path)), Components: spec.Components, IgnoreMissingComponents: true}
	inputs, _ := a.walker.index.Inputs(a.side.Tree, build) // what was found before a fault still counts
	sums := map[string]cache.Key{}
	for _, name := range inputs.Files {
		sums[name] = a.side.Tree.Sum(name)
	}
	return sums
}

// legacyPatches converts the two patch fields of the beta APIs, which flux would drop without a word.
func legacyPatches(u *unit, fields manifest.Object) []manifest.Patch {
	if !u.Manifest.IsBeta() {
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
