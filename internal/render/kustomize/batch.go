package kustomize

import (
	"context"
	"errors"
	"path"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

const batchDir = "batch"

// Batch is builds that share one process. They must agree in IsStrict and EmptySchema. Its value is the output of each.
type Batch []job.Build

// Key implements job.Spec.
func (b Batch) Key() cache.Key {
	var keys []cache.Key
	for _, build := range b {
		keys = append(keys, build.Key())
	}
	return cache.KeyOf("batch", keys)
}

// FitsBatch needs any Kustomizations to be hidden from flux, which would descend into them.
// They go under another kind, which a configuration for references to names would miss, and build metadata would record.
func FitsBatch(s *job.Surveyed) bool {
	if s.CustomSchema || s.Incomplete || s.MayRewrite("/kind") {
		return false
	}
	if !s.MayEmit() {
		return true
	}
	return len(s.Overlay.BuildMetadata) == 0 && !s.HasSetting("configurations", "crds", "buildmetadata")
}

// Run builds them as the children of a made-up parent. They are named by their indexes, and their owner labels tell the output apart.
func (b Batch) Run(ctx context.Context, kit *tools.Kit) ([][]manifest.Object, error) {
	objects, err := runFlux(ctx, kit, b[0], b.stage)
	if err != nil {
		return nil, err
	}
	outputs := make([][]manifest.Object, len(b))
	for _, object := range objects {
		label := object.Text("metadata", "labels", ownerName)
		if label == batchDir {
			continue
		}
		owner, err := strconv.Atoi(strings.TrimPrefix(label, "u"))
		if err != nil || owner < 0 || owner >= len(b) {
			return nil, errors.New("an object of the batch has no owner")
		}
		outputs[owner] = append(outputs[owner], unlabelled(object))
	}
	return outputs, nil
}

func (b Batch) stage(dir *tempfs.Dir) (parent manifest.Object, flags []string, err error) {
	var children []byte
	for i, build := range b {
		name := manifest.ID{Namespace: privateSource, Name: "u" + strconv.Itoa(i)}
		child, err := staged{Build: build, inBatch: true}.stage(dir, strconv.Itoa(i), name)
		if err != nil {
			return nil, nil, err
		}
		children = append(children, "---\n"...)
		children = append(children, manifest.Encode(child)...)
	}
	parent = newKustomization(manifest.ID{Namespace: privateSource, Name: batchDir}, map[string]any{"path": batchDir})
	flags = []string{"--recursive", "--local-sources", path.Join(manifest.GitRepository, privateSource, privateSource) + "=."}
	return parent, flags, stageParent(dir, children, b[0].EmptySchema)
}

// stageParent shares the children's empty schema, since kustomize would otherwise load the real one after all.
func stageParent(dir *tempfs.Dir, children []byte, hasEmptySchema bool) error {
	err := dir.WriteFile(batchDir+"/children.yaml", children, 0o600)
	if err != nil || !hasEmptySchema {
		return err
	}
	return errors.Join(
		dir.WriteFile(batchDir+"/schema.json", []byte(emptySchema), 0o600),
		dir.WriteFile(batchDir+"/kustomization.yaml", []byte("{resources: [children.yaml], openapi: {path: schema.json}}"), 0o600))
}
