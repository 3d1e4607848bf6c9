package reconcile

import (
	"cmp"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// This file is the one place that says which declaration an object of a build comes from.

// declaration is an object as a file gives it.
type declaration struct {
	path      string // in the artifact
	written   manifest.ID
	name      string // after substitution
	generated bool
}

// withOrigins pairs a build's objects with their origins. files, if a trace has found them, has the path of each. Otherwise their names decide.
func withOrigins(build job.Build, objects []manifest.Object, files []string) []model.Object {
	byName := map[manifest.ID][]declaration{}
	byKind := map[string][]declaration{}
	for _, document := range build.Survey.Documents {
		fields, _ := document.Content.(map[string]any)
		if document.Role != discover.RoleResource {
			continue
		}
		id := manifest.Object(fields).ID()
		d := declaration{path: document.File, written: id, name: substitute.Expand(id.Name, build.Variables), generated: document.Generated}
		key := manifest.ID{Kind: id.Kind, Name: d.name}
		byName[key] = append(byName[key], d)
		byKind[id.Kind] = append(byKind[id.Kind], d)
	}
	placed := make([]model.Object, len(objects))
	for i, object := range objects {
		id := object.ID()
		inFile := func(declaration) bool { return true }
		file := ""
		if len(files) == len(objects) {
			file = files[i]
			inFile = func(d declaration) bool { return d.path == file }
		}
		best, found := nearest(id, byName[manifest.ID{Kind: id.Kind, Name: id.Name}], inFile)
		if !found {
			best, _ = nearest(id, byKind[id.Kind], inFile)
		}
		stem, endsLikeHash := id.WithoutHash()
		placed[i] = model.Object{Object: object, Origin: model.Origin{
			File:    build.Survey.Artifact.Origin(cmp.Or(file, best.path)),
			Written: best.written,
			Hashed:  endsLikeHash && best.generated && strings.Contains(stem.Name, best.name),
		}}
	}
	return placed
}

// nearest returns the declaration with the longest name that the object's could have been made from.
func nearest(id manifest.ID, candidates []declaration, inFile func(declaration) bool) (best declaration, found bool) {
	best.written.Kind = id.Kind
	highest := -1
	for _, d := range candidates {
		score := 2 * len(d.name)
		if d.written.Namespace == id.Namespace {
			score++
		}
		if score > highest && inFile(d) && strings.Contains(id.Name, d.name) {
			best, highest = d, score
		}
	}
	return best, highest >= 0
}
