package kustomize

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

const emptySchema = `{"definitions": {}}`

// staged is a build on its way into a private directory.
type staged struct {
	job.Build
	inBatch bool
}

// stage writes the build's files below under, and returns the Kustomization that builds them.
func (b staged) stage(dir *tempfs.Dir, under string, name manifest.ID) (manifest.Object, error) {
	files := maps.Clone(b.Survey.Staged)
	overlay := b.Survey.Overlay
	if err := b.editKustomizationFile(files, &overlay); err != nil {
		return nil, err
	}
	tree := source.NewTree(files)
	if err := dir.Copy(under, tree, tree.Names()...); err != nil {
		return nil, err
	}
	for _, needed := range b.Survey.StagedDirs {
		if err := dir.Mkdir(path.Join(under, needed)); err != nil {
			return nil, err
		}
	}
	var spec map[string]any
	if err := manifest.Convert(overlay, &spec); err != nil {
		return nil, err
	}
	spec["path"] = path.Join(under, sourceDir, b.Survey.Dir)
	if len(b.Variables) > 0 {
		variables := map[string]any{}
		for name, value := range b.Variables {
			variables[name] = value
		}
		spec["postBuild"] = map[string]any{"substitute": variables}
	}
	return newKustomization(name, spec), nil
}

// privateSource is the name and namespace of the made-up source of every build.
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
func (b staged) editKustomizationFile(files map[string]*source.File, overlay *manifest.Overlay) error {
	s := b.Survey
	metadata := overlay.BuildMetadata
	overlay.BuildMetadata = nil
	overridesImages := len(overlay.Images) > 0 && s.Kustomization != ""
	hidesUnits := b.inBatch && s.MayEmit()
	addsFiles := b.EmptySchema || hidesUnits || s.MayHold(manifest.Secret)
	addsMetadata := len(metadata) > 0 || b.NameFiles
	if !addsMetadata && !overridesImages && !addsFiles {
		return nil
	}
	name := path.Join(sourceDir, cmp.Or(s.Kustomization, path.Join(s.Dir, "kustomization.yaml")))
	fields := b.scannedKustomization(files)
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
	if b.NameFiles {
		fields["buildMetadata"] = append(fields.List("buildMetadata"), "originAnnotations")
	}
	if s.MayHold(manifest.Secret) {
		// In a file, since kustomize runs inline transformers before the user's own.
		fields["transformers"] = append(fields.List("transformers"), add("hide-secrets.yaml", hideSecrets))
	}
	if hidesUnits {
		fields["transformers"] = append(fields.List("transformers"), add("hide-units.yaml", hideUnits))
	}
	if b.EmptySchema {
		fields["openapi"] = map[string]any{"path": add("schema.json", emptySchema)}
	}
	overlay.Images = b.overrideImages(fields.Maps("images"))
	files[name] = source.NewFile(manifest.Encode(fields))
	return nil
}

// scannedKustomization is the file that Flux generates for a directory without one.
func (b staged) scannedKustomization(files map[string]*source.File) manifest.Object {
	s := b.Survey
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
func (b staged) overrideImages(entries []manifest.Object) []manifest.Image {
	var rest []manifest.Image
	for _, image := range b.Survey.Overlay.Images {
		at := slices.IndexFunc(entries, func(entry manifest.Object) bool { return entry["name"] == image.Name })
		if at < 0 {
			rest = append(rest, image)
			continue
		}
		if !b.MergeImages || image.NewName != "" {
			entries[at]["newName"] = image.NewName
		}
		if !b.MergeImages || image.NewTag != "" || image.Digest != "" {
			entries[at]["newTag"], entries[at]["digest"] = image.NewTag, image.Digest
		}
		if !b.MergeImages {
			delete(entries[at], "tagSuffix")
		}
	}
	return rest
}
