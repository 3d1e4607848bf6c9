package reach

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// This file finds the units whose keys are equal, and that are not the same for all that: a change can reach what lies hidden below them.

func (r *Reach) mayHideChange(u *model.Unit) bool {
	switch {
	case !u.Unrendered():
		return false
	case u.Parent == nil || u.Failure.Blame == model.Machine:
		return true
	case r.through(u.ID) != "":
		return true
	}
	return u.Survey != nil && r.scope.Selection.WantsReleases() && r.releases.namesReferenceOf(u)
}

// through returns a changed file or object that something hidden below a unit may read, or "".
func (r *Reach) through(id manifest.ID) string {
	hidden := r.Hidden[id]
	if files := slices.Concat(r.scope.Change.within(hidden.Reads), hidden.MayRead.Covered(r.scope.Unread)); len(files) > 0 {
		return files[0]
	}
	if at := slices.IndexFunc(r.releases.changed, func(changed manifest.ID) bool { return hidden.MayName(changed.Name) }); at >= 0 {
		return r.releases.changed[at].String()
	}
	return ""
}

func (r *Reach) unfollowed() []model.Unfollowed {
	var found []model.Unfollowed
	for _, id := range slices.SortedFunc(maps.Keys(r.Hidden), manifest.ID.Compare) {
		emitter := r.Hidden[id].Emitter
		if !r.Pair(emitter).Either(r.covers) {
			continue
		}
		if file := r.through(id); file != "" {
			found = append(found, model.Unfollowed{ID: id, Emitter: emitter, File: file})
		}
	}
	return found
}

// ChartsMayLeadHere looks for a sign that a chart emits units which read this repository:
// a template that names one of their kinds, or a value that is the path of a directory.
func ChartsMayLeadHere(sides model.Sides) bool {
	side := sides.Latest()
	for _, name := range side.Files.Names() {
		chart, _, isTemplate := strings.Cut("/"+name, "/templates/")
		if !isTemplate || !side.Files.Has(strings.TrimPrefix(chart+"/Chart.yaml", "/")) {
			continue
		}
		data, _ := side.Files.ReadFile(name) // rendering reports one that cannot be read
		if bytes.Contains(data, []byte(manifest.KustomizeGroup+"/v")) || bytes.Contains(data, []byte(manifest.HelmGroup+"/v")) {
			return true
		}
	}
	// The values of flux-operator's instance name the cluster itself, which is followed already.
	leadsOn := func(written string) bool {
		dir := paths.Clean(written)
		return isRelative(written) && dir != side.RootDir && (side.Files.IsDir(dir) || strings.Contains(dir, "${"))
	}
	for _, u := range side.Select(func(u *model.Unit) bool { return u.Survey != nil }) {
		for _, document := range u.Survey.Documents {
			fields, _ := document.Content.(map[string]any)
			if hasPath(manifest.Object(fields).Get("spec", "values"), leadsOn) {
				return true
			}
		}
	}
	return false
}

func hasPath(value any, holds func(string) bool) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return hasPath(item, holds) })
	case map[string]any:
		for _, field := range value {
			if hasPath(field, holds) {
				return true
			}
		}
		return holds(manifest.Object(value).Text("path"))
	}
	return false
}

func isRelative(text string) bool { return text != "" && !strings.HasPrefix(text, "/") }
