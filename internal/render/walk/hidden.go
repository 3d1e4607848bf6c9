package walk

import (
	"fmt"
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

// This file reads from the files what the walk could not find out by building: where the units below one lead.

// hidden covers the units that did not render, and those that are not followed.
func (s *Sides) hidden() map[manifest.ID]model.Hidden {
	all := map[manifest.ID]model.Hidden{}
	for _, c := range []*Cluster{s.before, s.after} {
		if c == nil {
			continue
		}
		for _, u := range c.ordered {
			if u.hiddenAt != u.revisions {
				u.hidden = c.hiddenBelow(u)
				u.hiddenAt = u.revisions
			}
			for id, own := range u.hidden {
				other := all[id]
				all[id] = model.Hidden{
					Reads: slices.Concat(other.Reads, own.Reads), MayRead: slices.Concat(other.MayRead, own.MayRead),
					Names: slices.Concat(other.Names, own.Names), Emitter: own.Emitter,
				}
			}
		}
	}
	return all
}

func (c *Cluster) hiddenBelow(u *unit) map[manifest.ID]model.Hidden {
	if u.Unrendered() {
		return map[manifest.ID]model.Hidden{u.ID: c.behindUnrendered(u)}
	}
	if u.Destination() == "" {
		return nil
	}
	found := map[manifest.ID]model.Hidden{}
	for _, object := range u.Objects {
		if id := object.ID(); id.IsUnit() {
			f := c.newForecast()
			f.follow(object.Object)
			found[id] = f.belowEmitter(u)
		}
	}
	return found
}

func (c *Cluster) behindUnrendered(u *unit) model.Hidden {
	f := c.newForecast()
	if u.Survey == nil {
		f.follow(u.Manifest)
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

// forecast follows manifests through this repository's files.
type forecast struct {
	model.Hidden
	walker *Walker
	tree   *source.Tree
	// isElsewhere holds for a source that is known not to be this repository.
	isElsewhere func(manifest.ID) bool
	// self is the name of the source that is known to be.
	self string
	seen map[string]bool
}

func (c *Cluster) newForecast() *forecast {
	return &forecast{walker: c.walker, tree: c.side.Tree, isElsewhere: c.isAnotherRepository, self: c.self.Name, seen: map[string]bool{}}
}

func (c *Cluster) isAnotherRepository(id manifest.ID) bool {
	mayBeFilledFromHere := id.Kind == manifest.Bucket || id.Kind == manifest.ExternalArtifact
	if id == c.self || mayBeFilledFromHere || c.side.mapping(id) != nil {
		return false
	}
	a := c.askAside()
	spec, _ := manifest.Spec[manifest.SourceSpec](a.object(id)) // a broken one may be any
	return spec.URL != "" && !a.isThisRepository(id, spec)
}

// belowEmitter loosens what a chart's units read. Charts are rendered for them only when a file that nothing reads has changed.
func (f *forecast) belowEmitter(emitter *unit) model.Hidden {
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
		if chart := object.Map("spec", "chart", "spec"); from.Kind != manifest.HelmRepository && !f.isElsewhere(from) {
			for _, name := range append(chart.Texts("valuesFiles"), chart.Text("chart")) {
				f.Reads = append(f.Reads, f.startOf(name)...)
			}
		}
	case manifest.Kustomization:
		if !f.isElsewhere(from) {
			f.followPath(object, from)
		}
	}
}

func (f *forecast) followPath(object manifest.Object, from manifest.ID) {
	dir := object.Path()
	components := object.Texts("spec", "components")
	switch key := fmt.Sprint(dir, components); {
	case dir == "." && from.Name != f.self: // every source has a top directory
		f.MayRead = append(f.MayRead, "")
	case !f.tree.IsDir(dir):
		f.Reads = append(f.Reads, f.startOf(dir)...)
	case !f.seen[key]:
		f.seen[key] = true
		f.followBuild(discover.Build{Dir: dir, Components: components, IgnoreMissingComponents: true})
	}
}

func (f *forecast) followBuild(build discover.Build) {
	inputs, _ := f.walker.index.Inputs(f.tree, build) // what was found before a fault still counts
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
	case f.tree.Has(name):
		return model.Paths{name}
	case f.tree.IsDir(name):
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
func (f *forecast) pathsIn(value any) model.Paths {
	var paths model.Paths
	for _, match := range pathField().FindAllSubmatch(manifest.Encode(value), -1) {
		if written := string(match[1]); !strings.HasPrefix(written, "/") { // that is one in a container or a URL
			paths = append(paths, f.startOf(written)...)
		}
	}
	return paths
}

// The patterns are compiled on first use, to keep start-up short.
var (
	unknownPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$|<<|` + secret.StandInPrefix) })
	pathField   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:path|chart): *\\?["']?([^\s"'\\,]+)`) })
)

// FilesOfOthers is what the clusters of a side, other than these, read as far as their files tell.
func (w *Walker) FilesOfOthers(side *Side, dirs []string) model.Paths {
	f := &forecast{walker: w, tree: side.Tree, isElsewhere: func(manifest.ID) bool { return false }, seen: map[string]bool{}}
	roots, _ := w.index.Roots(side.Tree, ".") // it succeeded for this side before
	for _, root := range roots {
		if root.Dir != "." && !slices.Contains(dirs, root.Dir) {
			f.followBuild(discover.Build{Dir: root.Dir})
		}
	}
	return f.Reads
}
