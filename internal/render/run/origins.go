package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// OriginsByName traces a build by the kinds and names in its files, where those leave no doubt. A build in
// which kustomize names the files takes twice as long, and is of no other use.
func OriginsByName(r *Runner, next Stage) Stage {
	return func(ctx context.Context, tasks []task) {
		tasks = slices.Clone(tasks)
		for i, t := range tasks {
			trace, isTrace := t.Spec.(job.Trace)
			if !isTrace {
				continue
			}
			if index := indexFiles(trace.Build.Survey); index != nil {
				tasks[i] = traced(t, trace.Build.WithoutVariables(), index.fileOf)
			} else {
				r.Kit.Log.Debug("traced", "unit", trace.Build.Name, "why", "kustomize has to name the files of its objects")
				tasks[i] = tracedByKustomize(t, trace)
			}
		}
		next(ctx, tasks)
	}
}

// fileIndex tells an object's file from its kind, where one file has all of that kind, and else from its name too.
type fileIndex struct {
	byKind map[string]string
	byName map[manifest.ID]string
}

// indexFiles is nil if kinds and names leave any doubt.
func indexFiles(s *job.Surveyed) *fileIndex {
	if s.Incomplete || len(s.Remotes) > 0 || s.MayRewrite("/kind") {
		return nil
	}
	index := &fileIndex{byKind: map[string]string{}, byName: map[manifest.ID]string{}}
	isSpread := map[string]bool{}
	for file, object := range s.Objects(discover.RoleResource) {
		name := kindAndName(object)
		if other, isTaken := index.byName[name]; isTaken && other != file {
			return nil
		}
		if other, isTaken := index.byKind[name.Kind]; isTaken && other != file {
			isSpread[name.Kind] = true
		}
		index.byName[name] = file
		index.byKind[name.Kind] = file
	}
	mayRename := s.Affixes || s.MayRewrite("/metadata/name")
	for kind := range isSpread {
		if mayRename || kind == manifest.Namespace { // setting a namespace renames a Namespace
			return nil
		}
		delete(index.byKind, kind)
	}
	return index
}

func kindAndName(object manifest.Object) manifest.ID {
	return manifest.ID{Kind: object.Kind(), Name: object.ID().Name}
}

func (index *fileIndex) fileOf(object manifest.Object) string {
	return cmp.Or(index.byKind[object.Kind()], index.byName[kindAndName(object)])
}
