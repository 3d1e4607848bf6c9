package check

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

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
	for i, line := range bytes.Split(v.text(file), []byte("\n")) {
		if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) && bytes.Contains(line, []byte(text)) {
			return i + 1
		}
	}
	return 0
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
	name := v.writtenName(u, file, id)
	line, whole := v.positionsIn(file).Line(id.Kind, name, field...)
	if !whole && u.Job != nil {
		for patchFile, patch := range u.Survey().Objects(discover.RolePatch) {
			if origin := u.Survey().Tree.File(patchFile); origin != nil && patch.Kind() == id.Kind && patch.ID().Name == name {
				if line, whole := v.positionsIn(origin.Origin).Line(id.Kind, name, field...); whole {
					return place{origin.Origin, line}
				}
			}
		}
	}
	return place{file, max(line, 1)}
}

// writtenName is an object's name before variables and affixes, or "" if that is not clear.
func (v view) writtenName(u *render.Unit, file string, id manifest.ID) string {
	if u.Job == nil {
		return id.Name
	}
	name := ""
	for source, object := range u.Survey().Objects(discover.RoleResource) {
		written := object.ID()
		expanded := kustomization.Expand(written.Name, u.Job.Variables)
		if written.Kind == id.Kind && u.Survey().Tree.Display(source) == file && bytes.Contains([]byte(id.Name), []byte(expanded)) {
			if name = written.Name; expanded == id.Name {
				break
			}
		}
	}
	return name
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
