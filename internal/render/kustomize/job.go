package kustomize

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// Job is one build. Its output has no owner labels and no common metadata, so
// that units which differ only in those, or in name, share one result.
type Job struct {
	Name   manifest.ID // for logs and messages only
	Survey *Survey
	// Variables are all resolved, since flux ignores substituteFrom. With none, nothing is substituted.
	Variables map[string]string
	Strict    bool // a variable with no value and no default fails the build
	// MergeImages makes an image override add to the file's entry of that name, and not replace it.
	MergeImages bool

	// traceOrigins annotates each object with the file that it came from.
	traceOrigins bool
	// withoutSchema spares flux the loading of a schema that cannot matter to this build.
	withoutSchema bool
	inBatch       bool
}

// Key is the hash of everything that decides the output, except the tools.
func (j Job) Key() cache.Key {
	if len(j.Variables) == 0 {
		j.Variables = nil
	}
	return cache.KeyOf("kustomization", j.Survey.filesSum, j.Survey.Overlay, j.Variables, j.strict(), j.MergeImages && len(j.Survey.Overlay.Images) > 0, j.traceOrigins)
}

func (j Job) strict() bool { return j.Strict && len(j.Variables) > 0 }

const emptySchema = `{"definitions": {}}`

// stage writes the job's files below under, and returns the Kustomization that builds them.
func (j Job) stage(dir *tempfs.Dir, under string, name manifest.ID) (manifest.Object, error) {
	files := maps.Clone(j.Survey.files)
	overlay := j.Survey.Overlay
	if err := j.editKustomizationFile(files, &overlay); err != nil {
		return nil, err
	}
	tree := source.NewTree(files)
	if err := dir.Copy(under, tree, tree.Names()...); err != nil {
		return nil, err
	}
	for _, needed := range j.Survey.dirs {
		if err := dir.Mkdir(path.Join(under, needed)); err != nil {
			return nil, err
		}
	}
	var spec map[string]any
	if err := manifest.Convert(overlay, &spec); err != nil {
		return nil, err
	}
	spec["path"] = path.Join(under, sourceDir, j.Survey.Dir)
	if len(j.Variables) > 0 {
		variables := map[string]any{}
		for name, value := range j.Variables {
			variables[name] = value
		}
		spec["postBuild"] = map[string]any{"substitute": variables}
	}
	return newKustomization(name, spec), nil
}

const privateSource = "private"

func newKustomization(name manifest.ID, spec map[string]any) manifest.Object {
	spec["sourceRef"] = map[string]any{"kind": manifest.GitRepository, "name": privateSource, "namespace": privateSource}
	return manifest.Object{
		"apiVersion": manifest.KustomizeGroup + "/v1", "kind": manifest.Kustomization,
		"metadata": map[string]any{"name": name.Name, "namespace": name.Namespace},
		"spec":     spec,
	}
}

// editKustomizationFile puts into the copy what cannot be asked of flux, or not of every version of it.
func (j Job) editKustomizationFile(files map[string]*source.File, overlay *manifest.Overlay) error {
	s := j.Survey
	metadata := overlay.BuildMetadata
	overlay.BuildMetadata = nil
	overridesImages := len(overlay.Images) > 0 && s.Kustomization != ""
	hidesUnits := j.inBatch && s.MayEmit()
	addsFiles := j.withoutSchema || hidesUnits || s.MayHold(manifest.Secret)
	addsMetadata := len(metadata) > 0 || j.traceOrigins
	if !addsMetadata && !overridesImages && !addsFiles {
		return nil
	}
	name := path.Join(sourceDir, cmp.Or(s.Kustomization, path.Join(s.Dir, "kustomization.yaml")))
	fields := j.scannedKustomization(files)
	if s.Kustomization != "" {
		var err error
		if fields, err = files[name].DecodeMap(); err != nil {
			return manifest.InFile(s.Artifact.Display(s.Kustomization), err)
		}
	}
	add := func(beside, content string) (reference string) {
		files[beside] = source.NewFile([]byte(content))
		reference, _ = filepath.Rel(path.Dir(name), beside) // both start at the private directory
		return reference
	}
	if len(metadata) > 0 {
		var list []any
		for _, option := range metadata {
			list = append(list, option)
		}
		fields["buildMetadata"] = list
	}
	if j.traceOrigins {
		fields["buildMetadata"] = append(fields.List("buildMetadata"), "originAnnotations")
	}
	if s.MayHold(manifest.Secret) {
		// In a file, since kustomize runs inline transformers before the user's own.
		fields["transformers"] = append(fields.List("transformers"), add("hide-secrets.yaml", hideSecrets))
	}
	if hidesUnits {
		fields["transformers"] = append(fields.List("transformers"), add("hide-units.yaml", hideUnits))
	}
	if j.withoutSchema {
		fields["openapi"] = map[string]any{"path": add("schema.json", emptySchema)}
	}
	overlay.Images = j.overrideImages(fields.Maps("images"))
	files[name] = source.NewFile(manifest.Encode(fields))
	return nil
}

// scannedKustomization is the file that Flux generates for a directory without one.
func (j Job) scannedKustomization(files map[string]*source.File) manifest.Object {
	s := j.Survey
	if s.Kustomization != "" {
		return nil
	}
	var resources []any
	for _, name := range s.Scanned {
		below, _ := paths.Below(name, s.Dir)
		resources = append(resources, "./"+below)
	}
	if len(resources) > 0 {
		return manifest.Object{"resources": resources}
	}
	// Flux sets this namespace when it finds nothing. The empty file keeps it
	// from adding origin annotations, as it would for a written file with no resources.
	files[path.Join(sourceDir, s.Dir, "empty.yaml")] = source.NewFile(nil)
	return manifest.Object{"namespace": "_placeholder", "resources": []any{"empty.yaml"}}
}

// overrideImages applies each override to the file's entry of its name, and returns those that have none.
func (j Job) overrideImages(entries []manifest.Object) []manifest.Image {
	var rest []manifest.Image
	for _, image := range j.Survey.Overlay.Images {
		at := slices.IndexFunc(entries, func(entry manifest.Object) bool { return entry["name"] == image.Name })
		if at < 0 {
			rest = append(rest, image)
			continue
		}
		if !j.MergeImages || image.NewName != "" {
			entries[at]["newName"] = image.NewName
		}
		if !j.MergeImages || image.NewTag != "" || image.Digest != "" {
			entries[at]["newTag"], entries[at]["digest"] = image.NewTag, image.Digest
		}
		if !j.MergeImages {
			delete(entries[at], "tagSuffix")
		}
	}
	return rest
}
