package bootstrap

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
)

// builtInstance prefers the FluxInstance of the seed, which has its patches, to the one that a file gives. Either may be nil.
func (s *search) builtInstance(instance manifest.Object) manifest.Object {
	for _, id := range s.seedIDs(manifest.OperatorGroup, manifest.FluxInstance) {
		built := s.seed[id]
		if instance == nil || s.isOwnPath(built.Text("spec", "sync", "kind"), built.Text("spec", "sync", "path")) {
			instance = built
		}
	}
	return instance
}

// instanceRoot makes the Kustomization and the source that flux-operator would, with the instance's patches.
func (s *search) instanceRoot(ctx context.Context, instance manifest.Object) (manifest.Object, error) {
	sync := instance.Map("spec", "sync")
	namespace := cmp.Or(instance.ID().Namespace, manifest.FluxSystem)
	from := manifest.Reference{Kind: cmp.Or(sync.Text("kind"), manifest.GitRepository), Name: cmp.Or(sync.Text("name"), namespace)}.Source(namespace)
	refField := "name"
	if from.Kind == manifest.OCIRepository {
		refField = "tag"
	}
	objects := []manifest.Object{newRoot(from, from, s.RootDir), {
		"apiVersion": manifest.SourceGroup + "/v1", "kind": from.Kind,
		"metadata": map[string]any{"name": from.Name, "namespace": namespace},
		"spec":     map[string]any{"url": sync.Text("url"), "interval": "1m", "ref": map[string]any{refField: sync.Text("ref")}},
	}}
	if name := sync.Text("pullSecret"); name != "" {
		objects[1] = objects[1].With(name, "spec", "secretRef", "name")
	}
	var patches []manifest.Patch
	_ = manifest.Convert(instance.Get("spec", "kustomize", "patches"), &patches) // the schema check reports a bad one
	patches = lists.Filter(patches, func(patch manifest.Patch) bool { return mayPatch(patch, manifest.Kustomization, from.Kind) })
	if len(patches) > 0 {
		patched, err := job.Patch(ctx, s.finder.Runner, instance.ID(), objects, manifest.Overlay{Patches: patches})
		if err != nil {
			return nil, &manifest.FileError{File: s.Dir, Err: fmt.Errorf("the patches of the FluxInstance: %w", err)}
		}
		objects = append(objects, patched...)
	}
	for _, object := range objects {
		s.seed[object.ID()] = object
	}
	return s.seed[objects[0].ID()], nil
}

// mayPatch leaves out the patches for Flux's own Deployments, which are not rendered.
func mayPatch(patch manifest.Patch, kinds ...string) bool {
	pattern := manifest.Object(patch.Target).Text("kind")
	if patch.Target == nil {
		fields, _ := manifest.DecodeMap([]byte(patch.Patch)) // with no target and no kind it patches nothing
		return slices.Contains(kinds, fields.Kind())
	} else if pattern == "" {
		return strings.Contains(manifest.Object(patch.Target).Text("group"), "fluxcd.io") || manifest.Object(patch.Target).Text("name") == manifest.FluxSystem
	}
	compiled, err := regexp.Compile("^(?:" + pattern + ")$")
	return err == nil && slices.ContainsFunc(kinds, compiled.MatchString)
}
