package reconcile

import (
	"errors"
	"fmt"
	"path"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// kustomization follows kustomize-controller: it reads the variables and the source, builds, and labels the output.
func (r *reconciler) kustomization() ([]model.Object, error) {
	u := &r.unit
	spec, err := r.Specs.kustomizationSpec(secret.WithStandIns(u.Manifest))
	if err != nil {
		return nil, err
	}
	r.noteSpec()
	spec.Patches = append(spec.Patches, r.legacyPatches(u.Manifest.Map("spec"))...)
	variables, err := r.variables(spec)
	r.resolved = []any{spec, variables.values, variables.missing}
	if err != nil {
		return nil, err
	}
	if r.isRoot() {
		spec.Path = r.RootDir
	}
	if r.isRoot() && r.Subtree {
		r.note(model.Note{Kind: model.RootGuessed, Name: r.Dir})
	}
	artifact, err := r.sourceOf(spec)
	if err != nil {
		return nil, err
	}
	survey, err := r.survey(spec, artifact)
	if errors.Is(err, errPending) {
		return nil, err
	} else if err != nil { // an edit to its interval or its dependencies cannot mend that
		u.Key = cache.KeyOf("unread", r.resolved, artifact.Identity)
		return nil, err
	}
	r.markUsed(variables, survey.Survey)
	build := job.Build{
		Name:        u.ID,
		Survey:      survey,
		Variables:   r.complete(variables, survey.Survey),
		Strict:      r.Flux.Strict() && len(variables.missing) == 0,
		MergeImages: r.Flux.AtLeast(9, 3),
	}
	u.Survey = survey.Survey
	u.Variables = build.Variables
	u.Open = variables.open(survey.Survey, r.Variables)
	u.Files = survey.Origins()
	decrypts := u.Manifest.Get("spec", "decryption") != nil
	u.Key = cache.KeyOf("unit", build.Key(), spec.CommonMetadata, u.Destination(), decrypts, u.Sealed, u.Mapped, u.Open)
	return r.build(build, spec.CommonMetadata)
}

func (r *reconciler) sourceOf(spec manifest.KustomizationSpec) (job.Artifact, error) {
	id := spec.SourceRef.Source(r.unit.ID.Namespace)
	err := checkReference(id, "spec.sourceRef", manifest.GitRepository, manifest.OCIRepository, manifest.Bucket, manifest.ExternalArtifact)
	if err != nil {
		return job.Artifact{}, r.atField(err, "spec", "sourceRef")
	}
	if err := r.checkAccess(id, "spec", "sourceRef"); err != nil {
		return job.Artifact{}, err
	}
	if r.isRoot() || r.Side.Allows(id) {
		return r.artifact(id, hop{})
	}
	if id == r.Self { // it is not built, but a diff must still see that its files changed
		r.resolved = append(r.resolved, r.sumsOfFiles(spec))
	}
	return job.Artifact{}, model.Skip{Cause: model.SourceNotChosen, Object: id}
}

func (r *reconciler) survey(spec manifest.KustomizationSpec, artifact job.Artifact) (*job.Surveyed, error) {
	dir := paths.Clean(spec.Path)
	r.step.Fetches = !artifact.Local
	survey, err := resultOf[*job.Surveyed](r, job.Survey{Source: artifact, Dir: dir, Overlay: spec.Overlay})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.SourceRef.Source(r.unit.ID.Namespace), err)
	}
	if r.SkipMissingPaths && !survey.Artifact.IsDir(dir) {
		return nil, model.Skip{Cause: model.PathMissing, Name: dir}
	}
	for _, remote := range survey.Remotes {
		_, isGit := source.ParseRemoteBase(remote.URL)
		if isGit && !remote.FileOnly && r.Flux.Gates[model.NoRemoteBases] {
			err := fmt.Errorf("it has a remote base, but kustomize-controller runs with %s", model.NoRemoteBases)
			return nil, manifest.InFile(survey.Artifact.Display(remote.File), err)
		}
	}
	return survey, nil
}

func (r *reconciler) build(build job.Build, common manifest.CommonMetadata) ([]model.Object, error) {
	u := &r.unit
	var traced job.Traced
	var traceErr error
	if r.Trace {
		traced, traceErr = resultOf[job.Traced](r, job.Trace{Build: build})
	}
	built, err := resultOf[[]manifest.Object](r, build)
	if errors.Is(traceErr, errPending) || errors.Is(err, errPending) {
		return nil, errPending
	}
	if r.Trace && traceErr == nil {
		u.Written = withOrigins(build.WithoutVariables(), traced.Objects, traced.Files)
	}
	if err != nil {
		return nil, r.explainLastResort(explainCollision(u, err))
	}
	objects := withOrigins(build, built, traced.Files)
	for i, object := range built {
		if object.Kind() != manifest.CRD {
			object = object.With(nil, "status")
		}
		objects[i].Object = common.Apply(object.OwnedBy(manifest.KustomizeGroup, u.ID))
	}
	u.Objects = model.Identified(objects)
	r.noteOutput(build.Survey)
	if u.Survey.CopiesSecrets() {
		return r.followCopies(), nil
	}
	return u.Objects, nil
}

// followCopies marks the unit with what its build copies from its own Secrets. On the side of decoys it swaps those texts.
func (r *reconciler) followCopies() []model.Object {
	u := &r.unit
	copied := secret.Copied(u.OwnSecrets(), model.Plain(u.Objects), u.Literals())
	u.AddSecrets(copied...)
	if !r.Decoys || len(copied) == 0 {
		return u.Objects
	}
	swap := u.DecoyCopies(copied)
	var objects []model.Object
	for _, object := range u.Objects {
		objects = append(objects, model.Object{Object: swap(object.Object), Origin: object.Origin})
	}
	return objects
}

// sumsOfFiles hashes the files of this repository that a Kustomization would read.
func (r *reconciler) sumsOfFiles(spec manifest.KustomizationSpec) map[string]cache.Key {
	build := discover.Build{Dir: path.Join(r.PushedFrom, paths.Clean(spec.Path)), Components: spec.Components, IgnoreMissingComponents: true}
	inputs, _ := r.Index.Inputs(r.Side.Tree, build) // what was found before a fault still counts
	sums := map[string]cache.Key{}
	for _, name := range inputs.Files {
		sums[name] = r.Side.Tree.Sum(name)
	}
	return sums
}

// legacyPatches converts the two patch fields of the beta APIs, which flux would drop without a word.
func (r *reconciler) legacyPatches(fields manifest.Object) []manifest.Patch {
	if !r.unit.Manifest.IsBeta() {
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
