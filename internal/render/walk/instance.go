package walk

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// instanceRoot makes the Kustomization and the source that flux-operator would, with the instance's patches.
func (c *Cluster) instanceRoot(ctx context.Context, instance manifest.Object) (manifest.Object, error) {
	sync := instance.Map("spec", "sync")
	namespace := cmp.Or(instance.ID().Namespace, manifest.FluxSystem)
	from := manifest.Reference{Kind: cmp.Or(sync.Text("kind"), manifest.GitRepository), Name: cmp.Or(sync.Text("name"), namespace)}.Source(namespace)
	refField := "name"
	if from.Kind == manifest.OCIRepository {
		refField = "tag"
	}
	objects := []manifest.Object{newRoot(from, from, c.rootDir), {
		"apiVersion": manifest.SourceGroup + "/v1", "kind": from.Kind,
		"metadata": map[string]any{"name": from.Name, "namespace": namespace},
		"spec":     map[string]any{"url": sync.Text("url"), "interval": "1m", "ref": map[string]any{refField: sync.Text("ref")}},
	}}
	if secret := sync.Text("pullSecret"); secret != "" {
		objects[1] = objects[1].With(secret, "spec", "secretRef", "name")
	}
	var patches []manifest.Patch
	_ = manifest.Convert(instance.Get("spec", "kustomize", "patches"), &patches) // the schema check reports a bad one
	patches = slices.DeleteFunc(patches, func(patch manifest.Patch) bool { return !mayPatch(patch, manifest.Kustomization, from.Kind) })
	if len(patches) > 0 {
		patched, err := c.walker.kustomize.Patch(ctx, instance.ID(), objects, patches, nil)
		if err != nil {
			return nil, &manifest.FileError{File: c.dir, Err: fmt.Errorf("the patches of the FluxInstance: %w", err)}
		}
		objects = append(objects, patched...)
	}
	for _, object := range objects {
		c.seed[object.ID()] = object
	}
	return c.seed[objects[0].ID()], nil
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
