package kustomize

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

const (
	specFile   = "kustomization.flux"
	ownerName  = manifest.KustomizeGroup + "/name"
	ownerSpace = manifest.KustomizeGroup + "/namespace"
)

// Build runs one build in a process of its own.
func Build(ctx context.Context, kit *tools.Kit, build job.Build) ([]manifest.Object, error) {
	name := manifest.ID{Namespace: privateSource, Name: "unit"}
	if manifest.IsName(build.Name.Name) && manifest.IsName(build.Name.Namespace) {
		name = build.Name // it makes the logged command line recognisable
	}
	objects, err := runFlux(ctx, kit, build, func(dir *tempfs.Dir) (manifest.Object, []string, error) {
		top, err := staged{Build: build}.stage(dir, "0", name)
		return top, nil, err
	})
	for i, object := range objects {
		objects[i] = unlabelled(object)
	}
	return objects, err
}

// runFlux builds the Kustomization that stage returns, with its flags. A failure is explained by the files of first.
func runFlux(ctx context.Context, kit *tools.Kit, first job.Build, stage func(*tempfs.Dir) (manifest.Object, []string, error)) ([]manifest.Object, error) {
	dir, err := kit.Workspace.NewDir()
	if err != nil {
		return nil, err
	}
	defer dir.Remove()
	top, flags, err := stage(dir)
	if err == nil {
		err = dir.WriteFile(specFile, manifest.Encode(top), 0o600)
	}
	if err != nil {
		return nil, err
	}
	args := append([]string{
		"build", "ks", top.ID().Name, "--namespace", top.ID().Namespace, "--path", top.Text("spec", "path"),
		"--kustomization-file", specFile, "--dry-run",
		"--ignore-paths", "!*", // the copy is already filtered as the artifact would be
	}, flags...)
	if first.IsStrict() {
		args = append(args, "--strict-substitute")
	}
	result, err := render(ctx, kit.Flux, dir.Path(), args)
	if exit, ok := errors.AsType[*runner.ExitError](err); ok {
		return nil, explain(first.Survey, exit, path.Join(dir.Path(), "0"))
	} else if err != nil {
		return nil, err
	}
	objects, err := manifest.Decode(result.Stdout)
	if err != nil {
		return nil, fmt.Errorf("the output of flux build: %s", err.Error())
	}
	return objects, nil
}

// unlabelled is an object of flux's output as the build itself made it.
func unlabelled(object manifest.Object) manifest.Object {
	unhide(object)
	return object.WithoutMetadata("labels", ownerName, ownerSpace)
}

// render lets a run's first builds go ahead while flux is asked for its version, since only one version needs another flag.
func render(ctx context.Context, flux *tools.Tool, dir string, args []string) (result runner.Result, err error) {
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
