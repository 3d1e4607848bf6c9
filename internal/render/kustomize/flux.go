package kustomize

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

const (
	specFile   = "kustomization.flux"
	batchDir   = "batch"
	ownerName  = manifest.KustomizeGroup + "/name"
	ownerSpace = manifest.KustomizeGroup + "/namespace"
)

// run builds the tasks in one process. Several go as the children of a made-up
// parent, named by their indexes, and their owner labels tell the output apart.
func (b *Builder) run(ctx context.Context, batch []*task) ([][]manifest.Object, error) {
	dir, err := b.Kit.Workspace.NewDir()
	if err != nil {
		return nil, err
	}
	defer dir.Remove()
	args, err := stageBatch(dir, batch)
	if err != nil {
		return nil, err
	}
	result, err := b.render(ctx, dir.Path(), args)
	if exit, ok := errors.AsType[*runner.ExitError](err); ok {
		return nil, batch[0].Survey.explain(exit, path.Join(dir.Path(), "0"))
	} else if err != nil {
		return nil, err
	}
	objects, err := manifest.Decode(result.Stdout)
	if err != nil {
		return nil, fmt.Errorf("the output of flux build: %s", err.Error())
	}
	outputs := make([][]manifest.Object, len(batch))
	for _, object := range objects {
		owner := 0
		if len(batch) > 1 {
			label := object.Text("metadata", "labels", ownerName)
			if label == batchDir {
				continue
			}
			if owner, err = strconv.Atoi(strings.TrimPrefix(label, "u")); err != nil || owner < 0 || owner >= len(batch) {
				return nil, errors.New("an object of the batch has no owner")
			}
		}
		unhide(object)
		outputs[owner] = append(outputs[owner], object.WithoutMetadata("labels", ownerName, ownerSpace))
	}
	return outputs, nil
}

func stageBatch(dir *tempfs.Dir, batch []*task) (args []string, err error) {
	var top manifest.Object
	var children []byte
	for i, t := range batch {
		name := manifest.ID{Namespace: privateSource, Name: "u" + strconv.Itoa(i)}
		if len(batch) == 1 && manifest.IsName(t.Name.Name) && manifest.IsName(t.Name.Namespace) {
			name = t.Name // it makes the logged command line recognisable
		}
		t.inBatch = len(batch) > 1
		if top, err = t.stage(dir, strconv.Itoa(i), name); err != nil {
			return nil, err
		}
		children = append(append(children, "---\n"...), manifest.Encode(top)...)
	}
	if len(batch) > 1 {
		top = newKustomization(manifest.ID{Namespace: privateSource, Name: batchDir}, map[string]any{"path": batchDir})
		args = []string{"--recursive", "--local-sources", path.Join(manifest.GitRepository, privateSource, privateSource) + "=."}
		if err := stageParent(dir, children, batch[0].withoutSchema); err != nil {
			return nil, err
		}
	}
	if batch[0].strict() {
		args = append(args, "--strict-substitute")
	}
	return append([]string{
		"build", "ks", top.ID().Name, "--namespace", top.ID().Namespace, "--path", top.Text("spec", "path"),
		"--kustomization-file", specFile, "--dry-run",
		"--ignore-paths", "!*", // the copy is already filtered as the artifact would be
	}, args...), dir.WriteFile(specFile, manifest.Encode(top), 0o600)
}

// render lets a run's first builds go ahead while flux is asked for its version, since only one version needs another flag.
func (b *Builder) render(ctx context.Context, dir string, args []string) (result runner.Result, err error) {
	flux := b.Kit.Flux
	isEarly := !flux.IsIdentified()
	if isEarly {
		result, err = flux.Render(ctx, dir, args)
	}
	version, versionErr := flux.SemVer(ctx)
	switch {
	case versionErr != nil:
		return result, versionErr
	case version.String() == "2.9.0": // that release alone has it on
		return flux.Render(ctx, dir, append(args, "--in-memory-build=false"))
	case isEarly:
		return result, err
	}
	return flux.Render(ctx, dir, args)
}

// stageParent shares the children's empty schema, since kustomize would otherwise load the real one after all.
func stageParent(dir *tempfs.Dir, children []byte, withoutSchema bool) error {
	err := dir.WriteFile(batchDir+"/children.yaml", children, 0o600)
	if err != nil || !withoutSchema {
		return err
	}
	return errors.Join(
		dir.WriteFile(batchDir+"/schema.json", []byte(emptySchema), 0o600),
		dir.WriteFile(batchDir+"/kustomization.yaml", []byte("{resources: [children.yaml], openapi: {path: schema.json}}"), 0o600))
}
