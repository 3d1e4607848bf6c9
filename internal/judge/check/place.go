package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file finds the line of a field, starting from its object's origin.

// Place is a line of a file of this repository. Either may be unknown.
type Place struct {
	File string
	Line int
}

// Text is a file's content. One that cannot be read has none.
func (c Cluster) Text(file string) string {
	data, _ := c.Files.ReadFile(file)
	return string(manifest.UTF8(data))
}

// Lines are those of a file's text. The caller must not change them.
func (c Cluster) Lines(file string) []string {
	if _, known := c.lines[file]; !known {
		c.lines[file] = strings.Split(c.Text(file), "\n")
	}
	return c.lines[file]
}

// Positions knows the line of each field in a file.
func (c Cluster) Positions(file string) manifest.Positions {
	if _, known := c.positions[file]; !known {
		c.positions[file] = manifest.Locate([]byte(c.Text(file)))
	}
	return c.positions[file]
}

// LineOf returns the first line that has this text outside a comment, or 0.
func (c Cluster) LineOf(file, text string) int {
	return c.LineWhere(file, func(line string) bool { return strings.Contains(line, text) })
}

// LineWhere returns the first line outside a comment for which holds is true, or 0.
func (c Cluster) LineWhere(file string, holds func(line string) bool) int {
	return 1 + slices.IndexFunc(c.Lines(file), func(line string) bool {
		return !strings.HasPrefix(strings.TrimSpace(line), "#") && holds(line)
	})
}

// PlaceOfNewText finds the first line of these files that has a text, and that the baseline's file lacks.
func (c Cluster) PlaceOfNewText(files []string, text string) (Place, bool) {
	for _, file := range files {
		if text == "" || !strings.Contains(c.Text(file), text) {
			continue
		}
		var old []string
		if before := c.Sides().Before; before != nil {
			old = strings.Fields(strings.ReplaceAll(Cluster{c.Pass, before}.Text(file), " ", ""))
		}
		isNew := func(line string) bool {
			return strings.Contains(line, text) && !slices.Contains(old, strings.Join(strings.Fields(line), ""))
		}
		if line := c.LineWhere(file, isNew); line > 0 {
			return Place{file, line}, true
		}
	}
	return Place{}, false
}

// PlaceOf finds a field of one of a unit's objects: in the object's own file, or else in a patch.
func (c Cluster) PlaceOf(u *model.Unit, object model.Object, field ...string) Place {
	origin := object.Origin
	switch {
	case origin.File == "":
		return c.PlaceOfUnit(u)
	case u.IsRelease(): // a template, which is no YAML
		return Place{origin.File, 1}
	}
	line, whole := c.Positions(origin.File).Line(origin.Written, field...)
	at := Place{origin.File, max(line, 1)}
	if u.Survey == nil || len(field) < 2 {
		return at
	}
	if whole && field[0] == "metadata" { // a patch has that only to name its object
		return at
	}
	// The last patch that sets the field has the last word.
	key := field[len(field)-1]
	for _, patch := range u.Survey.Patches() {
		file := u.Survey.Artifact.Origin(patch.File)
		if line, sets := c.Positions(file).Line(manifest.ID{Kind: origin.Written.Kind, Name: origin.Written.Name}, field...); sets {
			at = Place{file, line}
		} else if !whole && strings.Contains(fmt.Sprint(patch.Content), key) && c.LineOf(file, key) > 0 {
			at = Place{file, c.LineOf(file, key)}
		}
	}
	return at
}

// PlaceOfUnit finds a field of a unit's own manifest.
func (c Cluster) PlaceOfUnit(u *model.Unit, field ...string) Place {
	owner := u.Parent
	if owner == nil {
		owner = c.SupplierOf(u.ID)
	}
	if owner == nil {
		return Place{}
	}
	object := owner.Object(u.ID)
	if object == nil {
		return Place{}
	}
	if u.Parent == nil && object.Origin.File == "" { // looking further up would lead back here
		return Place{}
	}
	return c.PlaceOf(owner, *object, field...)
}

// IsManifest is model.IsManifest, once for all clusters.
func (c Cluster) IsManifest(name string) bool {
	if _, isKnown := c.isManifest[name]; !isKnown {
		c.isManifest[name] = model.IsManifest(c.Files, name)
	}
	return c.isManifest[name]
}
