package run

import (
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
)

// EmptySchema spares flux the loading of kustomize's schema of the built-in kinds, which takes longer than most builds.
func EmptySchema(_ *Runner, next Stage) Stage {
	return func(ctx context.Context, tasks []task) {
		tasks = slices.Clone(tasks)
		for i, t := range tasks {
			if build, isBuild := t.Spec.(job.Build); isBuild && schemaIsWasted(build.Survey) {
				build.EmptySchema = true
				tasks[i].Spec = build
			}
		}
		next(ctx, tasks)
	}
}

// schemaIsWasted reports whether kustomize would load it for nothing. Any strategic-merge patch loads it, but one on a Flux kind finds no entry there.
func schemaIsWasted(s *job.Surveyed) bool {
	fluxKinds := []string{manifest.Kustomization, manifest.HelmRelease, manifest.HelmRepository, manifest.GitRepository, manifest.OCIRepository}
	merges := false
	for _, patch := range s.Patches() {
		fields, isMerge := patch.Content.(map[string]any)
		if !isMerge {
			continue
		}
		if patch.Target != nil {
			fields = patch.Target
		}
		if !slices.Contains(fluxKinds, manifest.Object(fields).Kind()) {
			return false
		}
		merges = true
	}
	understood := !s.CustomSchema && !s.Incomplete && !s.MayRewrite("/kind")
	return merges && understood
}
