package check

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/kustomization"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// This file finds the file and line of a finding.

type place struct {
	file string
	line int
}

func (v view) finding(u *render.Unit, at place, fix, format string, args ...any) Finding {
	return Finding{
		File: cmp.Or(at.file, v.Dir), Line: at.line, Message: fmt.Sprintf(format, args...), Fix: fix,
		Unit: diff.Ref(u.ID), Clusters: []string{v.Dir},
	}
}

func (v view) text(file string) []byte {
	data, _ := v.Side.Tree.ReadFile(file) // a file that cannot be read has no lines
	return manifest.UTF8(data)
}

func (v view) positionsIn(file string) manifest.Positions {
	if _, known := v.positions[file]; !known {
		v.positions[file] = manifest.Locate(v.text(file))
	}
	return v.positions[file]
}

// lineOf returns the first line that has this text outside a comment, or 0.
func (v view) lineOf(file, text string) int {
	return v.lineWhere(file, func(line []byte) bool { return bytes.Contains(line, []byte(text)) })
}

func (v view) lineWhere(file string, holds func(line []byte) bool) int {
	return 1 + slices.IndexFunc(bytes.Split(v.text(file), []byte("\n")), func(line []byte) bool {
		return !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) && holds(line)
	})
}

// placeOf finds a field of one of a unit's objects: in the object's own file, or else in a patch.
func (v view) placeOf(u *render.Unit, index int, field ...string) place {
	file, id := u.Origin(index), u.Objects[index].ID()
	if u.Job == nil && !u.Is(render.FluxV1) || len(u.Origins) == len(u.Objects) && u.Origins[index] == "" {
		if file != u.File() {
			return place{file, 1} // a template, which is no YAML
		}
		return v.placeOfUnit(u)
	}
	written := v.writtenID(u, file, id)
	line, whole := v.positionsIn(file).Line(written, field...)
	if u.Job == nil || len(field) < 2 || field[0] == "metadata" && whole {
		return place{file, max(line, 1)}
	}
	at := place{file, max(line, 1)}
	for _, patch := range u.Survey().Documents {
		origin := u.Survey().Tree.File(patch.File)
		if patch.Role != discover.RolePatch || origin == nil {
			continue
		}
		// The last patch that sets the field has the last word.
		if line, sets := v.positionsIn(origin.Origin).Line(manifest.ID{Kind: id.Kind, Name: written.Name}, field...); sets {
			at = place{origin.Origin, line}
		} else if key := field[len(field)-1]; !whole && strings.Contains(fmt.Sprint(patch.Content), key) && v.lineOf(origin.Origin, key) > 0 {
			at = place{origin.Origin, v.lineOf(origin.Origin, key)}
		}
	}
	return at
}

// writtenID is an object's identity before variables and affixes, as far as that is clear.
func (v view) writtenID(u *render.Unit, file string, id manifest.ID) manifest.ID {
	if u.Job == nil {
		return manifest.ID{Kind: id.Kind, Name: id.Name}
	}
	best, bestScore := manifest.ID{Kind: id.Kind}, -1
	for source, object := range u.Survey().Objects(discover.RoleResource) {
		written := object.ID()
		if written.Kind != id.Kind || u.Survey().Tree.Display(source) != file {
			continue
		}
		name := kustomization.Expand(written.Name, u.Job.Variables)
		score := 2 * len(name)
		if written.Namespace == id.Namespace {
			score++
		}
		if strings.Contains(id.Name, name) && score > bestScore {
			best, bestScore = written, score
		}
	}
	return best
}

// placeOfUnit finds a field of a unit's own manifest.
func (v view) placeOfUnit(u *render.Unit, field ...string) place {
	parent := u.Parent
	if parent == nil {
		parent = v.SupplierOf(u.ID)
	}
	if parent == nil || parent == u && u.Job == nil {
		return place{}
	}
	at := slices.IndexFunc(parent.Objects, func(object manifest.Object) bool { return object.ID() == u.ID })
	if at < 0 || parent == u && u.Origin(at) == "" {
		return place{}
	}
	return v.placeOf(parent, at, field...)
}
