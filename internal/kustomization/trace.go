package kustomization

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
	known := make([]map[manifest.ID]string, len(jobs))
	for i, job := range jobs {
		if !b.Kit.NoShortcuts {
			known[i] = job.Survey.filesByName()
		}
		unsubstituted[i] = job.withoutVariables()
		if known[i] == nil {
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
			traces[i].Files = append(traces[i].Files, job.Survey.fileOf(object, known[i]))
		}
		traces[i].Written = job.WithOrigins(results[i].Objects, traces[i].Files)
	})
	return results[len(jobs):], traces
}

// filesByName has the file of each object under its kind, or under its kind and name. It is nil if those
// leave any doubt. kustomize then has to name the files, which makes a build twice as slow, and of no other use.
func (s *Survey) filesByName() map[manifest.ID]string {
	if s.Incomplete || len(s.Remotes) > 0 || s.MayRewrite("/kind") {
		return nil
	}
	files := map[manifest.ID]string{}
	isShared := map[manifest.ID]bool{}
	for file, object := range s.Objects(discover.RoleResource) {
		for _, key := range keysOf(object) {
			if other, isTaken := files[key]; isTaken && other != file {
				isShared[key] = true
			}
			files[key] = file
		}
	}
	mayRename := s.Affixes || s.MayRewrite("/metadata/name")
	for key := range isShared {
		// Setting a namespace renames a Namespace.
		if key.Name != "" || mayRename || key.Kind == manifest.Namespace {
			return nil
		}
		delete(files, key)
	}
	return files
}

func keysOf(object manifest.Object) []manifest.ID {
	id := object.ID()
	return []manifest.ID{{Kind: id.Kind}, {Kind: id.Kind, Name: id.Name}}
}

func (s *Survey) fileOf(object manifest.Object, known map[manifest.ID]string) string {
	if known == nil {
		return s.tracedFile(object)
	}
	keys := keysOf(object)
	return cmp.Or(known[keys[0]], known[keys[1]])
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
