// Package forecast reads from the files what the walk could not find out by building: where the units below one lead.
package forecast

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Repository is the files of one side, as one cluster sees them.
type Repository struct {
	Index *discover.Index
	Tree  *source.Tree
	// Self is the name of the source that is known to be this repository.
	Self string
	// IsElsewhere holds for a source that is known not to be.
	IsElsewhere func(manifest.ID) bool
}

// Below covers a unit that did not render, or else the units that it applies to another cluster, which are not followed.
func (r Repository) Below(u *model.Unit) map[manifest.ID]model.Hidden {
	if u.Unrendered() {
		return map[manifest.ID]model.Hidden{u.ID: r.behindUnrendered(u)}
	}
	if u.Destination() == "" {
		return nil
	}
	found := map[manifest.ID]model.Hidden{}
	for _, object := range u.Objects {
		if id := object.ID(); id.IsUnit() {
			f := r.newForecast()
			f.follow(object.Object)
			found[id] = f.belowEmitter(u)
		}
	}
	return found
}

func (r Repository) behindUnrendered(u *model.Unit) model.Hidden {
	f := r.newForecast()
	if u.Survey == nil {
		f.follow(u.Manifest)
		if u.Chart.EmitsUnits {
			f.followChart(u)
		}
		f.Names = nil // its own references are in its key
		return f.Hidden
	}
	for _, object := range u.Survey.Objects(discover.RoleResource) {
		f.follow(object)
	}
	// A patch can point a Kustomization anywhere, and a remote base can hold one.
	if u.MayEmit() || len(u.Survey.Remotes) > 0 {
		f.MayRead = append(f.MayRead, "")
	}
	return f.Hidden
}

// FilesOfOthers is what the clusters of a repository, other than these, read as far as their files tell.
func FilesOfOthers(index *discover.Index, tree *source.Tree, dirs []string) model.Paths {
	f := Repository{Index: index, Tree: tree, IsElsewhere: func(manifest.ID) bool { return false }}.newForecast()
	roots, _ := index.Roots(tree, ".") // it succeeded for this side before
	for _, root := range roots {
		if root.Dir != "." && !slices.Contains(dirs, root.Dir) {
			f.followBuild(discover.Build{Dir: root.Dir})
		}
	}
	return f.Reads
}

// forecast follows manifests through a repository's files.
type forecast struct {
	Repository
	model.Hidden
	seen map[string]bool
}

func (r Repository) newForecast() *forecast { return &forecast{Repository: r, seen: map[string]bool{}} }

// belowEmitter loosens what a chart's units read. Charts are rendered for them only when a file that nothing reads has changed.
func (f *forecast) belowEmitter(emitter *model.Unit) model.Hidden {
	if emitter.IsRelease() {
		return model.Hidden{MayRead: slices.Concat(f.Reads, f.MayRead), Emitter: emitter.ID}
	}
	return model.Hidden{Reads: f.Reads, MayRead: f.MayRead, Emitter: emitter.ID}
}

func (f *forecast) follow(object manifest.Object) {
	if !object.ID().IsUnit() {
		return
	}
	from, _ := object.SourceRef()
	f.Names = append(f.Names, from.Name)
	for _, reference := range slices.Concat(object.Maps("spec", "valuesFrom"), object.Maps("spec", "postBuild", "substituteFrom")) {
		f.Names = append(f.Names, reference.Text("name"))
	}
	switch object.Kind() {
	case manifest.ResourceSet:
		f.Reads = append(f.Reads, f.pathsIn(object["spec"])...)
	case manifest.HelmRelease:
		f.MayRead = append(f.MayRead, f.pathsIn(object.Get("spec", "values"))...)
		if chart := object.Map("spec", "chart", "spec"); from.Kind != manifest.HelmRepository && !f.IsElsewhere(from) {
			for _, name := range append(chart.Texts("valuesFiles"), chart.Text("chart")) {
				f.Reads = append(f.Reads, f.startOf(name)...)
			}
		}
	case manifest.Kustomization:
		if !f.IsElsewhere(from) {
			f.followPath(object, from)
		}
	}
}

// followChart covers the units that a release made when its chart last rendered. Its templates and values name most of their paths.
func (f *forecast) followChart(release *model.Unit) {
	f.MayRead = append(f.MayRead, "")
	starts := f.pathsIn(map[string]any(release.Chart.Values))
	for _, name := range release.Files {
		if data, _ := f.Tree.ReadFile(name); model.TraitsOf(data).EmitsUnits || path.Base(name) == "values.yaml" { // it was read with the chart
			starts = append(starts, f.pathsInText(data)...)
		}
	}
	f.Reads = append(f.Reads, starts...)
	for _, start := range starts {
		if dir := path.Clean(start); f.Tree.IsDir(dir) {
			f.followBuild(discover.Build{Dir: dir})
		}
	}
}

func (f *forecast) followPath(object manifest.Object, from manifest.ID) {
	dir := object.Path()
	components := object.Texts("spec", "components")
	switch key := fmt.Sprint(dir, components); {
	case dir == "." && from.Name != f.Self: // every source has a top directory
		f.MayRead = append(f.MayRead, "")
	case !f.Tree.IsDir(dir):
		f.Reads = append(f.Reads, f.startOf(dir)...)
	case !f.seen[key]:
		f.seen[key] = true
		f.followBuild(discover.Build{Dir: dir, Components: components, IgnoreMissingComponents: true})
	}
}

func (f *forecast) followBuild(build discover.Build) {
	inputs, _ := f.Index.Inputs(f.Tree, build) // what was found before a fault still counts
	f.Reads = append(f.Reads, inputs.Files...)
	for _, document := range inputs.Documents {
		if fields, isMap := document.Content.(map[string]any); isMap && document.Role == discover.RoleResource {
			f.follow(fields)
		}
	}
}

// startOf is as much of a path as is certain: all of it if it exists, and else what comes before its first unknown part.
func (f *forecast) startOf(written string) model.Paths {
	name := paths.Clean(written)
	switch {
	case name == ".":
		return nil
	case f.Tree.Has(name):
		return model.Paths{name}
	case f.Tree.IsDir(name):
		return model.Paths{name + "/"}
	}
	at := unknownPart().FindStringIndex(name)
	if at == nil {
		return nil
	}
	if at[0] == 0 {
		f.MayRead = append(f.MayRead, "")
		return nil
	}
	return model.Paths{name[:at[0]]}
}

// pathsIn finds the paths of this repository in a template or in values.
func (f *forecast) pathsIn(value any) model.Paths { return f.pathsInText(manifest.Encode(value)) }

func (f *forecast) pathsInText(text []byte) model.Paths {
	var found model.Paths
	for _, match := range pathField().FindAllSubmatch(text, -1) {
		if written := string(match[1]); !strings.HasPrefix(written, "/") { // that is one in a container or a URL
			found = append(found, f.startOf(written)...)
		}
	}
	return found
}

// The patterns are compiled on first use, to keep start-up short.
var (
	unknownPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$|<<|\{\{|` + secret.StandInPrefix) })
	pathField   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:path|chart): *\\?["']?([^\s"'\\,]+)`) })
)
