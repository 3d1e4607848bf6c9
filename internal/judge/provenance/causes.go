package provenance

import (
	"cmp"
	"path"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// Causes finds the edits behind changed objects, from what has been rendered already.
type Causes struct {
	model.Sides
	edits  map[string][]edit
	inputs map[manifest.ID][]edit
	texts  map[textKey]text
}

type textKey struct {
	side *model.Snapshot
	file string
}

type text struct {
	lines     []manifest.Line
	positions manifest.Positions
}

// Version is an object on one side, with its unit. Both are nil on a side that lacks it.
type Version struct {
	Unit   *model.Unit
	Origin *model.Origin
}

// NewCauses needs both sides.
func NewCauses(sides model.Sides) *Causes {
	return &Causes{Sides: sides, edits: map[string][]edit{}, inputs: map[manifest.ID][]edit{}, texts: map[textKey]text{}}
}

// maxComparisons bounds the narrowing for one object, which holds each of its fields against each edit.
const maxComparisons = 1_000_000

// Field is a value that changes in an object, as text.
type Field struct{ Path, Before, After string }

// Of returns the edits behind a change of an object. certain is false if it could only be narrowed to these, of which one or more are the cause.
func (c *Causes) Of(before, after Version, fields []Field) (found []Edit, certain bool) {
	u := cmp.Or(after.Unit, before.Unit)
	own := c.inDocument(before, after)
	candidates := slices.Concat(own, c.behind(u.ID), c.inGenerated(before, after))
	switch isUpdate := before.Unit != nil && after.Unit != nil; {
	case isUpdate:
	case !c.Pair(u.ID).HasBoth(): // it comes or goes with its unit
		candidates = c.behind(u.ID)
	case len(own) > 0 && !u.IsRelease():
		candidates = own
	}
	if len(fields)*len(candidates) > maxComparisons {
		return distinct(candidates), false
	}
	var explaining []edit
	certain = true
	for _, field := range fields {
		matches := lists.Filter(candidates, func(e edit) bool { return e.explains(field) })
		if len(matches) == 0 {
			explaining = nil
			break
		}
		explaining = append(explaining, matches...)
		certain = certain && len(distinct(matches)) == 1
	}
	if explaining != nil {
		return distinct(explaining), certain
	}
	found = distinct(candidates)
	return found, len(found) == 1
}

// inGenerated lists the edits that are cosmetic to YAML, but not to a generator that takes in the whole file.
func (c *Causes) inGenerated(before, after Version) []edit {
	u := cmp.Or(after.Unit, before.Unit)
	if origin := cmp.Or(after.Origin, before.Origin); !paths.IsKustomizationFile(origin.File) {
		return nil
	}
	var edits []edit
	for _, file := range sharedFiles(u) {
		if !paths.IsKustomizationFile(file) {
			edits = append(edits, c.allEditsIn(file)...)
		}
	}
	return edits
}

func distinct(edits []edit) []Edit {
	var all []Edit
	for _, e := range edits {
		all = append(all, e.Edit)
	}
	slices.SortFunc(all, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.String(), b.String()))
	})
	return slices.Compact(all)
}

func (c *Causes) editsIn(file string) []edit {
	return lists.Without(c.allEditsIn(file), func(e edit) bool { return e.cosmetic })
}

func (c *Causes) allEditsIn(file string) []edit {
	edits, known := c.edits[file]
	if !known && c.Before.Files.Sum(file) != c.After.Files.Sum(file) {
		before, _ := c.Before.Files.ReadFile(file) // a side may lack it
		after, _ := c.After.Files.ReadFile(file)
		edits = editsBetween(file, before, after)
	}
	c.edits[file] = edits
	return edits
}

// inDocument lists the edits of the document, or the template, in which an object is written.
func (c *Causes) inDocument(before, after Version) []edit {
	var found []edit
	for side, version := range map[*model.Snapshot]Version{c.Before: before, c.After: after} {
		if version.Origin == nil || len(c.allEditsIn(version.Origin.File)) == 0 || paths.IsKustomizationFile(version.Origin.File) {
			continue
		}
		first, last := c.linesOfObject(side, *version.Origin)
		for _, e := range c.allEditsIn(version.Origin.File) {
			if line := e.start(side == c.Before); line >= first && line <= last && !e.cosmetic {
				found = append(found, e)
			}
		}
	}
	return found
}

func (c *Causes) linesOfObject(side *model.Snapshot, origin model.Origin) (first, last int) {
	key := textKey{side, origin.File}
	if _, known := c.texts[key]; !known {
		data, _ := side.Files.ReadFile(origin.File) // a build has read it
		c.texts[key] = text{linesOf(data), manifest.Locate(manifest.UTF8(data))}
	}
	lines := c.texts[key].lines
	line, _ := c.texts[key].positions.Line(origin.Written)
	if origin.Template != "" || line == 0 || line > len(lines) {
		return 1, len(lines)
	}
	return documentAround(lines, line)
}

// behind lists the edits that may bear on any object of a unit: those of its shared files, and of its inputs that change.
func (c *Causes) behind(id manifest.ID) []edit {
	if edits, known := c.inputs[id]; known {
		return edits
	}
	c.inputs[id] = nil // references may go round
	pair := c.Pair(id)
	var edits []edit
	if parent := pair.Latest().Parent; parent != nil {
		edits = c.behindInput(parent.ID, id)
	}
	if pair.HasBoth() {
		edits = slices.Concat(edits, c.inSharedFiles(pair), c.behindReferences(pair.After), c.behindArtifact(pair))
	}
	c.inputs[id] = edits
	return edits
}

func (c *Causes) behindReferences(u *model.Unit) []edit {
	var edits []edit
	for _, reference := range u.References {
		if supplier := cmp.Or(c.After.SupplierOf(reference.ID), c.Before.SupplierOf(reference.ID)); supplier != nil {
			edits = append(edits, c.behindInput(supplier.ID, reference.ID)...)
		}
	}
	return edits
}

// behindArtifact lists the edits that may give a unit other files: those of ignore rules and of ArtifactGenerators.
func (c *Causes) behindArtifact(pair model.Pair) []edit {
	if slices.Equal(pair.Before.Files, pair.After.Files) {
		return nil
	}
	var edits []edit
	dirs := map[string]bool{}
	for _, file := range slices.Concat(pair.Before.Files, pair.After.Files) {
		for dir := path.Dir(file); !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
			edits = append(edits, c.allEditsIn(path.Join(dir, ".sourceignore"))...)
		}
	}
	from, _ := pair.After.Manifest.SourceRef()
	for _, source := range c.After.Sources {
		if id := source.ID(); from.Kind == manifest.ExternalArtifact && id.Kind == manifest.ArtifactGenerator {
			if supplier := c.After.SupplierOf(id); supplier != nil {
				edits = append(edits, c.behindInput(supplier.ID, id)...)
			}
		}
	}
	return edits
}

// behindInput is nil for an object that is the same on both sides.
func (c *Causes) behindInput(unit, id manifest.ID) []edit {
	versionIn := func(u *model.Unit) (Version, manifest.Object) {
		if u == nil {
			return Version{}, nil
		}
		object := u.Object(id)
		if object == nil {
			return Version{}, nil
		}
		return Version{u, &object.Origin}, object.Object
	}
	before, was := versionIn(c.Before.Unit(unit))
	after, is := versionIn(c.After.Unit(unit))
	if reflect.DeepEqual(was, is) {
		return nil
	}
	if !c.Pair(unit).HasBoth() {
		return c.behind(unit)
	}
	own := c.inDocument(before, after)
	if comesOrGoes := was == nil || is == nil; comesOrGoes && len(own) > 0 {
		return own
	}
	return slices.Concat(own, c.behind(unit), c.inGenerated(before, after))
}

func (c *Causes) inSharedFiles(pair model.Pair) []edit {
	var edits []edit
	for _, file := range sharedFiles(pair.Before, pair.After) {
		edits = append(edits, c.editsIn(file)...)
	}
	return edits
}

// sharedFiles leaves out the files that only hold objects or templates, which bear on those alone.
func sharedFiles(units ...*model.Unit) []string {
	isShared := map[string]bool{}
	for _, u := range units {
		for _, file := range u.Files {
			if _, seen := isShared[file]; !seen {
				isShared[file] = true
			}
		}
		for _, object := range u.Objects {
			isShared[object.Origin.File] = paths.IsKustomizationFile(object.Origin.File)
		}
	}
	return slices.DeleteFunc(manifest.SortedKeys(isShared), func(file string) bool { return !isShared[file] })
}
