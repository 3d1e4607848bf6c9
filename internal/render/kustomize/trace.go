package kustomize

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Trace is a build before substitution. It is empty if that fails.
type Trace struct {
	Written []model.Object
	// Files has the path in the artifact of each object of the output.
	Files []string
}

// BuildTraced is Build, with a trace of each job.
func (b *Builder) BuildTraced(ctx context.Context, jobs []Job) ([]Result, []Trace) {
	unsubstituted := make([]Job, len(jobs))
	indexes := make([]*fileIndex, len(jobs))
	for i, job := range jobs {
		if !b.Kit.NoShortcuts {
			indexes[i] = job.Survey.indexFiles()
		}
		unsubstituted[i] = job.withoutVariables()
		if indexes[i] == nil {
			b.Kit.Log.Debug("traced", "unit", job.Name, "why", "kustomize has to name the files of its objects")
			unsubstituted[i].traceOrigins = true
		}
	}
	results := b.Build(ctx, slices.Concat(unsubstituted, jobs))
	traces := make([]Trace, len(jobs))
	tools.Each(b.Kit, unsubstituted, func(i int, job Job) {
		if results[i].Err != nil {
			return
		}
		for _, object := range results[i].Objects {
			traces[i].Files = append(traces[i].Files, job.Survey.fileOf(object, indexes[i]))
		}
		traces[i].Written = job.WithOrigins(results[i].Objects, traces[i].Files)
	})
	return results[len(jobs):], traces
}

// fileIndex tells an object's file from its kind, where one file has all of that kind, and else from its name too.
type fileIndex struct {
	byKind map[string]string
	byName map[manifest.ID]string
}

// indexFiles is nil if kinds and names leave any doubt. kustomize then has
// to name the files, which makes a build twice as slow, and of no other use.
func (s *Survey) indexFiles() *fileIndex {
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

func (s *Survey) fileOf(object manifest.Object, index *fileIndex) string {
	if index == nil {
		return s.tracedFile(object)
	}
	return cmp.Or(index.byKind[object.Kind()], index.byName[kindAndName(object)])
}

// tracedFile is the path in the artifact that kustomize gives as an object's origin.
func (s *Survey) tracedFile(object manifest.Object) string {
	text := object.Text("metadata", "annotations", "config.kubernetes.io/origin")
	if name, isPath := strings.CutPrefix(strings.TrimSpace(text), "path: "); isPath && !strings.ContainsAny(name, " \n\"'") {
		return path.Join(s.Dir, name) // as nearly all are, which spares parsing them
	}
	origin, _ := manifest.DecodeMap([]byte(text)) // none gives no file
	return path.Join(s.Dir, origin.Text("path")+origin.Text("configuredIn"))
}
